"""A job: what to measure on one cell, and for how long."""

import dataclasses
import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sim.learning.methods.weighted import Local
from sim.model.aggregates import Aggregate
from sim.model.cell import Cell, Learner
from sim.model.fits import Consumes
from sim.model.method import Method, joint_effort
from sim.model.partition import Coalition, Partition
from sim.model.traits import OFFSETS, Traits
from sim.montecarlo.sampling.streams import LANES, Purpose, chunk_length
from sim.montecarlo.statistics.built_in import PilotDraws
from sim.montecarlo.statistics.statistic import Measurement, Statistic
from sim.support.identity import digest, stored_as
from sim.support.numeric import power_of_two_below
from sim.theory.related import offsets_differ

DEFAULT_PILOT = 2000
DEFAULT_DELTA = 0.05
SECOND_LOOK_SUFFIX = "/fresh"
_SLOW_FITS_A_STEP = 512
_DRAWS_A_SLOW_FIT = 200_000


@stored_as("Length")
@dataclass(frozen=True)
class Length:
    """A count of replicates; with a `precision`, the most that may be spent to reach it."""

    replicates: int
    precision: float | None = None


@dataclass(frozen=True)
class Job:
    """Make one with `assemble`, which checks it. No `learner` stands for the task's own. `labels` become columns."""

    cell: Cell
    methods: tuple[Method, ...]
    statistics: tuple[Statistic, ...]
    measurements: tuple[Measurement, ...]
    partition: Partition
    length: Length
    seed: int = 0
    learner: Learner | None = None
    pilot: int = DEFAULT_PILOT
    aggregates: tuple[Aggregate, ...] = ()
    deltas: tuple[float, ...] = (DEFAULT_DELTA,)
    purpose: Purpose = Purpose.MAIN
    labels: dict[str, object] = field(default_factory=dict, compare=False)
    fixed_keys: tuple[str, ...] | None = None

    @property
    def rows(self) -> int:
        """A summary has a row for each aggregate, or else for each player."""
        return len(self.aggregates or self.cell.sizes)

    @cached_property
    def theorems(self) -> list[tuple[int, Method]]:
        """Each method's place, with the method under each of its theorems. Each has a block of rows in the table."""
        by_method = (method.theorems(self.cell, self.deltas, self.learner) for method in self.methods)
        return [(place, theorem) for place, theorems in enumerate(by_method) for theorem in theorems]

    @property
    def fitter(self) -> Learner:
        """The learner that makes the local fits."""
        return self.learner or self.cell.task.learner

    @property
    def fitter_name(self) -> str:
        """What a message calls it."""
        return f"learner {self.learner.name}" if self.learner else f"task {self.cell.task.name}"

    @property
    def has_formula(self) -> bool:
        """Whether a formula gives the local errors."""
        cell = self.cell
        if self.is_least_norm:
            departs = cell.noise_factors or cell.clusters or cell.features_differ or cell.traits.change_the_model
            return not (departs or cell.population) and cell.task.has_least_norm_formula(cell.sizes)
        return self.learner is None and cell.task.has_formula

    @property
    def is_least_norm(self) -> bool:
        """Whether least squares is taken where some player has too few records for the papers' formula."""
        return self.learner is None and self.cell.is_short

    def fits_used(self, methods: Iterable[Method]) -> set[Coalition]:
        """The learner's fits that these methods use, each as the players whose records it is made from."""
        used = set()
        for method, coalition in itertools.product(methods, self.partition):
            used.update(method.fits_used(coalition) if len(coalition) > 1 or method.acts_alone else [coalition])
        return used

    def size_of(self, coalition: Coalition) -> int:
        return sum(self.cell.sizes[i] for i in coalition)

    @cached_property
    def unmade(self) -> frozenset[int]:
        """The players whose local fits are not made: nothing uses them, or their error is infinite."""
        cell = self.cell
        unmade = {i for i, n in enumerate(cell.sizes) if not cell.task.is_finite(n)} if self.is_least_norm else set()
        is_seen = any(statistic.sees_fits for statistic in self.statistics)
        if self.partition and not is_seen and self.needs() > Consumes.ESTIMATES:
            used = self.fits_used(self.methods)
            unmade |= {i for i in range(len(cell.sizes)) if (i,) not in used}
        return frozenset(unmade)

    @property
    def tunes_weights(self) -> bool:
        """Whether a pilot's draws are needed, on which the coarse and fine weights are then tuned."""
        return any(map(self._needs_pilot, self.methods))

    @property
    def holds_lock(self) -> bool:
        """Whether most of its work holds the interpreter lock, so that threads would not help."""
        return self._calls_python or self.needs() == Consumes.RECORDS

    def needs(self, places: Collection[int] | None = None) -> Consumes:
        """What the methods at these places need; or by default, all of them and the statistics."""
        fitter = self.fitter
        needs = [self.methods[k].needs(self.cell.task, fitter) for k in places or range(len(self.methods))]
        return max(needs if places else [*needs, *(statistic.needs for statistic in self.statistics)])

    @cached_property
    def cost(self) -> int:
        """The work of one replicate, roughly, in units of one normal draw."""
        players = len(self.cell.sizes)
        models = sum(statistic.models(players) for statistic, _ in self.measurements)
        cost = (self.cell.draws + models) * self.fitter.effort + joint_effort(self.methods, self.cell)
        if self.fitter.slow:
            cost += players * _DRAWS_A_SLOW_FIT
        return cost

    @cached_property
    def step(self) -> int:
        """The replicates summarised at a time: a chunk, or a part of one where fits are slow."""
        chunk = chunk_length(self.cell)
        if not self.fitter.slow:
            return chunk
        return min(chunk, max(LANES, power_of_two_below(_SLOW_FITS_A_STEP // len(self.cell.sizes))))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Each measurement's name in the store. It covers all that can change the summary."""
        if self.fixed_keys is not None:
            return self.fixed_keys
        setting = [self.statistics[0].family, self.seed, self.cell, self.learner, self.partition]
        if self.cell.task.edition:
            setting.append(self.cell.task.edition)
        if self.cell.task.is_wide:
            setting.append("wide")
        if edition := self.fitter.edition(self.cell):
            setting.append(["learner", edition])
        if self.aggregates:
            setting.append(self.aggregates)
        base = digest(setting)
        methods = list(map(self._key_of, self.methods))
        return tuple(f"{base}/{statistic.key(method, methods)}" for statistic, method in self.measurements)

    def pilot_job(self) -> "Job | None":
        """The run on which weights are tuned, where no formula gives the best ones."""
        if not self.tunes_weights:
            return None
        statistic = PilotDraws()
        # A learner's fit may depend on its offset, and on no other trait but those that a population takes.
        traits, population = self.cell.traits, self.cell.population
        taken = population.asks_for(traits.by_name) if population else [OFFSETS] * traits.has(OFFSETS)
        kept = Traits({name: values for name, values in traits.by_name.items() if name in taken})
        return dataclasses.replace(
            self,
            cell=dataclasses.replace(self.cell, traits=kept),
            methods=(Local(),),
            statistics=(statistic,),
            measurements=(Measurement(statistic, 0),),
            partition=(),
            aggregates=(),
            length=Length(self.pilot),
            purpose=Purpose.PILOT,
            fixed_keys=None,
        )

    def second_look(self, keys: Collection[str], replicates: int) -> "Job":
        """The measurements with these keys once more, on draws of their own."""
        places = [place for place, key in enumerate(self.keys) if key in keys]
        return dataclasses.replace(self.part(places, replicates, SECOND_LOOK_SUFFIX), purpose=Purpose.SECOND_LOOK)

    def part(self, places: Sequence[int], replicates: int, suffix: str = "") -> "Job":
        """Some of its measurements, at another length. They keep their keys, even if a user's code keeps state."""
        measurements = tuple(self.measurements[place] for place in places)
        keys = tuple(self.keys[place] + suffix for place in places)
        return dataclasses.replace(self, measurements=measurements, length=Length(replicates), fixed_keys=keys)

    @property
    def _calls_python(self) -> bool:
        return self.fitter.is_users or any(method.slow for method in self.methods)

    def _key_of(self, method: Method) -> str:
        if self._needs_pilot(method):
            return f"{method.key_given(departs=True)}/{self.pilot}"
        cell = self.cell
        return method.key_given(cell.clusters is not None or cell.features_differ or offsets_differ(cell.traits))

    def _needs_pilot(self, method: Method) -> bool:
        return method.needs_local_errors and (not self.has_formula or self.cell.population is not None)
