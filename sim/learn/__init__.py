"""Fit local and federated estimates, and score them."""
