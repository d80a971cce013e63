"""Forwards until its last importer has moved."""

from sim.game.exact import Extremes

__all__ = ["Extremes"]
