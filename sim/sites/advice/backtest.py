"""Train on a few rows of each site, and score on the rest."""

import numpy as np
import pandas as pd

from sim.sites.advice.estimation import Estimate
from sim.sites.advice.fits import SiteFits, can_fit
from sim.support.numeric import Flags, Floats
from sim.support.progress import progress
from sim.theory.errors import coalition_errors
from sim.theory.weights import WEIGHTINGS, coalition_shares

# With equal sizes, coarse federation is fine federation.
METHODS = ("local", "uniform", "fine")


def default_train(dim: int) -> int:
    return 5 * dim


def backtest(fits: SiteFits, found: Estimate, train: int, splits: int, seed: int) -> pd.DataFrame | None:
    """Each site's measured and predicted error under each method; None if under two sites have the rows.

    A model's score is its mean squared error on the held-out rows less their own noise variance. For the mean
    that is its squared distance from their mean, less that mean's sampling variance. A site whose training
    rows cannot be fitted sits that split out.
    """
    if (rows := fits.rows) is None:
        return None
    dim, rng = rows[0].shape[1] - 1, np.random.default_rng(seed)
    taking = [
        k for k, own in enumerate(rows) if len(own) >= 2 * train and can_fit(own[:, :-1].T @ own[:, :-1], len(own))
    ]
    if len(taking) < 2:
        return None
    totals = np.array([rows[k].T @ rows[k] for k in taking])
    held = np.array([len(rows[k]) for k in taking]) - train
    local, bias = fits.task.local_error(float(train), found.mu_e), dim * found.sigma2
    sums, counts = np.zeros((2, len(METHODS), len(taking))), np.zeros(len(taking))
    with progress("Back-test", splits) as advance:
        for _ in range(splits):
            picked = np.array([rows[k][rng.choice(len(rows[k]), train, replace=False)] for k in taking])
            trained = picked.swapaxes(1, 2) @ picked
            fitted: Flags = can_fit(trained[:, :-1, :-1], train)
            if fitted.sum() >= 2:
                counts += fitted
                sums[:, :, fitted] += _split(trained[fitted], (totals - trained)[fitted], held[fitted], local, bias)
            advance(1)
    parts = [
        pd.DataFrame({"site": [fits.names[k] for k in taking], "method": method, "splits": counts.astype(int)}).assign(
            measured=sums[0, at] / counts.clip(1), predicted=sums[1, at] / counts.clip(1)
        )
        for at, method in enumerate(METHODS)
    ]
    return pd.concat(parts, ignore_index=True).query("splits > 0") if counts.any() else None


def _split(trained: Floats, rest: Floats, held: Floats, local: float, bias: float) -> Floats:
    """[measured or predicted, method, site], from each site's sums of products over its two parts."""
    theta = np.linalg.solve(trained[:, :-1, :-1], trained[:, :-1, -1:])[:, :, 0]
    gram, moment, squares = rest[:, :-1, :-1], rest[:, :-1, -1], rest[:, -1, -1]
    inverse = np.linalg.pinv(gram, 1e-10, hermitian=True)
    rank = np.einsum("mde,med->m", inverse, gram).round()
    noise = (squares - np.einsum("md,mde,me->m", moment, inverse, moment)) / (held - rank)
    n, e, scores = np.ones(len(theta)), np.full(len(theta), local), []
    for method in METHODS:
        models = coalition_shares(WEIGHTINGS[method], n, e, bias).apply(theta)
        error = squares - 2 * (models * moment).sum(axis=1) + np.einsum("md,mde,me->m", models, gram, models)
        scores.append((error / held - noise, coalition_errors(WEIGHTINGS[method], n, e, bias)))
    return np.array(scores).swapaxes(0, 1)
