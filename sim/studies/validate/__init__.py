"""study=validate: measured errors against the theory."""
