"""Forwards until its last importer has moved."""

from sim.game.exact import ExactSolver

__all__ = ["ExactSolver"]
