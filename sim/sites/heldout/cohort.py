"""The records to evaluate on: each site's features and outcomes, as read or as dealt out to clients."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sim.montecarlo.sampling.streams import stream
from sim.sites.data.cautions import misread_rows, quoted, suspected_codes
from sim.sites.data.layout import Layout
from sim.sites.data.records import usable_rows
from sim.sites.data.table import Column, DataSource, SiteTable, event_of, read_table
from sim.support.checks import InputError, real, shown, whole
from sim.support.numeric import Floats, Ints, Objects

LEAST_ROWS = 5
MAX_SITES = 500
MAX_LEVELS = 100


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

    @property
    def width(self) -> int:
        """The numbers in one row's prediction."""
        return len(self.classes) if self.classes else 1

    @cached_property
    def content(self) -> str:
        """A hash of the records."""
        hasher = hashlib.sha256(repr((self.edges.tolist(), self.features, self.levels, self.classes)).encode())
        hasher.update(np.ascontiguousarray(self.x).data)
        hasher.update(self.y.data)
        return hasher.hexdigest()

    def frame(self, rows: Ints) -> pd.DataFrame:
        """These rows' features under their own names, with categories as they were written."""
        columns: dict[str, Floats | pd.Series] = dict(zip(self.features, self.x[rows].T, strict=True))
        for name, levels in self.levels.items():
            codes = np.nan_to_num(columns[name], nan=-1).astype(int)
            columns[name] = pd.Series(np.array([*levels, np.nan], dtype=object)[codes], dtype=object)
        return pd.DataFrame(columns)


def make_cohort(
    data: DataSource, layout: Layout, clients: Mapping[str, object], seed: int, classify: bool | None
) -> Cohort:
    """`classify` is what the learner or the metric asks for, if anything. `clients` has the keys `clients.…`."""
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

    counts = np.bincount(rows.site)
    is_large = counts >= LEAST_ROWS
    if not 2 <= is_large.sum() <= MAX_SITES:
        raise InputError(
            f"{is_large.sum():,} sites have the {LEAST_ROWS} rows that a split needs, "
            f"and it takes from 2 to {MAX_SITES}"
        )
    is_kept = is_large[rows.site]
    # The table's rows that take part, site by site.
    chosen = np.flatnonzero(rows.usable)[is_kept][np.argsort(rows.site[is_kept], kind="stable")]
    if len(np.unique(y[chosen])) < 2:
        raise InputError(
            f"the outcome {shown(layout.outcome)} has only one {'class' if classes else 'value'}, "
            "so there is nothing to learn"
        )
    x, levels = _features(table, features, chosen)

    numbers = {name: column[chosen] for name, column in table.columns.items() if isinstance(column, np.ndarray)}
    warnings = [*suspected_codes(numbers, layout.outcome), *misread_rows(rows, layout.site)]
    if clients and _client_count(clients) > len(rows.names):
        warnings.append(f"{_client_count(clients) - len(rows.names):,} of the clients were dealt no row.")
    names = np.array(rows.names, dtype=object)
    left_out = dict(rows.left_out)
    if not is_large.all():
        small = quoted(list(names[~is_large]))
        warnings.append(f"a site needs {LEAST_ROWS} rows to be split, so these take no part: {small}.")
        left_out["the site is too small to split"] = int(counts[~is_large].sum())
    edges = np.append(0, counts[is_large].cumsum())
    cohort = Cohort(list(names[is_large]), edges, x, y[chosen], features, levels, classes, left_out, warnings)
    return dataclasses.replace(cohort, warnings=[*warnings, *_absences(cohort, layout.outcome)])


def _outcome(name: str, column: Column, positive: str | None, classify: bool | None) -> tuple[Floats, list[str] | None]:
    """The outcome as numbers, and the names of its classes if it has them. Two values are classes by default."""
    if isinstance(column, np.ndarray):
        values = np.unique(column[~np.isnan(column)])
        if classify and ((values % 1).any() or len(values) > MAX_LEVELS) and len(values) > 2:
            raise InputError(
                f"the outcome {shown(name)} has {len(values):,} different numbers, "
                "so it needs a regressor and a metric for one, not a classifier's"
            )
        if classify is False or (classify is None and len(values) > 2):
            return column, None
        column = pd.Categorical(column).rename_categories(lambda value: f"{value:.15g}")
    elif classify is False:
        raise InputError(
            f"the outcome {shown(name)} is a class, so it needs a classifier and a metric for one, not a regressor's"
        )
    levels = list(column.categories)
    codes = np.where(column.codes < 0, np.nan, column.codes)
    if len(levels) > MAX_LEVELS and positive is None:
        raise InputError(f"the outcome {shown(name)} has {len(levels):,} classes, and the limit is {MAX_LEVELS}")
    if positive is None and len(levels) != 2:
        return codes, levels
    event = event_of(name, levels, positive)
    other = next(level for level in levels if level != event) if len(levels) == 2 else f"not {event}"
    return np.where(np.isnan(codes), np.nan, codes == levels.index(event)), [other, event]


def _features(table: SiteTable, features: list[str], rows: Ints) -> tuple[Floats, dict[str, list[str]]]:
    x = np.empty((len(rows), len(features)))
    levels = {}
    for k, name in enumerate(features):
        column = table.columns[name][rows]
        if not isinstance(column, np.ndarray):
            column = column.remove_unused_categories()
            levels[name] = list(column.categories)
            if len(levels[name]) > MAX_LEVELS:
                raise InputError(
                    f"the category {shown(name)} has {len(levels[name]):,} values, and the limit is {MAX_LEVELS}. If "
                    "it names patients, leave it out by choosing features=[…]"
                )
            column = np.where(column.codes < 0, np.nan, column.codes)
        x[:, k] = column
    return x, levels


def _client_count(clients: Mapping[str, object]) -> int:
    return whole("clients.count", clients.get("count", 8), 2, MAX_SITES)


def _dealt(y: Floats, classes: list[str] | None, clients: Mapping[str, object], seed: int) -> Objects:
    """Each row's client. Each class is shared out in proportions from a Dirichlet law; numbers go by their tenths."""
    count = _client_count(clients)
    concentration = real("clients.concentration", clients.get("concentration", 0.5), 1e-3, 1e6)
    rng = stream(seed, 1, 0)
    known = np.flatnonzero(~np.isnan(y))
    labels = y[known] if classes else pd.Series(y[known]).rank(method="min").to_numpy() * 10 // (len(known) + 1)
    client = np.zeros(len(y), dtype=int)
    for label in np.unique(labels):
        rows = rng.permutation(known[labels == label])
        shares = rng.dirichlet(np.full(count, concentration))
        client[rows] = np.searchsorted(shares.cumsum()[:-1] * len(rows), np.arange(len(rows)) + 0.5)
    return np.array([f"client {k + 1}" for k in range(count)], dtype=object)[client]


def _absences(cohort: Cohort, outcome: str) -> Iterator[str]:
    """Warnings of classes, levels and values that some site lacks."""
    if cohort.classes and (sites := _sites_lacking(cohort, cohort.y, len(cohort.classes))):
        yield (
            f"some value of {outcome} is absent at {quoted(sites)}. "
            "A model gives no chance to a class that it has not seen."
        )
    for name, levels in cohort.levels.items():
        if sites := _sites_lacking(cohort, cohort.x[:, cohort.features.index(name)], len(levels)):
            yield f"some value of {name} is absent at {quoted(sites)}. A model ignores a level that it has not seen."
    if gaps := [name for name, column in zip(cohort.features, cohort.x.T, strict=True) if np.isnan(column).any()]:
        yield (
            f"some values of {quoted(gaps)} are missing. Unless the learner is a Pipeline, "
            "a number is filled in with its training mean."
        )


def _sites_lacking(cohort: Cohort, column: Floats, levels: int) -> list[str]:
    by_site = zip(cohort.names, np.split(column, cohort.edges[1:-1]), strict=True)
    return [site for site, values in by_site if len(np.unique(values[~np.isnan(values)])) < levels]
