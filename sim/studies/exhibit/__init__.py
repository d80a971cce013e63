"""study=exhibit."""
