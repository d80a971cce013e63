"""study=game."""
