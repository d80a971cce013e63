"""Checks, files, progress, compilation, and finding and fingerprinting plug-ins."""
