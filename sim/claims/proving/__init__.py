"""What stands behind a proof: z3 for a user's inequality, and Coq's theorems for the built-in claims."""
