"""Draw parameters and records. Nothing here may import an error formula."""
