"""The five notions of stability, written once over any errors."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from sim.game.concepts.answers import BETTER, GROUP_NOTIONS, SAME, UNDECIDED, UNKNOWN, WORSE, Deviation, Undecided
from sim.game.errors.interface import Errors
from sim.model.partition import Coalition, Partition, all_coalitions


class Move(NamedTuple):
    """`movers` want `coalition`, and its other members must not lose if it `needs_consent`."""

    movers: Coalition
    coalition: Coalition
    needs_consent: bool


def single_moves(partition: Partition, notion: str) -> Iterator[Move]:
    """Each player's options in turn: being alone, then each other coalition."""
    homes = homes_in(partition)
    for i in sorted(homes):
        for hosts in [(), *(partition if notion != "rational" else ())]:
            if i not in hosts and (coalition := tuple(sorted((i, *hosts)))) != homes[i]:
                yield Move((i,), coalition, notion == "individual")


def homes_in(partition: Partition) -> dict[int, Coalition]:
    return {i: coalition for coalition in partition for i in coalition}


class Moves:
    """Finds who would move. It remembers each comparison, as a search asks about many partitions."""

    def __init__(self, errors: Errors) -> None:
        self.errors = errors
        self.sign, self._signs = cache(self._sign), cache(self._signs_everywhere)

    def deviation(self, partition: Partition, notion: str) -> Deviation | Undecided | None:
        """The first move shown to pay; None if every move is shown not to; else `UNDECIDED`."""
        homes, unsure = homes_in(partition), False
        found = (
            self._blocks(homes, notion == "strict_core")
            if notion in GROUP_NOTIONS
            else self._singles(partition, notion)
        )
        for move, certain in found:
            if certain:
                return self._witness(move, homes)
            unsure = True
        return UNDECIDED if unsure else None

    def _singles(self, partition: Partition, notion: str) -> Iterator[tuple[Move, bool]]:
        """Each move not shown to fail, and whether it is shown to pay."""
        homes = homes_in(partition)
        for move in single_moves(partition, notion):
            (i,), coalition = move.movers, move.coalition
            if self.errors.can_form(coalition) and self.sign(i, coalition, homes[i]) in (BETTER, UNKNOWN):
                seen = {self.sign(j, coalition, homes[j]) for j in (coalition if move.needs_consent else (i,))}
                if WORSE not in seen:
                    yield move, UNKNOWN not in seen

    def _blocks(self, homes: dict[int, Coalition], strict: bool) -> Iterator[tuple[Move, bool]]:
        """The first group shown to block, smallest first; failing that, one that may."""
        signs = np.array([self._signs(i, homes[i]) for i in range(len(homes))])
        gains = (signs == BETTER) | (signs == UNKNOWN)
        possible = (signs != WORSE).all(axis=0) & gains.any(axis=0) if strict else (gains | ~self._inside).all(axis=0)
        certain = possible & (signs != UNKNOWN).all(axis=0)
        if possible.any():
            coalition = self._coalitions[(certain if certain.any() else possible).argmax()]
            yield Move(coalition, coalition, False), bool(certain.any())

    def _value(self, i: int, coalition: Coalition) -> Any:
        return self.errors.minimised(coalition)[coalition.index(i)]

    def _sign(self, i: int, new: Coalition, old: Coalition) -> int:
        if new == old:
            return SAME
        if self.errors.doubts(new) or self.errors.doubts(old):
            return UNKNOWN
        return int(self.errors.signs([self._value(i, new)], self._value(i, old))[0])

    @cached_property
    def _coalitions(self) -> list[Coalition]:
        return list(filter(self.errors.can_form, all_coalitions(len(self.errors.sizes))))

    @cached_property
    def _inside(self) -> Any:
        return np.array([[i in coalition for coalition in self._coalitions] for i in range(len(self.errors.sizes))])

    @cached_property
    def _options(self) -> list[tuple[list[Coalition], list[Any]]]:
        own = [[self._coalitions[k] for k in np.flatnonzero(inside)] for inside in self._inside]
        return [(coalitions, [self._value(i, c) for c in coalitions]) for i, coalitions in enumerate(own)]

    @cached_property
    def _doubted(self) -> Any:
        return np.array(list(map(self.errors.doubts, self._coalitions)))

    def _signs_everywhere(self, i: int, home: Coalition) -> Any:
        """How each coalition compares with the player's own; SAME for those that it is not in."""
        (coalitions, values), inside = self._options[i], self._inside[i]
        own = np.array(self.errors.signs(values, self._value(i, home)), dtype=np.int8)
        own[self._doubted[inside] | self.errors.doubts(home)] = UNKNOWN
        own[coalitions.index(home)] = SAME
        signs = np.full(len(inside), SAME, dtype=np.int8)
        signs[inside] = own
        return signs

    def _witness(self, move: Move, homes: dict[int, Coalition]) -> Deviation:
        errors = self.errors
        places = [[(i, homes[i]) for i in move.movers], [(i, move.coalition) for i in move.movers]]
        before, after = [tuple(errors.number(self._value(i, c)) for i, c in pairs) for pairs in places]
        was, becomes = [tuple(errors.numbers(c)[c.index(i)] for i, c in pairs) for pairs in places]
        return Deviation(move.movers, move.coalition, before, after, was, becomes, errors.names, errors.can_form)
