"""study=validate."""
