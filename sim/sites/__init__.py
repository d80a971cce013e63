"""Real data: estimates, advice and held-out evaluation."""
