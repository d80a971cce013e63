"""study=advise."""
