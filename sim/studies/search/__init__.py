"""study=search: look for a worst case."""
