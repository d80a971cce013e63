"""Search for games that are bad cases."""
