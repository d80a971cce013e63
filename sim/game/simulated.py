"""Measure every coalition of a small game on the same draws."""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Unpack

import numpy as np

from sim.game.concepts.answers import LimitError
from sim.game.concepts.costs import Cost, resolve_cost
from sim.game.errors.interface import Repeats
from sim.game.errors.measured import MeasuredErrors
from sim.game.errors.preferences import PreferenceSpec, Rules, make_rules
from sim.game.measured import MeasuredGame
from sim.learning.fit.catalogue import LearnerSpec
from sim.learning.methods.catalogue import MethodSpec
from sim.learning.tasks.catalogue import TaskSpec, resolve_task
from sim.model.cell import Cell
from sim.model.checked_cell import Draws, make_cell
from sim.model.partition import Coalition, all_coalitions
from sim.model.scale import ratio_or_default, resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.engine import measure, raise_failures
from sim.montecarlo.job import DEFAULT_PILOT, Job
from sim.montecarlo.prediction import heavy_tailed
from sim.montecarlo.sampling.step import Step
from sim.montecarlo.statistics.failures import margin_of_batches
from sim.montecarlo.statistics.moments import COUNT, MARKED, MEAN, summarise_batches
from sim.montecarlo.statistics.statistic import Statistic
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.montecarlo.tally import Tally
from sim.runtime.execution import resolve_execution
from sim.support.checks import Code, InputError, Scalar, proportion
from sim.support.numeric import Floats
from sim.support.plugin_files import forget_imports

MAX_MEASURED_PLAYERS = 8
BATCHES = 64


class CoalitionBatches(Statistic):
    """The mean loss of every member of every coalition, in each of 64 batches."""

    name = "coalition_batches"
    family = "coalitions"

    def coalitions(self, players: int) -> Iterable[Coalition]:
        return all_coalitions(players)

    def summarise(self, step: Step, method: int) -> Floats:
        parts = []
        for coalition in self.coalitions(len(step.theta)):
            losses, unconverged = step.losses_in(method, coalition)
            batches = summarise_batches(losses, step.start, BATCHES)
            if unconverged is not None:
                batches[::BATCHES, MARKED] = np.count_nonzero(unconverged, axis=1)
            parts.append(batches)
        return np.concatenate(parts)

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return method_keys[method]

    def models(self, players: int) -> int:
        return sum(map(len, self.coalitions(players)))


class Batches(NamedTuple):
    """Errors [member, batch], for each coalition in turn. Failed fits leave their means uncertain by the `margin`."""

    errors: Floats
    margin: float = 0.0
    repeats: Repeats = Repeats(0)


def read_batches(tally: Tally, method: int = 0, infinite_above: float = math.inf) -> Batches:
    """What `CoalitionBatches` measured under the job's method at this place."""
    raise_failures([tally])
    job = tally.job
    moments = tally.finished(method).reshape(-1, BATCHES, 4)
    if not moments[:, :, COUNT].all():
        raise InputError(
            f"{job.fitter_name} under method {job.methods[method].name} failed too often to measure every error, "
            f"with sizes {job.cell.sizes}"
        )
    failed = tally.replicates - int(moments[:, :, COUNT].sum(axis=1).min())
    unconverged = int(moments[:, :, MARKED].sum(axis=1).max())
    is_finite = moments[:, :, MEAN].mean(axis=1) <= infinite_above
    errors = np.where(is_finite[:, None], moments[:, :, MEAN], math.inf)
    margin = margin_of_batches(moments[is_finite], tally.replicates) if is_finite.any() else 0.0
    return Batches(errors, margin, Repeats(tally.replicates, failed, unconverged))


def assemble_game(
    cell: Cell, methods: object, *, learner: object, replicates: object, seed: object, pilot: object = DEFAULT_PILOT
) -> Job:
    """The job that measures every coalition."""
    if len(cell.sizes) > MAX_MEASURED_PLAYERS:
        raise LimitError(
            f"sizes has {len(cell.sizes):,} players, and the limit for a game on measured errors is "
            f"{MAX_MEASURED_PLAYERS}. The exact game goes further, and `validate` measures any one partition"
        )
    return assemble(
        cell,
        methods,
        statistic=CoalitionBatches(),
        partition=None,
        learner=learner,
        replicates=replicates,
        seed=seed,
        pilot=pilot,
    )


def measure_game(
    sizes: Iterable[int],
    r: Scalar | None = None,
    sigma2: Scalar | None = None,
    mu_e: Scalar | None = None,
    *,
    method: MethodSpec = "uniform",
    task: TaskSpec = "mean",
    learner: LearnerSpec | None = None,
    cost: Code = "weighted",
    fee: Scalar = 0,
    max_size: int | None = None,
    preference: PreferenceSpec | None = None,
    replicates: float | None = None,
    pilot: int = DEFAULT_PILOT,
    alpha: float = Thresholds.alpha,
    seed: int = 0,
    jobs: int | None = None,
    backend: str = "auto",
    address: str | None = None,
    **draws: Unpack[Draws],
) -> MeasuredGame:
    """The game of up to 8 players on simulated errors, for any task, learner and method.

    The parameters are those of `Game` and `simulate`, with at least 1,000 replicates. `alpha` bounds the chance
    that any comparison is decided wrongly.

    Returns
    -------
    MeasuredGame
        It has the calls of `Game`. An answer that rests on a comparison too close to call is `UNDECIDED`.
    """
    forget_imports()
    scale = resolve_scale(ratio_or_default(r, mu_e), sigma2, mu_e)
    cell = make_cell(sizes, scale, resolve_task(task), **draws)
    job = assemble_game(cell, [method], learner=learner, replicates=replicates, seed=seed, pilot=pilot)
    chosen_cost = resolve_cost(cost)
    level = proportion("alpha", alpha)
    rules = make_rules(fee, max_size, preference, len(cell.sizes), traits=cell.traits)
    (tally,) = measure([job], resolve_execution(backend, jobs, address))
    game = measured_game(tally, chosen_cost, level, rules)
    if game.failed:
        used = f"{game.replicates - game.failed:,} of {game.replicates:,}"
        warnings.warn(f"some fits failed, so a coalition's errors rest on as few as {used} replicates", stacklevel=2)
    return game


def measured_game(tally: Tally, cost: Cost, alpha: float, rules: Rules | None = None, method: int = 0) -> MeasuredGame:
    """The game under the job's method at this place."""
    job, cell = tally.job, tally.job.cell
    means, margin, repeats = read_batches(tally, method)
    coalitions = list(all_coalitions(len(cell.sizes)))
    starts = np.cumsum([len(coalition) for coalition in coalitions])[:-1]
    by_coalition = dict(zip(coalitions, np.split(means, starts), strict=True))
    errors = MeasuredErrors(cell.sizes, by_coalition, alpha, doubtful=heavy_tailed(job), margin=margin, repeats=repeats)
    return MeasuredGame(errors, cost, rules, job.methods[method].name, cell.task, cell.scale)
