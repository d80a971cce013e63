"""Closed-form errors, for floats and exact fractions alike."""
