"""study=collection: several recipes in one report."""
