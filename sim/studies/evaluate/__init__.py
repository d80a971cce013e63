"""study=evaluate."""
