# The charges that are proved to hold the optimum together, in exact fractions.
study: exhibit
exhibit: side_payments
sizes: [1, 8, 15]
r: 10
