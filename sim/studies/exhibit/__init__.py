"""study=exhibit: one of the shipped figures or tables."""
