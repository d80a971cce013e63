"""Held-out evaluation of any scikit-learn model on real records."""
