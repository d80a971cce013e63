"""Config in, library calls, files out."""
