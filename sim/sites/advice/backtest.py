"""Train on a few rows of each site, and score on the rest."""

from functools import cache

import numpy as np
import pandas as pd

from sim.sites.advice.estimation import Estimate
from sim.sites.advice.fits import SiteFits, can_fit
from sim.support.numeric import Floats, Ints
from sim.support.progress import progress
from sim.theory.errors import coalition_errors
from sim.theory.weights import FINE, LOCAL, UNIFORM, coalition_shares

# With equal sizes, coarse federation is fine federation.
_WEIGHTINGS = (LOCAL, UNIFORM, FINE)
_MOST_CHOSEN_AT_ONCE = 30


def backtest(fits: SiteFits, estimate: Estimate, train: int, splits: int, seed: int) -> pd.DataFrame | None:
    """Each site's measured and predicted error under each method; None if under two sites have the rows.

    A model's score is its mean squared error on the held-out rows less their own noise variance. For the mean
    that is its squared distance from their mean, less that mean's sampling variance. A site whose training
    rows cannot be fitted sits that split out.
    """
    if fits.rows is None:
        return None
    taking_part = {
        name: rows
        for name, rows in zip(fits.names, fits.rows, strict=True)
        if len(rows) >= 2 * train and can_fit(rows[:, :-1].T @ rows[:, :-1], len(rows))
    }
    if len(taking_part) < 2:
        return None
    sites = list(taking_part.values())
    all_products = np.array([rows.T @ rows for rows in sites])
    held_out = np.array([len(rows) for rows in sites]) - train
    local_error = fits.task.local_error(float(train), estimate.mu_e)
    bias = fits.dim * estimate.sigma2
    every_row = np.concatenate(sites)
    sizes = held_out + train
    first_rows = (sizes.cumsum() - sizes)[:, None]
    rng = np.random.default_rng(seed)
    measured = np.zeros((len(_WEIGHTINGS), len(sites)))
    predicted = np.zeros_like(measured)
    counts = np.zeros(len(sites), dtype=int)

    @cache
    def formula(members: int) -> Floats:
        """[method, site]. All sites train on as many rows, so their sizes do not matter."""
        e = np.full(members, local_error)
        return np.array([coalition_errors(weighting, np.ones(members), e, bias) for weighting in _WEIGHTINGS])

    with progress("Back-test", splits) as advance:
        for _ in range(splits):
            # `take` is many times quicker than indexing, for rows as short as these.
            picked = every_row.take(first_rows + choose_rows(rng, sizes, train), axis=0)
            trained = picked.swapaxes(1, 2) @ picked
            fitted = np.flatnonzero(can_fit(trained[:, :-1, :-1], train))
            if len(fitted) >= 2:
                trained = trained.take(fitted, axis=0)
                tested = all_products.take(fitted, axis=0) - trained
                e = np.full(len(fitted), local_error)
                counts[fitted] += 1
                measured[:, fitted] += _scores(trained, tested, held_out[fitted], e, bias)
                predicted[:, fitted] += formula(len(fitted))
            advance(1)
    if not counts.any():
        return None
    parts = [
        pd.DataFrame({"site": list(taking_part), "method": weighting.name, "splits": counts}).assign(
            measured=measured[k] / counts.clip(1), predicted=predicted[k] / counts.clip(1)
        )
        for k, weighting in enumerate(_WEIGHTINGS)
    ]
    return pd.concat(parts, ignore_index=True).query("splits > 0")


def choose_rows(rng: np.random.Generator, sizes: Ints, count: int) -> Ints:
    """[site, k]: so many different rows of each site, the same as `rng.choice` would give site by site.

    A few are chosen for all sites at once, by Floyd's algorithm as in NumPy.
    """
    if count > _MOST_CHOSEN_AT_ONCE:
        return np.array([rng.choice(size, count, replace=False) for size in sizes])
    tops = sizes[:, None] - count + np.arange(count)
    # NumPy goes on to shuffle its choice. The order does not matter here, but those draws move the stream.
    shuffling = np.tile(np.arange(count - 1, 0, -1), (len(sizes), 1))
    chosen = rng.integers(0, np.hstack([tops, shuffling]), endpoint=True)[:, :count]
    for k in range(1, count):
        is_taken = (chosen[:, :k] == chosen[:, [k]]).any(axis=1)
        chosen[is_taken, k] = tops[is_taken, k]
    return chosen


def _scores(trained: Floats, tested: Floats, held_out: Floats, e: Floats, bias: float) -> Floats:
    """[method, site], from each site's sums of products of [X y] over its training rows and over the rest."""
    theta = _least_squares(trained)
    gram = tested[:, :-1, :-1]
    moment = tested[:, :-1, -1]
    squares = tested[:, -1, -1]
    inverse = 1 / gram if gram.shape[1] == 1 else np.linalg.pinv(gram, 1e-10, hermitian=True)
    rank = np.einsum("mde,med->m", inverse, gram).round()
    noise = (squares - np.einsum("md,mde,me->m", moment, inverse, moment)) / (held_out - rank)
    scores = []
    for weighting in _WEIGHTINGS:
        models = coalition_shares(weighting, np.ones(len(e)), e, bias).apply(theta)
        error = squares - 2 * (models * moment).sum(axis=1) + np.einsum("md,mde,me->m", models, gram, models)
        scores.append(error / held_out - noise)
    return np.array(scores)


def _least_squares(products: Floats) -> Floats:
    """[site, coefficient], from sums of products of [X y]. For a mean, dividing is far quicker than solving."""
    gram = products[:, :-1, :-1]
    moment = products[:, :-1, -1:]
    theta = moment / gram if gram.shape[1] == 1 else np.linalg.solve(gram, moment)
    return np.asarray(theta[:, :, 0])
