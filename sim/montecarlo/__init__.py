"""Streams, steps, statistics and verdicts."""
