"""study=evaluate: whether federating helps on held-out real records."""
