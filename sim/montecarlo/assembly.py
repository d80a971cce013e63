"""The one place where a user's arguments become a job, and are checked."""

import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sim.learning.fit.catalogue import resolve_learner
from sim.learning.methods.catalogue import resolve_methods, with_baseline
from sim.learning.methods.estimated import Estimated
from sim.model.aggregates import make_aggregates
from sim.model.cell import Cell, Learner
from sim.model.fits import Consumes
from sim.model.method import Method
from sim.model.partition import check_partition
from sim.montecarlo.job import DEFAULT_DELTA, DEFAULT_PILOT, Job, Length
from sim.montecarlo.prediction import predict
from sim.montecarlo.rounds import by_round
from sim.montecarlo.statistics.built_in import AboveBound, MeanLoss, Paired
from sim.montecarlo.statistics.statistic import Measurement, Statistic
from sim.montecarlo.statistics.verdicts import LEAST_REPLICATES
from sim.support.checks import InputError, as_list, check_seed, proportion, whole

MAX_REPLICATES = 10**10
_DEFAULT_REPLICATES = 100_000
_DEFAULT_WITH_A_LEARNER = 5000
# A squared normal error then has an se of 1%, which leaves room under the default tolerance for heavier tails.
_DEFAULT_FOR_A_VERDICT = 20_000
_DEFAULT_CAP = 10**8
_MAX_KEPT_DRAWS = 10**7
_MAX_KEPT_RECORDS = 3 * 10**7
_MAX_KEPT_SUMS = 2 * 10**8
_MEAN_LOSS = MeanLoss()


def assemble(
    cell: Cell,
    methods: object,
    *,
    statistic: Statistic = _MEAN_LOSS,
    also: Sequence[Statistic] = (),
    partition: object = "grand",
    w: object = None,
    v: object = None,
    learner: object = None,
    replicates: object = None,
    precision: object = None,
    pilot: object = DEFAULT_PILOT,
    seed: object = 0,
    baseline: object = None,
    aggregate: object = None,
    delta: object = None,
    labels: dict[str, object] | None = None,
) -> Job:
    """The job that takes `statistic`, any paired differences from a `baseline`, and those in `also`, of every method.

    With no `partition`, any coalition may be asked for.
    """
    fitter = resolve_learner(learner, cell.task)
    coalitions = () if partition is None else check_partition(partition, len(cell.sizes))
    chosen = resolve_methods(methods, coalitions, w, v)
    place = None
    if baseline is not None:
        chosen, place = with_baseline(chosen, baseline)
    statistics = [statistic, *([] if place is None else [Paired(place)]), *also]
    fewest = LEAST_REPLICATES if partition is None else 1
    job = Job(
        cell,
        tuple(chosen),
        tuple(statistics),
        (),
        coalitions,
        _length(replicates, precision, fewest, _usual_replicates(cell, fitter, [] if partition is None else chosen)),
        check_seed(seed),
        fitter,
        whole("pilot", pilot, 100, MAX_REPLICATES),
        make_aggregates(aggregate, cell),
        _deltas(delta),
        labels=labels or {},
    )
    if job.is_least_norm:
        _check_least_norm(job)
    may_form = coalitions or tuple(itertools.combinations(range(len(cell.sizes)), 2))
    for method in chosen:
        method.check_traits(cell.task, cell.traits)
        method.check(cell, job.fitter, may_form)
    for each in statistics:
        each.check(cell)
    _check_sampler(job)
    _check_sums(job)
    _check_pilot(job)
    _check_noise(job)
    if statistic.steers:
        job = _with_rounds(job)
    return replace(job, measurements=tuple(_measurements(job)))


def _deltas(delta: object) -> tuple[float, ...]:
    given = [DEFAULT_DELTA] if delta is None else as_list(delta)
    return tuple(dict.fromkeys(proportion("delta", value) for value in given))


def _with_rounds(job: Job) -> Job:
    """The job with a method for each round. A baseline that runs in rounds is its last."""
    by_method = [by_round(method, job.cell, job.fitter, job.partition, job.seed) for method in job.methods]
    methods = tuple(itertools.chain(*by_method))
    if len(methods) == len(job.methods) and all(map(operator.is_, methods, job.methods)):
        return job
    ends = list(itertools.accumulate(map(len, by_method)))
    statistics = [Paired(ends[each.baseline] - 1) if isinstance(each, Paired) else each for each in job.statistics]
    return replace(job, methods=methods, statistics=tuple(statistics))


def _measurements(job: Job) -> Iterator[Measurement]:
    """Each statistic of each method, and how often the loss is above each tail bound."""
    for statistic in job.statistics:
        yield from (Measurement(statistic, k) for k in range(len(job.methods)) if statistic.applies_to(k))
    if job.statistics[0].steers:
        for place, method in job.theorems:
            if method.form.delta is not None:
                yield Measurement(AboveBound(method.form.delta, tuple(predict(job, method).theory.tolist())), place)


def _usual_replicates(cell: Cell, learner: Learner | None, to_judge: list[Method]) -> int:
    if learner is None and not cell.task.learner.slow:
        return _DEFAULT_REPLICATES
    forms = [theorem.form for method in to_judge for theorem in method.theorems(cell, [DEFAULT_DELTA], learner)]
    has_formula = learner is None and cell.task.has_formula
    has_theory = any(has_formula or form.holds_everywhere for form in forms)
    return _DEFAULT_FOR_A_VERDICT if has_theory else _DEFAULT_WITH_A_LEARNER


def _length(replicates: object, precision: object, fewest: int, usual: int) -> Length:
    if replicates is None and precision is not None:
        replicates = _DEFAULT_CAP
    elif replicates is None:
        replicates = usual
    count = whole("replicates", replicates, fewest, MAX_REPLICATES)
    return Length(count, None if precision is None else proportion("precision", precision))


def _check_least_norm(job: Job) -> None:
    """A size at which the error is infinite is refused only where a method uses that fit."""
    cell = job.cell
    if not job.partition or cell.sampler == "exact":
        cell.task.check_sizes(cell.sizes)
    sure = [method for method in job.methods if not method.may_lack_fits]
    alone = {each for each in job.partition if len(each) == 1 and not all(m.acts_alone for m in job.methods)}
    for fit in sorted(job.fits_used(sure) | alone):
        cell.task.check_finite(job.size_of(fit), "a player" if len(fit) == 1 else "a pooled coalition")


def _check_sums(job: Job) -> None:
    """In a wide cell, the built-in methods hold a player's records in place of its sums, if those are fewer."""
    cell, dim = job.cell, job.cell.task.dim
    if not cell.task.is_wide or job.needs() == Consumes.ESTIMATES:
        return
    is_whole = any(method.may_lack_fits for method in job.methods) or any(each.needs for each in job.statistics)
    held = sum(dim * (dim if is_whole else min(n, dim)) for n in cell.sizes)
    if held > _MAX_KEPT_SUMS:
        raise InputError(
            f"a method or a measure needs every player's XᵀX, which takes {held:,} values a replicate, and the limit "
            f"is {_MAX_KEPT_SUMS:,}. Take fewer players, or a smaller task.dim"
        )


def _check_pilot(job: Job) -> None:
    kept = job.pilot * len(job.cell.sizes) * job.cell.task.dim
    if job.tunes_weights and kept > _MAX_KEPT_DRAWS:
        raise InputError(
            "no formula gives the coarse and fine weights here, so the pilot keeps its fits to tune them on. "
            f"pilot × players × task.dim is {kept:,}, and the limit is {_MAX_KEPT_DRAWS:,}; "
            "give a smaller pilot"
        )


def _check_noise(job: Job) -> None:
    """Without noise, weights are 0/0 where players' θ may be equal too, or where the noise is estimated."""
    cell = job.cell
    may_be_equal = cell.population is not None or cell.correlation == 1
    for method in job.methods if cell.is_noiseless else ():
        if isinstance(method, Estimated) or (method.needs_local_errors and may_be_equal):
            raise InputError(f"with mu_e=0, the weights of method {method.name} are not defined here. Leave it out")


def _check_sampler(job: Job) -> None:
    cell = job.cell
    needs = job.needs()
    if cell.sampler == "exact" and job.learner is not None:
        raise InputError("sampler=exact knows no sampling distribution for this learner. Use sampler=records")
    if cell.sampler == "exact" and needs > Consumes.ESTIMATES:
        methods = (f"method {method.name}" for k, method in enumerate(job.methods) if job.needs([k]) == needs)
        who = next(methods, "a measure")
        raise InputError(f"sampler=exact draws only local estimates, and {who} needs more. Use sampler=records")
    keeps_records = needs == Consumes.RECORDS or not job.fitter.from_sums
    if keeps_records and cell.draws > _MAX_KEPT_RECORDS:
        raise InputError(
            f"sizes needs {cell.draws:,} values a replicate; this task, learner or method holds them all in "
            f"memory, and the limit for that is {_MAX_KEPT_RECORDS:,}"
        )
