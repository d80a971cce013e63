"""The one place where a user's arguments become a job, and are checked."""

import itertools
from collections.abc import Callable
from typing import Any

from sim.game.concepts.answers import LimitError
from sim.game.game import Game
from sim.learning.fit.catalogue import resolve_learner
from sim.learning.methods.catalogue import resolve_method, resolve_methods, told_apart
from sim.model.cell import Cell
from sim.model.fits import Consumes
from sim.model.method import Method
from sim.model.partition import Partition, check_partition
from sim.montecarlo.job import DEFAULT_PILOT, Job, Length
from sim.montecarlo.statistics.statistic import CoalitionBatches, Moments, Paired, Quantiles, Statistic
from sim.montecarlo.statistics.verdicts import LEAST_REPLICATES
from sim.support.checks import InputError, check_seed, choice, proportion, whole

MAX_REPLICATES = 10**10
MAX_MEASURED_PLAYERS = 8
_DEFAULT_REPLICATES, _DEFAULT_WITH_A_LEARNER, _DEFAULT_CAP = 100_000, 5000, 10**8
_MAX_KEPT_DRAWS = 10**7


def assemble(
    cell: Cell,
    methods: Any,
    *,
    statistic: Callable[[int], Statistic] = Moments,
    partition: Any = "grand",
    w: Any = None,
    v: Any = None,
    learner: Any = None,
    replicates: Any = None,
    precision: Any = None,
    pilot: Any = DEFAULT_PILOT,
    seed: Any = 0,
    baseline: Any = None,
    quantiles: bool = False,
    labels: dict[str, Any] | None = None,
) -> Job:
    """`statistic` is taken of every method. With no `partition`, any coalition may be asked for."""
    players, fitter = len(cell.sizes), resolve_learner(learner, cell.task)
    groups = () if partition is None else resolve_partition(partition, cell)
    chosen = resolve_methods(methods, groups, w, v)
    against = None if baseline is None else _place_of(baseline, chosen)
    places = range(len(chosen))
    statistics = [statistic(k) for k in places]
    statistics += [Paired(k, against) for k in places if against is not None and k != against]
    statistics += [Quantiles(k) for k in places if quantiles]
    if replicates is None:
        usual = _DEFAULT_WITH_A_LEARNER if fitter or cell.task.learner.slow else _DEFAULT_REPLICATES
        replicates = usual if precision is None else _DEFAULT_CAP
    count = whole("replicates", replicates, LEAST_REPLICATES if partition is None else 1, MAX_REPLICATES)
    length = Length(count, None if precision is None else proportion("precision", precision))
    effort = check_seed(seed), fitter, whole("pilot", pilot, 100, MAX_REPLICATES)
    job = Job(cell, tuple(chosen), tuple(statistics), groups, length, *effort, labels=labels or {})
    if fitter is None:
        cell.task.check_sizes(cell.sizes)
    for method in chosen:
        method.check(cell, job.fitter, groups or tuple(itertools.combinations(range(players), 2)))
    _check_sampler(job)
    return job


def assemble_game(cell: Cell, methods: Any, **arguments: Any) -> Job:
    """The job that measures every coalition."""
    if len(cell.sizes) > MAX_MEASURED_PLAYERS:
        raise LimitError(
            f"sizes has {len(cell.sizes):,} players, and the limit for a game on measured errors is "
            f"{MAX_MEASURED_PLAYERS}. The exact game goes further, and `validate` measures any one partition"
        )
    return assemble(cell, methods, statistic=CoalitionBatches, partition=None, **arguments)


def resolve_partition(partition: Any, cell: Cell, method: Any = "uniform", cost: Any = "weighted") -> Partition:
    """A partition as given, or for "optimal" the optimum of the papers' game with the cell's sizes and scale."""
    if isinstance(partition, str) and choice("partition", partition, ("grand", "local", "optimal")) == "optimal":
        return Game(cell.sizes, cell.scale, method=method, task=cell.task, cost=cost).optimal()
    return check_partition(partition, len(cell.sizes))


def _place_of(baseline: Any, methods: list[Method]) -> int:
    """A bare name means the method of that name, whatever its settings. Any other baseline is added."""
    wanted = resolve_method(baseline, "baseline")
    same = [k for k, method in enumerate(methods) if method.key == wanted.key]
    named = [k for k, method in enumerate(methods) if method.name == wanted.name and isinstance(baseline, str)]
    if not same and len(named) > 1:
        raise InputError(
            f"baseline={wanted.name} could be any of {len(named)} methods. Give its settings too, as in "
            "baseline={name:fedavg,rounds:5}"
        )
    if not (same or named):
        methods[:] = told_apart([*methods, wanted])
    return [*same, *named, len(methods) - 1][0]


def _check_sampler(job: Job) -> None:
    cell, needs = job.cell, job.needs()
    if cell.sampler == "exact" and job.learner is not None:
        raise InputError("sampler=exact knows no sampling distribution for this learner. Use sampler=records")
    if cell.sampler == "exact" and needs > Consumes.ESTIMATES:
        name = next(method.name for k, method in enumerate(job.methods) if job.needs([k]) == needs)
        raise InputError(f"sampler=exact draws only local estimates, and method {name} needs more. Use sampler=records")
    if (needs == Consumes.RECORDS or not job.fitter.from_sums) and cell.draws > _MAX_KEPT_DRAWS:
        raise InputError(
            f"sizes needs {cell.draws:,} values a replicate; this task, learner or method holds them all in "
            f"memory, and the limit for that is {_MAX_KEPT_DRAWS:,}"
        )
