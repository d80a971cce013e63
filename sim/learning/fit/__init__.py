"""Fit estimates and score them. Nothing here may import an error formula."""
