"""Any errors as a lattice: each player is a kind of its own, so a vector is a coalition's bit mask."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from sim.game.errors.interface import Errors
from sim.game.search.lattice import UNRANKED, Lattice
from sim.model.partition import Coalition
from sim.support.numeric import Floats
from sim.support.progress import progress


class PlayerLattice(Lattice):
    def __init__(self, errors: Errors) -> None:
        players = len(errors.sizes)
        super().__init__(errors.sizes, [[i] for i in range(players)])
        self._errors = errors

    def _formed(self, title: str) -> Iterator[tuple[int, Coalition]]:
        """Each coalition that can form, with its mask."""
        bits = self.strides.tolist()
        with progress(title, self.everyone) as advance:
            for coalition in self._errors.coalitions():
                yield sum(map(bits.__getitem__, coalition)), coalition
                advance(1)

    def _members_of(self, mask: int) -> Coalition:
        return tuple(np.flatnonzero(self.present[mask]).tolist())

    def no_worse_than(self, own: Floats) -> Iterator[Coalition]:
        """The coalitions in which no member's error is above its own in floats, the smallest first.

        Any that blocks is among these, as the slack covers the rounding of a function's floats.
        """
        masks = np.flatnonzero(((self.table <= own + self.slack(weighted=False)) | ~self.present).all(axis=1))[1:]
        members = self.present[masks]
        for mask in masks[np.lexsort((*~members.T[::-1], members.sum(axis=1)))]:
            yield self._members_of(mask)

    @cached_property
    def table(self) -> Floats:
        table = np.full(self.counts.shape, np.inf)
        for mask, coalition in self._formed("Errors of every coalition"):
            table[mask].put(coalition, self._errors.numbers(coalition))
        return table

    def ranks(self, newcomers: bool) -> NDArray[np.int32]:
        return self._ranks

    @cached_property
    def _ranks(self) -> NDArray[np.int32]:
        values: list[dict[int, mpq]] = [{} for _ in self.members]
        for mask, coalition in self._formed("Preferences over every coalition"):
            for i, value in zip(coalition, self._errors.minimised(coalition), strict=True):
                values[i][mask] = value
        rank = np.full(self.counts.shape, UNRANKED, dtype=np.int32)
        for i, own in enumerate(values):
            places = {value: place for place, value in enumerate(sorted(set(own.values())))}
            rank[list(own), i] = [places[value] for value in own.values()]
        return rank

    def slack(self, weighted: bool) -> float:
        if not self._errors.may_be_negative:
            return 0.0
        largest = abs(self.table).max(axis=0, where=self.present & np.isfinite(self.table), initial=0)
        return self.margin * float(largest @ self.sizes if weighted else largest.sum())

    def _total(self, vector: int, weighted: bool) -> mpq:
        coalition = self._members_of(vector)
        pairs = zip(coalition, self._errors.exactly(coalition), strict=True)
        return sum(self.sizes[i] * error if weighted else error for i, error in pairs)
