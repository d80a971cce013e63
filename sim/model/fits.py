"""What learners hand to federation methods, and how much of it a method needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sim.support.numeric import Floats, Ints

# A player with no records has this as its estimate, and its square as its local error. So an error above
# `INFINITE_ABOVE` comes of giving that estimate some weight, and counts as infinite.
UNINFORMED = 10**60
INFINITE_ABOVE = 1e80


class Consumes(IntEnum):
    """How much of the players' data a method needs. Each level includes those before it."""

    ESTIMATES = 0
    STATISTICS = 1
    RECORDS = 2


class Fit(NamedTuple):
    """Estimates with replicates last, NaN where a fit failed; and 1 where a fit did not converge."""

    estimates: Floats
    unconverged: Floats | None = None

    def shared_by(self, members: list[int]) -> "Fit":
        """One model as every member's."""
        return Fit(np.repeat(self.estimates[None], len(members), axis=0), self.unconverged)

    @classmethod
    def stacked(cls, fits: Sequence["Fit | None"], dim: int, replicates: int) -> "Fit":
        """All players' fits as one. A fit that was not made is NaN."""
        marked = {player: fit.unconverged for player, fit in enumerate(fits) if fit and fit.unconverged is not None}
        estimates = np.empty((len(fits), dim, replicates))
        for player, fit in enumerate(fits):
            estimates[player] = np.nan if fit is None else fit.estimates
        if not marked:
            return cls(estimates)
        unconverged = np.zeros((len(fits), replicates))
        unconverged[list(marked)] = list(marked.values())
        return cls(estimates, unconverged)


class Records(NamedTuple):
    """One player's x[replicate, record, feature] and y[replicate, record]. For the mean task x is 1."""

    x: Floats
    y: Floats

    @classmethod
    def from_slab(cls, z: Floats) -> "Records":
        """From z[record, column, replicate], whose last column is y."""
        y = np.ascontiguousarray(z[:, -1].T)
        if z.shape[1] == 1:
            return cls(np.ones((*y.shape, 1)), y)
        return cls(np.ascontiguousarray(z[:, :-1].transpose(2, 0, 1)), y)

    @classmethod
    def joined(cls, parts: list["Records"], axis: int) -> "Records":
        return cls(np.concatenate([p.x for p in parts], axis), np.concatenate([p.y for p in parts], axis))


class WideSums(NamedTuple):
    """The sums of n records in a wide cell, in the form that takes less room.

    With more records than features, `values` is [replicate, d, e], with only the upper triangle filled. With no more,
    it is the records themselves, [replicate, record, column]. Either way the outcome comes last.
    """

    values: Floats
    n: int

    @property
    def is_summed(self) -> bool:
        return bool(self.n >= self.values.shape[2])

    def whole(self) -> Floats:
        """The symmetric sums [replicate, d, e]."""
        flipped = self.values.swapaxes(1, 2)
        if not self.is_summed:
            return np.asarray(flipped @ self.values)
        return np.where(np.tri(self.values.shape[2], dtype=bool), flipped, self.values)


class Pilot(NamedTuple):
    """A pilot's true parameters and local estimates, each [player, coefficient, replicate]."""

    theta: Floats
    estimates: Floats


@dataclass(frozen=True)
class Basis:
    """What coarse and fine weights are made from: each player's local error e, the bias unit b, and perhaps draws.

    `spanned` is each player's γ, where the formulas for least norm hold.
    """

    local_errors: Floats
    bias_unit: float
    pilot: Pilot | None = None
    spanned: Floats | None = None


@dataclass(frozen=True)
class LocalFits:
    """All players' work on a run of replicates. `sums` and `records` are kept only if a method consumes them.

    `estimates` is [player, coefficient, replicate]; `sums` is [player, d, e, replicate], the sums of products of the
    features and then the outcome, of which only the lower triangle is filled. `stream` gives the generator for a use,
    such as one coalition's method; it is the same each time that it is asked for. A wide cell has `wide_sums` in place
    of `sums`. The players in `unmade` have no estimate, as nothing uses it or as its error is infinite.
    """

    estimates: Floats
    unconverged: Floats | None = None
    sums: Floats | None = None
    records: list[Records] | None = None
    basis: Basis | None = None
    stream: Callable[[object], np.random.Generator] | None = None
    wide_sums: list[WideSums] | None = None
    unmade: frozenset[int] = frozenset()

    def statistics(self, members: list[int]) -> tuple[Floats, Floats, Floats]:
        """XᵀX[member, d, e, replicate], Xᵀy[member, d, replicate] and yᵀy[member, replicate]."""
        if self.wide_sums is not None:
            _, dim, replicates = self.estimates.shape
            whole = np.empty((replicates, len(members), dim + 1, dim + 1))
            for place, member in enumerate(members):
                whole[:, place] = self.wide_sums[member].whole()
            sums = np.moveaxis(whole, 0, -1)
            return sums[:, :-1, :-1], sums[:, -1, :-1], sums[:, -1, -1]
        assert self.sums is not None
        sums = self.sums[members]
        lower = np.tri(sums.shape[1] - 1, dtype=bool)[:, :, None]
        gram = np.where(lower, sums[:, :-1, :-1], sums[:, :-1, :-1].swapaxes(1, 2))
        return gram, sums[:, -1, :-1], sums[:, -1, -1]

    def complete(self, members: list[int]) -> Ints:
        """The replicates in which no fit of these members failed."""
        made = [member for member in members if member not in self.unmade]
        return np.flatnonzero(np.isfinite(self.estimates[made]).all(axis=(0, 1)))

    def records_of(self, members: list[int]) -> list[Records]:
        assert self.records is not None
        return [self.records[i] for i in members]

    def any_unconverged(self, members: list[int]) -> Floats | None:
        return None if self.unconverged is None else np.asarray(self.unconverged[members].max(axis=0))
