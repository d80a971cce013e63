"""The records to evaluate on: each site's features and outcomes, as read or as dealt out to clients."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sim.montecarlo.sampling.streams import stream
from sim.sites.advice.cautions import of_rows, piles, some
from sim.sites.data.layout import Layout
from sim.sites.data.records import usable_rows
from sim.sites.data.table import Table, event_of, read_table
from sim.support.checks import InputError, real, shown, whole
from sim.support.numeric import Floats, Ints

LEAST_ROWS, MAX_SITES, MAX_LEVELS = 5, 500, 100


@dataclass(frozen=True)
class Cohort:
    """Site k has the rows `edges[k]` to `edges[k + 1]`. In `x`, a category is its level's number, and NaN is missing.

    `levels` names the levels of each feature that is a category. With `classes`, y is the class's number, and of two
    classes the second is the event.
    """

    names: list[str]
    edges: Ints
    x: Floats
    y: Floats
    features: list[str]
    levels: dict[str, list[str]]
    classes: list[str] | None
    left_out: dict[str, int]
    warnings: list[str]

    @property
    def n(self) -> Ints:
        return np.diff(self.edges)

    @cached_property
    def content(self) -> str:
        found = hashlib.sha256(repr((self.edges.tolist(), self.features, self.levels, self.classes)).encode())
        found.update(np.ascontiguousarray(self.x).data)
        found.update(self.y.data)
        return found.hexdigest()

    def frame(self, rows: Ints) -> pd.DataFrame:
        """These rows' features under their own names, with categories as they were written."""
        columns: dict[str, Any] = dict(zip(self.features, self.x[rows].T, strict=True))
        for name, levels in self.levels.items():
            codes = np.nan_to_num(columns[name], nan=-1).astype(int)
            columns[name] = pd.Series(np.array([*levels, np.nan], dtype=object)[codes], dtype=object)
        return pd.DataFrame(columns)


def make_cohort(data: Any, layout: Layout, clients: dict[str, Any], seed: int, classify: bool | None) -> Cohort:
    """`classify` is what the learner or the metric asks for, if anything."""
    assert layout.outcome is not None
    if clients and layout.site is not None:
        raise InputError(
            "clients deals the rows out to made-up sites, so it takes the place of site; give one or the other"
        )
    table = read_table(data, layout, all_columns=not layout.features, needs_sites=not clients)
    features = [name for name in table.columns if name != layout.outcome]
    if not features:
        raise InputError("the data has no column to learn from but the outcome. study=advise compares plain means")
    y, classes = _outcome(layout.outcome, table.columns[layout.outcome], layout.positive, classify)
    rows = usable_rows(table, [layout.outcome], _dealt(y, classes, clients, seed) if clients else None)
    counts, names = np.bincount(rows.site), np.array(rows.names, dtype=object)
    kept = counts >= LEAST_ROWS
    if not 2 <= kept.sum() <= MAX_SITES:
        raise InputError(
            f"{kept.sum():,} sites have the {LEAST_ROWS} rows that a split needs, and it takes from 2 to {MAX_SITES}"
        )
    chosen = np.flatnonzero(rows.usable)[kept[rows.site]][np.argsort(rows.site[kept[rows.site]], kind="stable")]
    if len(np.unique(y[chosen])) < 2:
        raise InputError(
            f"the outcome {shown(layout.outcome)} has only one {'class' if classes else 'value'}, "
            "so there is nothing to learn"
        )
    x, levels = _features(table, features, chosen)
    numbers = {name: column[chosen] for name, column in table.columns.items() if isinstance(column, np.ndarray)}
    warnings = [*piles(numbers, layout.outcome), *of_rows(rows, layout.site)]
    if clients and (empty := whole("clients.count", clients.get("count", 8), 2, MAX_SITES) - len(names)):
        warnings.append(f"{empty:,} of the clients were dealt no row.")
    if not kept.all():
        warnings.append(
            f"a site needs {LEAST_ROWS} rows to be split, so these take no part: {some(list(names[~kept]))}."
        )
    left_out = rows.left_out | ({} if kept.all() else {"the site is too small to split": int(counts[~kept].sum())})
    cohort = Cohort(
        list(names[kept]),
        np.append(0, counts[kept].cumsum()),
        x,
        y[chosen],
        features,
        levels,
        classes,
        left_out,
        warnings,
    )
    warnings += _absences(cohort, layout.outcome)
    return cohort


def _outcome(name: str, column: Any, positive: str | None, classify: bool | None) -> tuple[Floats, list[str] | None]:
    if isinstance(column, np.ndarray):
        values = np.unique(column[~np.isnan(column)])
        if classify and ((values % 1).any() or len(values) > MAX_LEVELS) and len(values) > 2:
            raise InputError(
                f"the outcome {shown(name)} has {len(values):,} different numbers, "
                "so it needs a regressor and a metric for one, not a classifier's"
            )
        if not (len(values) <= 2 if classify is None else classify):
            return column, None
        column = pd.Categorical(column).rename_categories(lambda value: f"{value:.15g}")
    elif classify is False:
        raise InputError(
            f"the outcome {shown(name)} is a class, so it needs a classifier and a metric for one, not a regressor's"
        )
    levels, codes = list(column.categories), np.where(column.codes < 0, np.nan, column.codes)
    if len(levels) > MAX_LEVELS and positive is None:
        raise InputError(f"the outcome {shown(name)} has {len(levels):,} classes, and the limit is {MAX_LEVELS}")
    if positive is None and len(levels) != 2:
        return codes, levels
    event = event_of(name, levels, positive)
    other = next(level for level in levels if level != event) if len(levels) == 2 else f"not {event}"
    return np.where(np.isnan(codes), np.nan, codes == levels.index(event)), [other, event]


def _features(table: Table, features: list[str], rows: Ints) -> tuple[Floats, dict[str, list[str]]]:
    x, levels = np.empty((len(rows), len(features))), {}
    for k, name in enumerate(features):
        column = table.columns[name][rows]
        if not isinstance(column, np.ndarray):
            levels[name] = list((column := column.remove_unused_categories()).categories)
            if len(levels[name]) > MAX_LEVELS:
                raise InputError(
                    f"the category {shown(name)} has {len(levels[name]):,} values, and the limit is {MAX_LEVELS}. If "
                    "it names patients, leave it out by choosing features=[…]"
                )
            column = np.where(column.codes < 0, np.nan, column.codes)
        x[:, k] = column
    return x, levels


def _dealt(y: Floats, classes: list[str] | None, clients: dict[str, Any], seed: int) -> Any:
    """Each class is shared among the clients in proportions from a Dirichlet law. Numbers go by their tenths."""
    count = whole("clients.count", clients.get("count", 8), 2, MAX_SITES)
    concentration = real("clients.concentration", clients.get("concentration", 0.5), 1e-3, 1e6)
    known, rng, client = np.flatnonzero(~np.isnan(y)), stream(seed, 1, 0), np.zeros(len(y), dtype=int)
    labels = y[known] if classes else pd.Series(y[known]).rank(method="min").to_numpy() * 10 // (len(known) + 1)
    for label in np.unique(labels):
        rows, shares = rng.permutation(known[labels == label]), rng.dirichlet(np.full(count, concentration))
        client[rows] = np.searchsorted(shares.cumsum()[:-1] * len(rows), np.arange(len(rows)) + 0.5)
    return np.array([f"client {k + 1}" for k in range(count)], dtype=object)[client]


def _absences(cohort: Cohort, outcome: str) -> list[str]:
    found = []
    columns = (
        [(outcome, cohort.y, cohort.classes, "A model gives no chance to a class that it has not seen")]
        if cohort.classes
        else []
    )
    rule = "A model ignores a level that it has not seen"
    columns += [
        (name, cohort.x[:, cohort.features.index(name)], levels, rule) for name, levels in cohort.levels.items()
    ]
    for name, values, levels, rule in columns:
        parts = zip(cohort.names, np.split(values, cohort.edges[1:-1]), strict=True)
        if lacking := [site for site, part in parts if len(np.unique(part[~np.isnan(part)])) < len(levels)]:
            found.append(f"some value of {name} is absent at {some(lacking)}. {rule}.")
    if gaps := [name for name, column in zip(cohort.features, cohort.x.T, strict=True) if np.isnan(column).any()]:
        found.append(
            f"some values of {some(gaps)} are missing. Unless the learner is a Pipeline, "
            "a number is filled in with its training mean."
        )
    return found
