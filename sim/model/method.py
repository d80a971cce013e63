"""The interface of a federation method."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import MISSING, fields
from typing import ClassVar, NamedTuple

import numpy as np

from sim.model.cell import Cell, Learner, Task
from sim.model.fits import Consumes, Fit, LocalFits
from sim.model.partition import Coalition, Partition
from sim.model.scale import Scale
from sim.model.traits import NO_PARTICULARS, PRIVACY, Particulars, Traits
from sim.model.weights import Weighting, Weights
from sim.support.checks import InputError
from sim.support.identity import digest
from sim.support.labels import Word, settings_label
from sim.support.numeric import Arithmetic, Floats, Vector


class Relation(Word):
    """How the error should stand to a theorem's value: the column `judged`."""

    EQUAL = "equal"
    AT_MOST = "at most"
    AT_LEAST = "at least"
    # The loss is above the value with a chance of at most δ.
    TAIL = "tail"
    # Up to a constant.
    RATE = "rate"


class Form(NamedTuple):
    """What a method's formula says. One that `holds_everywhere` rests on no formula of the task's."""

    relation: Relation = Relation.EQUAL
    delta: float | None = None
    holds_everywhere: bool = False


class Stage(NamedTuple):
    """A method's models are those of this round, from 1, of a run. Methods with an equal `run` share it."""

    run: Hashable
    round: int


class Method(ABC):
    """How a coalition's local fits become its members' models. A lone player usually keeps its own estimate.

    An instance is a frozen dataclass, whose fields are its settings. Only `name` and `federate` must be written.
    """

    name: str
    # It runs in Python, and so holds the interpreter lock.
    slow: ClassVar[bool] = False

    @abstractmethod
    def federate(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Fit:
        """The models [member, coefficient, replicate] of one coalition of two or more."""

    def trained(self, cell: Cell, learner: Learner, fits: LocalFits, members: list[int]) -> Iterator[Fit]:
        """The models after each round, for a method that has a `stage`."""
        yield self.federate(cell, learner, fits, members)

    @property
    def stage(self) -> Stage | None:
        return None

    def effort(self, cell: Cell) -> int:
        """The work of a replicate's rounds, up to its own, roughly, in units of one normal draw."""
        return 0

    def needs(self, task: Task, learner: Learner) -> Consumes:
        """What `federate` needs of the members' data, for this task and learner."""
        return Consumes.ESTIMATES

    def fits_used(self, coalition: Coalition) -> list[Coalition]:
        """The learner's fits that `federate` uses, each as the players whose records it is made from."""
        return [(member,) for member in coalition]

    @property
    def may_lack_fits(self) -> bool:
        """Whether it might not use them after all. It then gets NaN for one whose error is infinite."""
        return False

    @property
    def acts_alone(self) -> bool:
        """Whether `federate` and the formula apply to a coalition of one as well."""
        return False

    @property
    def has_fixed_weights(self) -> bool:
        """Whether it offers `weights`."""
        return False

    def check_traits(self, task: Task, traits: Traits) -> None:
        """Refuse traits that it cannot take."""
        if traits.has(PRIVACY) and not self.has_fixed_weights:
            raise InputError(
                f"privacy does not apply to method {self.name}, which has no fixed weights on the estimates. Take "
                "local, uniform, coarse or fine. A method of your own adds its noise itself, from members.rng and a "
                "trait such as traits.noise_level"
            )
        if self.needs_local_errors and task.uncovered(traits) == PRIVACY:
            raise InputError(f"method {self.name} cannot weigh privacy in task {task.name}, which has no formula")

    def check(self, cell: Cell, learner: Learner, coalitions: Partition) -> None:  # noqa: B027
        """Refuse, before any work, what it cannot do."""

    @property
    def settings(self) -> dict[str, object]:
        """The fields that have a default, and so are keys."""
        declared = fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in declared if field.default not in (MISSING, None)}

    def settings_in(self, cell: Cell) -> dict[str, object]:
        """Every setting that is in force in this cell, as a number, a truth value or a text."""
        return self.settings

    @property
    def label(self) -> str:
        """Its settings, for the column `method_settings`."""
        return settings_label(self.settings)

    @property
    def full_name(self) -> str:
        """Its name with its settings."""
        return f"{self.name} {self.label}".strip()

    @property
    def key(self) -> str:
        """Its part of a stored result's key."""
        return digest(self)

    def key_given(self, departs: bool) -> str:
        """Its `key`, marked where its weights allow for more than the papers' do."""
        return f"{self.key}+model" if departs and self.needs_local_errors else self.key

    # What the theory needs, where it is known. Sizes are n, local errors e, and the bias unit b.

    def has_formula(self, task: Task) -> bool:
        """Whether it offers `coalition_errors` for this task."""
        return False

    @property
    def form(self) -> Form:
        return Form()

    def at(self, scale: Scale, task: Task) -> "Method":
        """The method with what its formula may ask of a game, beyond the arguments of `coalition_errors`."""
        return self

    def theorems(self, cell: Cell, deltas: Sequence[float], learner: Learner | None = None) -> list["Method"]:
        """The method once for each of its formulas, and for a tail bound once for each δ."""
        return [self]

    def uncovered(self, given: Particulars) -> str | None:
        """What its formula does not allow for among these particulars, if anything."""
        return None

    def coalition_errors(self, members: Coalition, n: Vector, e: Vector, b: Arithmetic, given: Particulars) -> Vector:
        """Each member's expected error in one coalition. All that is passed is the members' own."""
        raise InputError(f"method {self.name} has no closed form")

    def errors(
        self, partition: Partition, n: Vector, e: Vector, b: Arithmetic, given: Particulars = NO_PARTICULARS
    ) -> Vector:
        """Every player's expected error, in the type of number that `e` holds."""
        errors = (e if given.actual is None else given.actual).copy()
        for coalition in partition:
            if len(coalition) > 1 or self.acts_alone:
                at = np.array(coalition)
                errors[at] = self.coalition_errors(coalition, n[at], e[at], b, given.of(coalition))
        return errors

    @property
    def nearest(self) -> "Method | None":
        """The method of the papers whose formula gives the column `standard`."""
        return None

    # What a method of fixed weights offers, as a fast path in place of `federate`.

    @property
    def weighting(self) -> Weighting | None:
        """The rule that makes its weights, if it is one of the papers' methods at its best weights."""
        return None

    @property
    def needs_local_errors(self) -> bool:
        return self.weighting is not None and self.weighting.needs_local_errors

    def weights(self, partition: Partition, n: Floats, e: Floats, b: float, given: Particulars) -> Weights | None:
        """Its weights on the local estimates, if they are the same in every replicate."""
        return None


def joint_effort(methods: Sequence[Method], cell: Cell) -> int:
    """The methods of one run cost what the longest of them does."""
    by_run: dict[Hashable, int] = {}
    for method in methods:
        run = method.stage.run if method.stage else id(method)
        by_run[run] = max(by_run.get(run, 0), method.effort(cell))
    return sum(by_run.values())
