"""Weights, closed-form errors, and the statistical formulas that several packages share."""
