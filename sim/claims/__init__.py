"""The papers' statements as checks, and the search for worst cases."""
