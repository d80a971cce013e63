"""A run's table as a sweep. That rests on the table alone, so a run of any release can be drawn in any way.

A study that sweeps says what its keys are with a function `sweep_of(table)` in its `sweep.py` or `figures.py`.
"""

import importlib
import importlib.util
from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from sim.report.findings import Findings, Item
from sim.report.style import Plot
from sim.report.sweep import Sweep
from sim.report.sweep_figure import figure_if_any, sweep_figure
from sim.studies.shared.catalogue import STUDIES, VOCABULARY
from sim.support.checks import InputError

CUSTOM = "custom"
_SCALES = ("r", "sigma2", "mu_e")
_KINDS = ("task", "profile", "method")
# Columns that often just follow from a swept key, as the sizes do from profile.players.
_FOLLOWING = ("dim", "learner", "prior", "noise", "sizes", "players", "partition", "departures", "method_settings")
_OF_A_SEARCH = ("players", "goal", "stability", "cost", "seed", "kinds")
_MOVE_THE_DRAWS = (
    "seed", "task", "dim", "sigma2", "_noise_drawn", "sizes", "sampler", "prior", "noise", "noise_variance",
    "noise_spread", "feature_spread", "feature_shift", "correlation",
)  # fmt: skip


def sweep_of_run(study: str, table: pd.DataFrame) -> Sweep:
    if table.empty:
        raise InputError("this run's table is empty, so it has no column to draw")
    for module in (f"sim.studies.{study}.sweep", f"sim.studies.{study}.figures"):
        if study in STUDIES and importlib.util.find_spec(module):
            sweep: Sweep = getattr(importlib.import_module(module), "sweep_of", _plain_sweep)(table)
            return sweep
    return _plain_sweep(table)


def add_custom_figure(study: str, findings: Findings) -> None:
    """Put first the figure that `figure.x` and its kin ask for, in place of any earlier one."""
    items = [item for item in findings.items if item.name != CUSTOM]
    if findings.style.custom.is_given:
        items.insert(0, sweep_figure(sweep_of_run(study, findings.table), findings.style.custom, CUSTOM))
        items[0].leads = True
    findings.items = items


def model_sweep(table: pd.DataFrame, settings: Sequence[str], y: str, given: Collection[str] = ()) -> Sweep:
    """The sweep of a table with these columns of settings. Of r, σ² and μ_e, those that were `given` come first."""
    scales = sorted(
        (key for key in _SCALES if key in settings), key=lambda key: (key not in given, table[key].nunique())
    )
    own = [key for key in settings if key not in (*_KINDS, *_SCALES, *_FOLLOWING)]
    keys = [key for key in (*_KINDS, *own, *scales, *_FOLLOWING) if key in settings]
    table = _with_floats(table)
    if "mu_e" in table and "task" in table:
        # Logistic labels carry their own noise, so μ_e does not change their draws.
        table = table.assign(_noise_drawn=table["mu_e"].where(table["task"] != "logistic"))
    return Sweep(
        table,
        keys,
        VOCABULARY,
        y,
        series=("method", "method_settings"),
        unlike=("task", "cost"),
        stated=("task", "profile", "sizes", "r", "method"),
        draws=_MOVE_THE_DRAWS,
    )


def games_sweep(table: pd.DataFrame, first_answer: str, given: Collection[str] = ()) -> Sweep:
    """A table with a row for each game, whose settings come before the column `first_answer`."""
    settings = list(table.columns[: table.columns.get_loc(first_answer)])
    called = table["method"].str.partition(" ")
    if any(key.partition(".")[0] in set(called[0]) for key in settings if "." in key):
        # A method's settings have columns of their own, and need not stand in its name too.
        table = table.assign(method=called[0], method_settings=called[2])
        settings.append("method_settings")
    sweep = model_sweep(table.assign(game=range(len(table))), settings, "price_of_anarchy", given)
    return replace(sweep, keys=[*sweep.keys, "game"], inner=["game"], measured_if=("errors", "measured"))


def price_heat_map(sweep: Sweep) -> list[Item]:
    """The price of anarchy over the first two numbers that were swept."""
    if not sweep.plane:
        return []
    x, y = sweep.plane
    plot = Plot(x, y, value="price_of_anarchy", average=sweep.seeds())
    return figure_if_any(sweep, plot, "price_heat_map", f"The price of anarchy over {x} and {y}")


def _plain_sweep(table: pd.DataFrame) -> Sweep:
    table = _with_floats(table)
    known = [name for name in table if name in VOCABULARY.identifying or name in _OF_A_SEARCH]
    keys = sorted(dict.fromkeys([table.columns[0], *known]), key=lambda name: name in ("r", "n"))
    numbers = [name for name in table.select_dtypes("number") if name not in keys]
    usual = [name for name in ("measured", "price_of_anarchy") if name in numbers]
    return Sweep(table, keys, VOCABULARY, [*usual, *numbers, *table][0], series=["method"] * ("method" in keys))


def _with_floats(table: pd.DataFrame) -> pd.DataFrame:
    """Columns of numbers with gaps, which may be of objects or of a masked type, become floats."""
    loose = [name for name, kind in table.dtypes.items() if str(kind) in ("object", "Int64")]
    numbers = ("empty", "integer", "floating", "mixed-integer-float")
    return table.astype({name: float for name in loose if pd.api.types.infer_dtype(table[name]) in numbers})
