"""Frozen value types and the checks that admit them."""
