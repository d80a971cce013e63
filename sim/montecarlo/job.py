"""A job: what to measure on one cell, and for how long."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from sim.learn.federated import consumes
from sim.learn.learners import is_least_squares, try_learner
from sim.model.cell import Cell
from sim.model.checks import InputError, proportion, whole
from sim.model.identity import digest
from sim.model.learners import Learner
from sim.model.methods import Consumes, Estimated, FedAvg, Method, OwnMethod, Weighted
from sim.model.partition import Partition
from sim.model.tasks import Mean, OwnTask, Task, check_fittable
from sim.montecarlo.streams import LANES, chunk_length

MAX_REPLICATES = 10**10
DEFAULT_REPLICATES = 100_000
DEFAULT_SLOW_REPLICATES = 5000
DEFAULT_CAP = 10**8
DEFAULT_PILOT = 2000
_MAX_KEPT_DRAWS = 10**7
_FITS_A_STEP = 512
_DRAWS_A_SLOW_FIT = 200_000


@dataclass(frozen=True)
class Length:
    """A count of replicates; with a `precision`, the most that may be spent to reach it."""

    replicates: int
    precision: float | None = None


def fits_singly(task: Task, learner: Learner | None) -> bool:
    """Whether each fit is a call into Python, which is slow and holds the interpreter lock."""
    return learner is not None or isinstance(task, OwnTask)


def resolve_length(replicates: Any, precision: Any, task: Task, learner: Learner | None) -> Length:
    if replicates is None and precision is not None:
        replicates = DEFAULT_CAP
    elif replicates is None:
        replicates = DEFAULT_SLOW_REPLICATES if fits_singly(task, learner) else DEFAULT_REPLICATES
    count = whole("replicates", replicates, 1, MAX_REPLICATES)
    return Length(count, None if precision is None else proportion("precision", precision))


@dataclass(frozen=True)
class Job:
    """Each method yields one row of moments for each thing that `kind` names.

    errors: every player in `partition`. coalitions: every member of every coalition, in batches.
    pilot: every player alone and then the bias unit, on draws of its own.
    """

    cell: Cell
    methods: tuple[Method, ...]
    partition: Partition
    length: Length
    seed: int = 0
    learner: Learner | None = None
    pilot: int = DEFAULT_PILOT
    kind: Literal["errors", "coalitions", "pilot"] = "errors"
    labels: dict[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole("seed", self.seed, 0, 2**63 - 1))
        object.__setattr__(self, "pilot", whole("pilot", self.pilot, 100, MAX_REPLICATES))
        if self.least_squares:
            check_fittable(self.cell.task, self.cell.sizes)
        _check_sampler(self)
        for method in self.methods:
            _check_method(self, method)
        if self.learner is not None:
            try_learner(self.cell.task, self.learner)

    @property
    def least_squares(self) -> bool:
        return is_least_squares(self.cell.task, self.learner)

    @property
    def fits_singly(self) -> bool:
        return fits_singly(self.cell.task, self.learner)

    @property
    def consumes(self) -> Consumes:
        return max(consumes(method, self.cell.task, self.learner) for method in self.methods)

    @property
    def cost(self) -> int:
        """The work of one replicate, roughly, in units of one normal draw."""
        players = len(self.cell.sizes)
        models = len(self.methods) * players * (2 ** (players - 1) if self.kind == "coalitions" else 1)
        fits = players * _DRAWS_A_SLOW_FIT if self.fits_singly else 0
        return (self.cell.draws + models) * (1 if self.least_squares else 30) + fits

    @cached_property
    def step(self) -> int:
        """The replicates reduced at a time: a chunk, or a part of one where fits are slow."""
        chunk = chunk_length(self.cell)
        if not self.fits_singly:
            return chunk
        return min(chunk, max(LANES, 1 << max(_FITS_A_STEP // len(self.cell.sizes), 1).bit_length() - 1))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Each method's name in the store. It covers all that can change the moments."""
        base = digest([self.kind, self.seed, self.cell, self.learner, self.partition])
        return tuple(
            f"{base}/{method.name if _is_plain(method) else digest(method)}"
            + (f"/{self.pilot}" if self._needs_pilot(method) else "")
            for method in self.methods
        )

    def pilot_job(self) -> "Job | None":
        """The run that measures local errors and the bias unit, where weights need them and no formula has them."""
        if not any(map(self._needs_pilot, self.methods)):
            return None
        return Job(self.cell, (Weighted("local"),), (), Length(self.pilot), self.seed, self.learner, kind="pilot")

    def _needs_pilot(self, method: Method) -> bool:
        return not self.least_squares and isinstance(method, Weighted) and method.needs_local_errors


def _is_plain(method: Method) -> bool:
    return isinstance(method, Weighted) and method.w is None and method.v is None


def _check_sampler(job: Job) -> None:
    cell, needs = job.cell, job.consumes
    if cell.sampler == "exact" and not job.least_squares:
        raise InputError("sampler=exact knows no sampling distribution for this learner. Use sampler=records")
    if cell.sampler == "exact" and needs > Consumes.ESTIMATES:
        name = next(m.name for m in job.methods if consumes(m, cell.task, job.learner) == needs)
        raise InputError(f"sampler=exact draws only local estimates, and method {name} needs more. Use sampler=records")
    if (needs == Consumes.RECORDS or not job.least_squares) and cell.draws > _MAX_KEPT_DRAWS:
        raise InputError(
            f"sizes needs {cell.draws:,} values a replicate; this task, learner or method holds them all in "
            f"memory, and the limit for that is {_MAX_KEPT_DRAWS:,}"
        )


def _check_method(job: Job, method: Method) -> None:
    task, sizes = job.cell.task, job.cell.sizes
    if isinstance(method, FedAvg) and job.fits_singly:
        raise InputError(
            "method fedavg takes gradient steps on a built-in task's own loss, so it takes no other learner or task"
        )
    if isinstance(method, OwnMethod) and method.name in ("local", "uniform", "coarse", "fine"):
        raise InputError(f"method {method.name} is your own but bears a built-in name; rename it")
    if not isinstance(method, Estimated):
        return
    if isinstance(task, OwnTask):
        raise InputError(f"method {method.name} cannot estimate the noise of task {task.name}")
    if not isinstance(task, Mean) and min(sizes) <= task.dim + 1:
        raise InputError(f"method {method.name} needs all sizes above task.dim + 1, which is {task.dim + 1}")
    groups = [range(len(sizes))] if job.kind == "coalitions" else job.partition
    for group in groups:
        singles = sum(sizes[i] == 1 for i in group)
        if singles > 1 and (singles == len(group) or job.kind == "coalitions"):
            raise InputError(f"method {method.name} cannot estimate mu_e in a coalition whose sizes are all 1")
