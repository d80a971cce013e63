"""The papers' statements as checks and as proofs, and the search for bad games."""
