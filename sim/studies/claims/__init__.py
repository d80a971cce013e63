"""study=claims."""
