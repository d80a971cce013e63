"""Streams, chunks, moments, execution, storage and verdicts."""
