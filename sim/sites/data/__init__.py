"""A user's table as records by site."""
