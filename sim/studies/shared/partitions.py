"""Forwards until its last importer has moved."""

from sim.studies.game.terms import STABLE, arrangement_words, coalition_tiles, group_words, move_words, spoken

__all__ = ["STABLE", "arrangement_words", "coalition_tiles", "group_words", "move_words", "spoken"]
