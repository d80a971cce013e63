"""study=claims: test the papers' claims."""
