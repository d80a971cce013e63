"""The instances of `Task`: mean, regression, logistic and a user's own."""
