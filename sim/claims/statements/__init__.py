"""The built-in claims, one module for each paper."""
