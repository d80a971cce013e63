"""Any errors as a lattice: each player is a kind of its own, so a vector is a coalition's bit mask."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sim.game.errors.by_size import Exact
from sim.game.errors.interface import Errors
from sim.game.search.lattice import UNRANKED, Lattice
from sim.model.partition import Coalition, all_coalitions
from sim.support.numeric import Floats
from sim.support.progress import progress


class PlayerLattice(Lattice):
    def __init__(self, errors: Errors) -> None:
        players = len(errors.sizes)
        super().__init__(errors.sizes, [[i] for i in range(players)])
        self._errors = errors
        self._formed: dict[int, Coalition] = {
            sum(1 << i for i in c): c for c in filter(errors.can_form, all_coalitions(players))
        }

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
        values: list[dict[int, Exact]] = [{} for _ in self.members]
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

    def _total(self, vector: int, weighted: bool) -> Exact:
        coalition = self._formed[vector]
        pairs = zip(coalition, self._errors.exactly(coalition), strict=True)
        return sum(self.sizes[i] ** weighted * error for i, error in pairs)
