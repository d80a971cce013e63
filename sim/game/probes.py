"""Forwards until its last importer has moved."""

from sim.game.base import game_probe

__all__ = ["game_probe"]
