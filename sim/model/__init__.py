"""Frozen values, and the interfaces of tasks, learners and methods."""
