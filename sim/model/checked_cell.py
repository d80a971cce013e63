"""A cell from a user's arguments, and the refusal of one that cannot be simulated."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

import numpy as np

from sim.model.cell import Cell, Task
from sim.model.distributions import resolve_distribution, resolve_noise_variance
from sim.model.population import Population, resolve_population
from sim.model.scale import Scale
from sim.model.sizes import check_sizes
from sim.model.traits import OFFSETS, TraitsSpec, make_traits
from sim.support.checks import (
    Code,
    InputError,
    Numbers,
    Scalar,
    choice,
    is_list,
    listed,
    real,
    suggestion,
    whole,
)

MAX_SIMULATED_PLAYERS = 100_000
MAX_DRAWS_A_REPLICATE = 2 * 10**9
MAX_COEFFICIENTS = 10**6

SAMPLERS = ("records", "exact")


class Draws(TypedDict, total=False):
    """How the data are drawn, as keyword arguments. docs/config.md describes each, with `prior.df` for `prior_df`."""

    sampler: str
    population: Code | Mapping[str, object] | None
    prior: Code | Mapping[str, object]
    prior_df: Scalar | None
    noise: Code | Mapping[str, object]
    noise_df: Scalar | None
    noise_variance: Code | Mapping[str, object]
    noise_spread: Numbers | None
    feature_spread: Numbers | None
    feature_shift: Numbers | None
    clusters: int | Iterable[int | str] | None
    correlation: Scalar | None
    traits: TraitsSpec | None
    privacy: Numbers | None
    offsets: Numbers | None


def make_cell(
    sizes: object,
    scale: Scale,
    task: Task,
    *,
    population: object = None,
    prior: object = "normal",
    noise: object = "normal",
    prior_df: object = None,
    noise_df: object = None,
    noise_variance: object = "constant",
    sampler: str = "records",
    noise_spread: object = None,
    feature_spread: object = None,
    feature_shift: object = None,
    clusters: object = None,
    correlation: object = None,
    traits: object = None,
    privacy: object = None,
    offsets: object = None,
    **unknown: object,
) -> Cell:
    """A cell from a user's arguments, which are checked."""
    if unknown:
        key = next(iter(unknown))
        raise InputError(f"there is no argument {key}.{suggestion(key, make_cell.__kwdefaults__ or ())}")
    counts = check_sizes(sizes)
    players = len(counts)
    if (clusters is None) != (correlation is None):
        raise InputError("clusters and correlation go together: give both, as in clusters=2 correlation=0.8")
    rho = 0.0 if correlation is None else real("correlation", correlation, 0, 1)
    labels = None if clusters is None else _clusters(clusters, players)
    variance_name, noise_levels = resolve_noise_variance(noise_variance)
    cell = Cell(
        task,
        counts,
        scale,
        resolve_distribution("prior", prior, prior_df),
        resolve_distribution("noise", noise, noise_df),
        variance_name,
        choice("sampler", sampler, SAMPLERS),
        spread_factors("noise_spread", noise_spread, players),
        spread_factors("feature_spread", feature_spread, players),
        _shifts(feature_shift, players),
        labels if rho else None,
        rho,
        make_traits(players, traits, privacy, offsets),
        resolve_population(population),
        noise_levels,
    )
    return checked_cell(cell)


def checked_cell(cell: Cell) -> Cell:
    _check_limits(cell)
    cell.task.check(cell)
    if cell.population is not None:
        _check_population(cell, cell.population)
    variances = getattr(cell.task, "variances", None)
    if cell.is_noiseless and variances is not None and not any(variances):
        raise InputError("mu_e and task.variances are all 0, so nothing is drawn at random but the features")
    if cell.traits.has(OFFSETS) and cell.task.uses_mu_e:
        check_rounding(cell, float(max(map(abs, cell.traits.by_name[OFFSETS]))) ** 2)
    return cell


def _check_population(cell: Cell, population: Population) -> None:
    population.asks_for(cell.traits.by_name)
    also_given = {
        "prior": not cell.prior.is_normal,
        "clusters": cell.clusters is not None,
        OFFSETS: cell.traits.has(OFFSETS),
        "task.variances": getattr(cell.task, "variances", None) is not None,
        "task.theta_mean": set(getattr(cell.task, "theta_mean", [1])) != {1},
    }
    for key, is_given in also_given.items():
        if is_given:
            raise InputError(f"{key} does not apply: {population.who} gives every player's θ, whole")


def _check_limits(cell: Cell) -> None:
    players = len(cell.sizes)
    if players > MAX_SIMULATED_PLAYERS or players * cell.task.dim > MAX_COEFFICIENTS:
        raise InputError(
            f"sizes has {players:,} players; a simulation's limits are {MAX_SIMULATED_PLAYERS:,} players "
            f"and {MAX_COEFFICIENTS:,} for players × task.dim"
        )
    if cell.draws > MAX_DRAWS_A_REPLICATE:
        raise InputError(
            f"sizes needs {cell.draws:,} draws a replicate, and the limit is {MAX_DRAWS_A_REPLICATE:,}; "
            "sampler=exact costs the same at any size"
        )


def refuse_exact_sampler(cell: Cell) -> None:
    if cell.sampler == "exact":
        raise InputError(
            "sampler=exact needs the mean or regression task, normal noise and the same features at every "
            "site: no exact sampling distribution is known otherwise. Use sampler=records"
        )


def refuse_features(cell: Cell) -> None:
    if cell.features_differ:
        raise InputError(f"feature_spread and feature_shift need regression or logistic, not task={cell.task.name}")


def refuse_noise(cell: Cell) -> None:
    if not cell.noise.is_normal:
        raise InputError(f"noise={cell.noise.name} does not apply: task={cell.task.name} draws its own noise")


def check_rounding(cell: Cell, signal: float, condition: float = 1.0) -> None:
    """Refuse noise that rounding would hide.

    `signal` is the most that one coefficient adds to a record's variance, and `condition` the condition number of
    the features' correlations. Summing n records moves a fit's loss by about signal·condition·n·ε².
    """
    if cell.is_noiseless:
        _check_least_loss(cell, signal * condition)
        return
    noise = _least_noise(cell)
    least = max(1e-12, 1e-29 * condition * _summed(cell) * max(cell.sizes))
    if noise < least * signal * (1 - 1e-9):
        raise InputError(
            f"r is in effect {noise / signal:.3g}, the noise variance over what a coefficient adds to a record's "
            f"variance. Below {least:.3g}, the limit for this simulation, rounding would hide the noise"
        )


def check_drawn(cell: Cell, largest: float) -> None:
    """The same for the largest coefficient that a population drew. A heavy tail may go far past the usual limit."""
    assert cell.population is not None
    if cell.is_noiseless:
        _check_least_loss(cell, largest * largest)
    elif cell.task.uses_mu_e and _least_noise(cell) < 1e-26 * _summed(cell) * max(cell.sizes) * largest * largest:
        raise InputError(
            f"{cell.population.who} drew a coefficient of {largest:.3g}, beside which rounding would hide the noise"
        )


def _check_least_loss(cell: Cell, signal: float) -> None:
    if cell.least_loss < 1e-31 * _summed(cell) * signal:
        raise InputError(
            f"with mu_e=0, a loss under {cell.least_loss:.3g} counts as 0, but these coefficients and features could "
            "be rounded by more. Give a larger sigma2, or some noise"
        )


def _least_noise(cell: Cell) -> float:
    return float(cell.scale.mu_e) * min(cell.noise_factors or [1])


def _summed(cell: Cell) -> int:
    return 1 if cell.sampler == "exact" else max(cell.sizes)


def _one_each(key: str, values: object, players: int) -> list[object]:
    items = listed(key, values)
    if len(items) != players:
        raise InputError(f"{key} has {len(items)} values for {players} players")
    return items


def spread_factors(key: str, spread: object, players: int) -> tuple[float, ...] | None:
    """A factor for each player, or None if all are 1.

    They are as given, or a geometric run with mean 1 whose last is `spread` times its first.
    """
    if spread is None:
        return None
    if is_list(spread):
        factors = [real(key, x, 1e-6, 1e6) for x in _one_each(key, spread, players)]
    else:
        ratio = real(key, spread, 1e-6, 1e6)
        run = [ratio ** (i / max(players - 1, 1)) for i in range(players)]
        total = sum(run)
        factors = [float(f"{x * players / total:.12g}") for x in run]
    return None if set(factors) == {1} else tuple(factors)


def _shifts(shift: object, players: int) -> tuple[float, ...] | None:
    if shift is None:
        return None
    if is_list(shift):
        shifts = [real("feature_shift", x, -100, 100) for x in _one_each("feature_shift", shift, players)]
    else:
        shifts = (real("feature_shift", shift, -100, 100) * np.linspace(-1, 1, players)).tolist()
    return tuple(shifts) if any(shifts) else None


def _clusters(clusters: object, players: int) -> tuple[int, ...]:
    """Each player's cluster: from its label, or by cutting the players into so many equal runs."""
    if is_list(clusters):
        labels = _one_each("clusters", clusters, players)
        if any(isinstance(label, str) for label in labels):
            numbers = {label: k for k, label in enumerate(dict.fromkeys(map(str, labels)))}
            labels = [numbers[str(label)] for label in labels]
        return tuple(whole("clusters", x, 0, players) for x in labels)
    count = whole("clusters", clusters, 1, players)
    return tuple(i * count // players for i in range(players))
