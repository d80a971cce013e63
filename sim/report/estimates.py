"""Means over a key, and log-log slopes, with their uncertainty.

Both are sums Σ c·y over rows. Rows with draws of their own are independent, so their variances add. Rows that share
draws have a correlation that the table does not give, so theirs is taken at its worst: their standard errors add.
"""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.report.sweep import Sweep
from sim.report.words import counted
from sim.support.checks import InputError
from sim.support.lists import names
from sim.support.numeric import Floats, Ints

_COVERAGE = 0.95


class Means(NamedTuple):
    """`said` tells what they are, and `left_out` why any is empty."""

    sweep: Sweep
    said: str
    left_out: str


def averaged(whole: Sweep, over: Sequence[str], y: str, named: Container[str] = ()) -> Means:
    """The mean of `y` over some keys, in the rows to which it applies. `named` is as in `Sweep.having`.

    A mean is empty unless each of their values has a `y`: those that have one, as decided games do, are no fair sample.

    Their values are taken as a random sample, so the interval is Student's, from the spread between them. That
    includes the simulation's noise unless they share draws, so the standard error is never less than the noise's.
    """
    from scipy.special import stdtrit

    sweep = whole.having(y, named)
    if not sweep.is_numeric(y):
        raise InputError(f"{y} holds names, so it cannot be averaged. Leave out average, or draw a column of numbers")
    kept = sweep.besides(over, sweep.swept)
    own = sweep.vocabulary.companions(y, sweep.table)
    table = sweep.table
    groups = pd.Series(sweep.groups(kept), table.index)
    values = table[y].groupby(groups)
    count = values.size()
    is_complete = _has_every_value(whole, over, table[y]).groupby(groups).all()
    se = values.std() / np.sqrt(count)
    if own.se:
        shared = table[own.se].groupby([groups, _draws(sweep)]).sum()
        se = np.fmax(se, np.sqrt((shared**2).groupby(level=0).sum()) / count)
    reach = se * stdtrit(np.where(count > 1, count - 1, np.inf), (1 + _COVERAGE) / 2)
    mean = values.mean()
    columns = {y: mean, own.se or f"{y}_se": se, f"{y}_low": mean - reach, f"{y}_high": mean + reach}
    columns = {name: column.where(is_complete) for name, column in columns.items()}
    for name in own.theorems:
        theory = table[name].groupby(groups)
        columns[name] = theory.mean().where(theory.count() == count)
    if sweep.piece:
        columns[sweep.piece] = table[sweep.piece].groupby(groups).mean()
    fixed = [key for key in sweep.keys if key != y and not sweep.varies(key, kept)]
    means = table.loc[~groups.duplicated(), fixed].reset_index(drop=True).assign(**columns)
    measure = sweep.measure(y)
    measures = {**sweep.measures, y: measure._replace(label=f"{measure.label}, averaged over {names(over)}")}
    least = count[is_complete].min()
    most = count[is_complete].max()
    how_many = f"{most:,}" if least == most else f"{least:,} to {most:,}"
    sentence = (
        f"Each value is a mean over {how_many} values of "
        f"{names(over)}, and its {_COVERAGE:.0%} interval includes the variation between them."
    )
    left_out = ""
    if not is_complete.all():
        left_out = (
            f"A mean is left empty unless every value of {names(over)} has a {y}, as the rest are no fair sample. "
            f"That empties {(~is_complete).sum():,} of {counted(len(count), 'mean')}."
        )
    # The means are over the same values of the key, so none is independent of another.
    return Means(replace(sweep.with_table(means), measures=measures, draws=()), sentence, left_out)


def _has_every_value(whole: Sweep, over: Sequence[str], values: pd.Series) -> pd.Series:
    """For each of `values`, which some of the rows have, whether its setting has one at each value of `over`."""
    setting = [key for key in whole.besides(over, whole.swept) if key not in whole.repeated_over]
    settings = whole.groups(setting)
    is_filled = values.reindex(whole.table.index).notna()
    has_value = is_filled.groupby([settings, whole.groups(over)]).transform("any")
    return (is_filled & has_value.groupby(settings).transform("all")).loc[values.index]


class PowerLaw(NamedTuple):
    """y = constant·x^slope, by least squares on the logarithms. With `shared_draws`, `slope_se` is an upper bound."""

    slope: float = np.nan
    slope_se: float = np.nan
    slope_theory: float = np.nan
    constant: float = np.nan
    points: int = 0
    left_out: int = 0
    shared_draws: bool = False


def power_laws(sweep: Sweep, x: str, y: str, curves: Ints) -> list[PowerLaw]:
    """One for each curve, in the order of their numbers."""
    for column in (x, y):
        if not sweep.is_numeric(column):
            raise InputError(f"a slope needs numbers, and {column} holds names. This run varies {names(sweep.swept)}")
    own = sweep.vocabulary.companions(y, sweep.table)
    table = sweep.table
    nothing = pd.Series(np.nan, table.index)
    theory = table.get(own.theory, nothing).fillna(table.get(own.rate, nothing))
    columns = {"x": table[x], "y": table[y], "se": table.get(own.se, nothing), "theory": theory}
    points = pd.DataFrame(columns).assign(draws=_draws(sweep)).to_numpy(dtype=float)
    return [_power_law(points[rows]) for rows in table.groupby(curves).indices.values()]


def slopes(sweep: Sweep, x: str, y: str | None, over: Sequence[str] = ()) -> pd.DataFrame:
    """The table of `Run.slope`."""
    x, y = sweep.column("x", x), sweep.column("y", y or sweep.y)
    over = [sweep.column("average", key) for key in over]
    sweep = averaged(sweep, over, y).sweep if over else sweep.having(y)
    if x not in sweep.table:
        raise InputError(f"{x} changes with {names(over)}, so a mean over that has no {x}. Average over another key")
    if sweep.table[x].nunique() < 2:
        raise InputError(f"a slope needs two values of {x} or more. Sweep it, or write one of {names(sweep.swept)}")
    keys = sweep.besides([], sweep.swept, sweep.stood_for(x, sweep.swept))
    curves = sweep.groups(keys)
    whose = [key for key in dict.fromkeys([*sweep.series[:1], *keys]) if not sweep.varies(key, keys)]
    firsts = sweep.table[whose].iloc[np.unique(curves, return_index=True)[1]].reset_index(drop=True)
    return pd.concat([firsts, pd.DataFrame(power_laws(sweep, x, y, curves))], axis="columns")


def _power_law(points: Floats) -> PowerLaw:
    """Each point is x, y, y's standard error, its theory, and the number of its draws."""
    is_used = ((points[:, :2] > 0) & np.isfinite(points[:, :2])).all(axis=1)
    x, y, se, theory, draws = points[is_used].T
    law = PowerLaw(points=len(x), left_out=len(points) - len(x))
    if len(set(x)) < 2:
        return law
    centred = np.log(x) - np.log(x).mean()
    weights = centred / (centred @ centred)
    slope = weights @ np.log(y)
    # The standard error of log y is se/y.
    errors = np.bincount(pd.factorize(draws)[0], abs(weights) * se / y)
    return law._replace(
        slope=slope,
        slope_se=float(np.linalg.norm(errors)),
        slope_theory=weights @ np.log(np.where(theory > 0, theory, np.nan)),
        constant=np.exp(np.log(y).mean() - slope * np.log(x).mean()),
        shared_draws=bool(np.isfinite(se).any() and len(errors) < len(x)),
    )


def _draws(sweep: Sweep) -> pd.Series:
    return pd.Series(sweep.groups(name for name in sweep.draws if name in sweep.table), sweep.table.index)
