"""Draw records, fit models and federate them."""
