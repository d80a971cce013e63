"""study=collection."""
