"""Inequalities about coalitions, checked by z3."""
