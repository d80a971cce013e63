"""What learners hand to federation methods, and how much of it a method needs."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sim.support.numeric import Floats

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


class Pilot(NamedTuple):
    """A pilot's true parameters and local estimates, each [player, coefficient, replicate]."""

    theta: Floats
    estimates: Floats


@dataclass(frozen=True)
class Basis:
    """What coarse and fine weights are made from: each player's local error e, the bias unit b, and perhaps draws."""

    local_errors: Floats
    bias_unit: float
    pilot: Pilot | None = None


@dataclass(frozen=True)
class LocalFits:
    """All players' work on a run of replicates. `sums` and `records` are kept only if a method consumes them.

    `estimates` is [player, coefficient, replicate]; `sums` is [player, d, e, replicate], the sums of products of the
    features and then the outcome, of which only the lower triangle is filled. `stream` gives the generator for a use,
    such as one coalition's method; it is the same each time that it is asked for.
    """

    estimates: Floats
    unconverged: Floats | None = None
    sums: Floats | None = None
    records: list[Records] | None = None
    basis: Basis | None = None
    stream: Callable[[object], np.random.Generator] | None = None

    def statistics(self, members: list[int]) -> tuple[Floats, Floats, Floats]:
        """XᵀX[member, d, e, replicate], Xᵀy[member, d, replicate] and yᵀy[member, replicate]."""
        assert self.sums is not None
        sums = self.sums[members]
        lower = np.tri(sums.shape[1] - 1, dtype=bool)[:, :, None]
        gram = np.where(lower, sums[:, :-1, :-1], sums[:, :-1, :-1].swapaxes(1, 2))
        return gram, sums[:, -1, :-1], sums[:, -1, -1]

    def records_of(self, members: list[int]) -> list[Records]:
        assert self.records is not None
        return [self.records[i] for i in members]

    def any_unconverged(self, members: list[int]) -> Floats | None:
        return None if self.unconverged is None else np.asarray(self.unconverged[members].max(axis=0))
