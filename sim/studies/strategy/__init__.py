"""study=strategy: what a method makes its players do."""
