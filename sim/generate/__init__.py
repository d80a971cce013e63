"""Draw parameters and records."""
