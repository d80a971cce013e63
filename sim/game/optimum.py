"""Forwards until its last importer has moved."""

from sim.game.game import optimum_of

__all__ = ["optimum_of"]
