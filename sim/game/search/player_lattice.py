"""Any errors as a lattice: each player is a kind of its own, so a vector is a coalition's bit mask."""

from functools import cached_property

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from sim.game.errors.interface import Errors
from sim.game.search.lattice import UNRANKED, Lattice
from sim.support.numeric import Floats
from sim.support.progress import progress


class PlayerLattice(Lattice):
    def __init__(self, errors: Errors) -> None:
        players = len(errors.sizes)
        super().__init__(errors.sizes, [[i] for i in range(players)])
        self._errors = errors
        self._formed = {sum(1 << i for i in coalition): coalition for coalition in errors.coalitions()}

    @cached_property
    def table(self) -> Floats:
        table = np.full(self.counts.shape, np.inf)
        with progress("Errors of every coalition", len(self._formed)) as advance:
            for mask, coalition in self._formed.items():
                table[mask, coalition] = self._errors.numbers(coalition)
                advance(1)
        return table

    def ranks(self, newcomers: bool) -> NDArray[np.int32]:
        return self._ranks

    @cached_property
    def _ranks(self) -> NDArray[np.int32]:
        values: list[dict[int, mpq]] = [{} for _ in self.members]
        with progress("Preferences over every coalition", len(self._formed)) as advance:
            for mask, coalition in self._formed.items():
                for i, value in zip(coalition, self._errors.minimised(coalition), strict=True):
                    values[i][mask] = value
                advance(1)
        rank = np.full(self.counts.shape, UNRANKED, dtype=np.int32)
        for i, own in enumerate(values):
            places = {value: place for place, value in enumerate(sorted(set(own.values())))}
            rank[list(own), i] = [places[value] for value in own.values()]
        return rank

    def _total(self, vector: int, weighted: bool) -> mpq:
        coalition = self._formed[vector]
        pairs = zip(coalition, self._errors.exactly(coalition), strict=True)
        return sum(self.sizes[i] * error if weighted else error for i, error in pairs)
