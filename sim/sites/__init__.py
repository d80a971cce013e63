"""Real data: read, estimate, advise, back-test."""
