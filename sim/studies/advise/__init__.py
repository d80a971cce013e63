"""study=advise: how much real sites differ, and what each should do."""
