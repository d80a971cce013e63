"""A run's table as a sweep. That rests on the table alone, so a run of any release can be drawn in any way.

A study that sweeps says what its keys are with a function `sweep_of(table)` in its `figures.py`.
"""

import importlib
import importlib.util
from collections.abc import Collection, Sequence

import pandas as pd

from sim.report.findings import Findings
from sim.report.sweep import Sweep
from sim.report.sweep_figure import sweep_figure
from sim.studies.shared.catalogue import STUDIES, VOCABULARY
from sim.support.checks import InputError

CUSTOM = "custom"
_SCALES = ("r", "sigma2", "mu_e")
_KINDS = ("task", "profile", "method")
# Columns that often just follow from a swept key, as the sizes do from profile.players.
_FOLLOWING = ("dim", "learner", "prior", "noise", "sizes", "players", "partition", "departures", "method_settings")
_MOVE_THE_DRAWS = (
    "seed", "task", "dim", "sigma2", "_noise_drawn", "sizes", "sampler", "prior", "noise", "noise_variance",
    "noise_spread", "feature_spread", "feature_shift", "correlation",
)  # fmt: skip


def sweep_of_run(study: str, table: pd.DataFrame) -> Sweep:
    if table.empty:
        raise InputError("this run's table is empty, so it has no column to draw")
    module = f"sim.studies.{study}.figures"
    figures = importlib.import_module(module) if study in STUDIES and importlib.util.find_spec(module) else None
    sweep: Sweep = getattr(figures, "sweep_of", _plain_sweep)(table)
    return sweep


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


def _plain_sweep(table: pd.DataFrame) -> Sweep:
    table = _with_floats(table)
    known = [name for name in table if name in VOCABULARY.identifying or name in ("players", "goal", "seed", "kinds")]
    keys = sorted(dict.fromkeys([table.columns[0], *known]), key=lambda name: name in ("r", "n"))
    numbers = [name for name in table.select_dtypes("number") if name not in keys]
    usual = [name for name in ("measured", "price_of_anarchy") if name in numbers]
    return Sweep(table, keys, VOCABULARY, [*usual, *numbers, *table][0], series=["method"] * ("method" in keys))


def _with_floats(table: pd.DataFrame) -> pd.DataFrame:
    """Columns of numbers with gaps, which may be of objects or of a masked type, become floats."""
    loose = [name for name, kind in table.dtypes.items() if str(kind) in ("object", "Int64")]
    numbers = ("empty", "integer", "floating", "mixed-integer-float")
    return table.astype({name: float for name in loose if pd.api.types.infer_dtype(table[name]) in numbers})
