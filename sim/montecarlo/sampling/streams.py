"""Keyed random streams. Stored runs depend on every constant here.

A chunk's stream gives the true parameters and noise levels of the whole chunk first, and then the records,
a block of `LANES` replicates at a time. So a replicate's draws do not depend on where a run stops.
"""

import dataclasses
from enum import IntEnum
from fractions import Fraction

import numpy as np

from sim.model.cell import Cell
from sim.model.traits import NO_TRAITS
from sim.support.identity import digest
from sim.support.numeric import power_of_two_below

LANES = 64
_CHUNK_DRAWS = 2**21
_CHUNK_SUMS = 2**24
_BLOCK_DRAWS = 2**17
_LONGEST_CHUNK = 2**14


class Purpose(IntEnum):
    """A cell has separate draws for its results, for the pilot, and for a second look at a suspect result."""

    MAIN = 0
    PILOT = 1
    SECOND_LOOK = 2


def chunk_length(cell: Cell) -> int:
    """The replicates that share one stream: a power of two that depends on the cell alone."""
    length = min(_LONGEST_CHUNK, _CHUNK_DRAWS // cell.draws)
    if cell.task.is_wide and cell.sampler != "exact":
        # A method may ask for every player's XᵀX, which can far outweigh its records.
        length = min(length, _CHUNK_SUMS // (len(cell.sizes) * cell.task.columns**2))
    return power_of_two_below(length)


def wide_block_length(cell: Cell) -> int:
    """The replicates of a wide cell that are drawn together: so few that one player's stay in the cache."""
    return min(LANES, chunk_length(cell), power_of_two_below(_BLOCK_DRAWS // (max(cell.sizes) * cell.task.columns)))


def cell_key(cell: Cell) -> int:
    """A number that stands for all that the cell's draws depend on. Traits do not move them."""
    if cell.traits:
        cell = dataclasses.replace(cell, traits=NO_TRAITS)
    if not cell.task.uses_mu_e:
        cell = dataclasses.replace(cell, scale=dataclasses.replace(cell.scale, mu_e=Fraction(1)))
    return int(digest(cell, with_code=False), 16)


def second_draw_key(key: int) -> int:
    """The key for drawing a cell's records again, for the same θ."""
    return int(digest([key, "second draw"]), 16)


def stream(seed: int, key: int, chunk: int, purpose: Purpose = Purpose.MAIN) -> np.random.Generator:
    # Each part has a fixed width, so that no two keys run together into the same words.
    words = [(value >> shift) & 0xFFFFFFFF for value in (seed, key, chunk) for shift in (0, 32, 64, 96)]
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(np.array([*words, purpose], np.uint32))))


def side_stream(seed: int, key: int, start: int, purpose: Purpose, use: object) -> np.random.Generator:
    """A stream apart from the records', for one use in the step that begins at the replicate `start`."""
    return stream(seed, int(digest([key, use]), 16), start, purpose)
