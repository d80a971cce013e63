"""study=game: which coalitions are stable, optimal and fair."""
