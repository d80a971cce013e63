"""Stability, optimum, anarchy, dynamics and fairness."""
