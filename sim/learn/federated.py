"""The methods whose models are not a fixed weighting of the local estimates.

Each takes one coalition of two or more, and returns its members' models[member, coefficient, replicate].
"""

from dataclasses import dataclass

import numpy as np

from sim.federation.reml import reml_each
from sim.federation.weights import coalition_shares
from sim.learn import logistic
from sim.learn.fits import Fit, LocalFits, Records
from sim.learn.kernels import solve
from sim.learn.learners import fit_records, is_least_squares
from sim.model import plugins
from sim.model.cell import Cell
from sim.model.checks import Floats
from sim.model.learners import Learner
from sim.model.methods import Consumes, Estimated, FedAvg, Method, OwnMethod, Pooled
from sim.model.tasks import Logistic, Mean, Task, feature_factor


@dataclass(frozen=True)
class Members:
    """One coalition, as a user's method sees it, over R replicates.

    Attributes
    ----------
    sizes : ndarray (m,)
    estimates : ndarray (R, m, D)
        The local estimates.
    gram, moment : ndarray (R, m, D, D) and (R, m, D)
        XᵀX and Xᵀy, if the method consumes "statistics" or "records".
    records : list of (x, y)
        Each member's x (R, n, D) and y (R, n), if the method consumes "records".
    """

    sizes: Floats
    estimates: Floats
    gram: Floats | None = None
    moment: Floats | None = None
    records: list[Records] | None = None


def consumes(method: Method, task: Task, learner: Learner | None) -> Consumes:
    """What the method needs. Sufficient statistics stand in for records only in a linear model."""
    refits = isinstance(method, Pooled) and not is_least_squares(task, learner)
    if refits or (isinstance(task, Logistic) and isinstance(method, Estimated | FedAvg)):
        return Consumes.RECORDS
    return method.consumes


def federate(method: Method, cell: Cell, learner: Learner | None, fits: LocalFits, members: list[int]) -> Fit:
    n = np.array([cell.sizes[i] for i in members], dtype=float)
    if isinstance(method, Pooled | FedAvg):
        if isinstance(method, Pooled):
            shared = _pooled(cell.task, learner, fits, members)
        else:
            shared = _fedavg(method, cell.task, n, fits, members)
        return Fit(np.repeat(shared.estimates[None], len(n), axis=0), shared.unconverged)
    unconverged = None if fits.unconverged is None else fits.unconverged[members].max(axis=0)
    if isinstance(method, Estimated):
        return Fit(_estimated(method.kind, cell.task, n, fits, members), unconverged)
    assert isinstance(method, OwnMethod)
    return Fit(_own(method, n, fits, members), unconverged)


def _pooled(task: Task, learner: Learner | None, fits: LocalFits, members: list[int]) -> Fit:
    if not is_least_squares(task, learner):
        return fit_records(task, learner, Records.joined(fits.records_of(members), axis=1))
    assert fits.sums is not None
    model = np.empty(fits.estimates.shape[1:])
    solve(np.ascontiguousarray(fits.sums[members].sum(axis=0)), model)
    return Fit(model)


def _fedavg(method: FedAvg, task: Task, n: Floats, fits: LocalFits, members: list[int]) -> Fit:
    """A run whose last round moves further than its first is diverging, and counts as unconverged."""
    size = n[:, None, None]
    if isinstance(task, Logistic):
        records, shrink = fits.records_of(members), task.penalty / n.sum()

        def gradient(t: Floats) -> Floats:
            sums = np.stack([logistic.gradient(part, own.T).T for part, own in zip(records, t, strict=True)])
            return np.asarray(sums / size + shrink * t)
    else:
        gram, moment, _ = fits.statistics(members)

        def gradient(t: Floats) -> Floats:
            return np.asarray((np.einsum("mder,mer->mdr", gram, t) - moment) / size)

    model, first = np.full(fits.estimates.shape[1:], method.start), None
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(method.rounds):
            local = np.repeat(model[None], len(n), axis=0)
            for _ in range(method.local_steps):
                local -= method.learning_rate * gradient(local)
            previous, model = model, (size * local).sum(axis=0) / n.sum()
            move = ((model - previous) ** 2).sum(axis=0)
            first = move if first is None else first
    return Fit(model, 1.0 * ~(move <= first))


def _estimated(kind: str, task: Task, n: Floats, fits: LocalFits, members: list[int]) -> Floats:
    """REML on the coalition's own estimates, taken in the coordinates in which the loss is a plain square.

    There each coordinate of a least-squares fit has sampling variance μ_e/(n − D − 1). A logistic fit is
    treated as least squares with μ_e = 1/mean(p·(1 − p)).
    """
    t, dim = fits.estimates[members], task.dim
    df = float((n - dim).sum())
    if isinstance(task, Logistic):
        chances = [logistic.probabilities(part, own.T) for part, own in zip(fits.records_of(members), t, strict=True)]
        within = df * n.sum() / sum((p * (1 - p)).sum(axis=1) for p in chances)
    else:
        gram, moment, squares = fits.statistics(members)
        within = (squares + (t * (np.einsum("mder,mer->mdr", gram, t) - 2 * moment)).sum(axis=1)).sum(axis=0)
    effective = n if isinstance(task, Mean) else n - dim - 1
    rotated = np.ascontiguousarray(np.einsum("de,mdr->rme", feature_factor(task), t))
    mu_e, sigma2 = dim * reml_each(effective, rotated, within, df)
    local = mu_e / effective[:, None]
    shares = coalition_shares(kind, np.broadcast_to(n[:, None], local.shape).copy(), local, sigma2)
    return np.asarray(shares.apply(t))


def _own(method: OwnMethod, n: Floats, fits: LocalFits, members: list[int]) -> Floats:
    """The user's function sees only the replicates in which every member has a fit."""
    estimates = fits.estimates[members].transpose(2, 0, 1)
    fitted = np.isfinite(estimates).all(axis=(1, 2))
    gram = moment = records = None
    if method.consumes >= Consumes.STATISTICS:
        gram, moment, _ = (np.moveaxis(part, -1, 0)[fitted] for part in fits.statistics(members))
    if method.consumes == Consumes.RECORDS:
        records = [Records(part.x[fitted], part.y[fitted]) for part in fits.records_of(members)]
    models = np.full(estimates.shape, np.nan)
    if fitted.any():
        seen = Members(n, estimates[fitted], gram, moment, records)
        models[fitted] = plugins.call(f"method {method.name}", seen.estimates.shape, method.code, seen)
    return models.transpose(1, 2, 0)
