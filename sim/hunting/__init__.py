"""Hunt for games that are bad cases."""
