"""How much real sites differ, and what each should estimate."""
