"""Back ends, moving work and results, and the store."""
