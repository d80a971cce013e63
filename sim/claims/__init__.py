"""The papers' statements, as checks and as proofs."""
