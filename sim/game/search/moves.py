"""The five notions of stability, written once over any errors."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.game.concepts.answers import UNDECIDED, Deviation, Notion, Undecided
from sim.game.errors.interface import Errors, Value
from sim.model.partition import Coalition, Partition, homes_in
from sim.support.numeric import Flags
from sim.theory.paired import Sign


class Move(NamedTuple):
    """`movers` want `coalition`, and its other members must not lose if it `needs_consent`."""

    movers: Coalition
    coalition: Coalition
    needs_consent: bool


class _Candidate(NamedTuple):
    """A move that is not shown to fail, and whether it is shown to pay."""

    move: Move
    is_certain: bool


def single_moves(partition: Partition, notion: Notion) -> Iterator[Move]:
    """Each player's options in turn: being alone, then each other coalition."""
    homes = homes_in(partition)
    options = [()] if notion is Notion.RATIONAL else [(), *partition]
    needs_consent = notion is Notion.INDIVIDUAL
    for i in sorted(homes):
        for hosts in options:
            coalition = tuple(sorted((i, *hosts)))
            if i not in hosts and coalition != homes[i]:
                yield Move((i,), coalition, needs_consent)


class MoveFinder:
    """Finds who would move. It remembers each comparison, as a search asks about many partitions."""

    def __init__(self, errors: Errors) -> None:
        self._errors = errors
        self._signs: dict[tuple[int, Coalition, Coalition], int] = {}
        self._rows: dict[tuple[int, Coalition], NDArray[np.int8]] = {}

    def deviation(self, partition: Partition, notion: Notion) -> Deviation | Undecided | None:
        """The first move shown to pay; None if every move is shown not to; else `UNDECIDED`."""
        homes = homes_in(partition)
        if notion.by_groups:
            candidates = self._blocking_groups(homes, strict=notion is Notion.STRICT_CORE)
        else:
            candidates = self._tempting_moves(partition, homes, notion)
        answer: Undecided | None = None
        for move, is_certain in candidates:
            if is_certain:
                return self._as_deviation(move, homes)
            answer = UNDECIDED
        return answer

    def movers(self, partition: Partition, notion: Notion) -> list[int]:
        """Every player who is shown to gain by some move of its own, under a notion of single moves."""
        candidates = self._tempting_moves(partition, homes_in(partition), notion)
        return sorted({move.movers[0] for move, is_certain in candidates if is_certain})

    def first_block(self, partition: Partition, suspects: Iterable[Coalition], strict: bool) -> Deviation | None:
        """The first of these coalitions that blocks, where every comparison is exact."""
        homes = homes_in(partition)
        own = self._errors.by_player(partition, self._errors.minimised)
        for coalition in suspects:
            values = zip(coalition, self._errors.minimised(coalition), strict=True)
            signs = {self._errors.signs([value], own[i])[0] for i, value in values}
            if Sign.BETTER in signs and Sign.WORSE not in signs and (strict or Sign.SAME not in signs):
                return self._as_deviation(Move(coalition, coalition, needs_consent=False), homes)
        return None

    def _tempting_moves(
        self, partition: Partition, homes: dict[int, Coalition], notion: Notion
    ) -> Iterator[_Candidate]:
        for move in single_moves(partition, notion):
            (i,), coalition = move.movers, move.coalition
            if self._errors.can_form(coalition) and self._sign(i, coalition, homes[i]) in (Sign.BETTER, Sign.UNKNOWN):
                asked = coalition if move.needs_consent else move.movers
                signs = {self._sign(j, coalition, homes[j]) for j in asked}
                if Sign.WORSE not in signs:
                    yield _Candidate(move, is_certain=Sign.UNKNOWN not in signs)

    def _blocking_groups(self, homes: dict[int, Coalition], strict: bool) -> Iterator[_Candidate]:
        """The first group shown to block, smallest first; failing that, one that may."""
        signs = np.array([self._signs_of_all(i, homes[i]) for i in range(len(homes))])
        may_gain = (signs == Sign.BETTER) | (signs == Sign.UNKNOWN)
        if strict:
            possible = (signs != Sign.WORSE).all(axis=0) & may_gain.any(axis=0)
        else:
            possible = (may_gain | ~self._is_member).all(axis=0)
        certain = possible & (signs != Sign.UNKNOWN).all(axis=0)
        if possible.any():
            coalition = self._coalitions[(certain if certain.any() else possible).argmax()]
            yield _Candidate(Move(coalition, coalition, needs_consent=False), bool(certain.any()))

    def _value(self, i: int, coalition: Coalition) -> Value:
        return self._errors.minimised(coalition)[coalition.index(i)]

    def _sign(self, i: int, new: Coalition, old: Coalition) -> int:
        """How player i finds a new coalition against its old one."""
        if (i, new, old) not in self._signs:
            if new == old:
                sign: int = Sign.SAME
            elif self._errors.doubts(new) or self._errors.doubts(old):
                sign = Sign.UNKNOWN
            else:
                sign = int(self._errors.signs([self._value(i, new)], self._value(i, old))[0])
            self._signs[i, new, old] = sign
        return self._signs[i, new, old]

    def _signs_of_all(self, i: int, home: Coalition) -> NDArray[np.int8]:
        """How player i finds each of `_coalitions` against its own; SAME for those that it is not in."""
        if (i, home) not in self._rows:
            coalitions, values = self._options[i]
            is_member = self._is_member[i]
            own = np.array(self._errors.signs(values, self._value(i, home)), dtype=np.int8)
            own[self._is_doubted[is_member] | self._errors.doubts(home)] = Sign.UNKNOWN
            own[coalitions.index(home)] = Sign.SAME
            row = np.full(len(is_member), Sign.SAME, dtype=np.int8)
            row[is_member] = own
            self._rows[i, home] = row
        return self._rows[i, home]

    @cached_property
    def _coalitions(self) -> list[Coalition]:
        return list(self._errors.coalitions())

    @cached_property
    def _is_member(self) -> Flags:
        """[player, coalition]."""
        return np.array([[i in coalition for coalition in self._coalitions] for i in range(len(self._errors.sizes))])

    @cached_property
    def _is_doubted(self) -> Flags:
        return np.array([self._errors.doubts(coalition) for coalition in self._coalitions])

    @cached_property
    def _options(self) -> list[tuple[list[Coalition], list[Value]]]:
        """For each player: the coalitions that hold it, and what it minimises in each."""
        options = []
        for i, is_member in enumerate(self._is_member):
            coalitions = [self._coalitions[k] for k in np.flatnonzero(is_member)]
            options.append((coalitions, [self._value(i, coalition) for coalition in coalitions]))
        return options

    def _as_deviation(self, move: Move, homes: dict[int, Coalition]) -> Deviation:
        errors = self._errors
        return Deviation(
            move.movers,
            move.coalition,
            before=tuple(errors.number(self._value(i, homes[i])) for i in move.movers),
            after=tuple(errors.number(self._value(i, move.coalition)) for i in move.movers),
            errors_before=tuple(errors.numbers(homes[i])[homes[i].index(i)] for i in move.movers),
            errors_after=tuple(errors.numbers(move.coalition)[move.coalition.index(i)] for i in move.movers),
            names=errors.names,
            can_form=errors.can_form,
        )
