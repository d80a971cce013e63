"""study=search."""
