"""A user's table as a cohort: by its sites, or dealt out to made-up clients."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.montecarlo.sampling.streams import stream
from sim.sites.data.cautions import misread_rows, quoted, suspected_codes
from sim.sites.data.layout import Layout
from sim.sites.data.levels import check_events, events_of
from sim.sites.data.misleading import misleading_columns
from sim.sites.data.rows import UsableRows, usable_rows
from sim.sites.data.table import Column, DataSource, SiteTable, read_table
from sim.sites.heldout.cohort import Cohort
from sim.support.checks import InputError, real, shown, whole
from sim.support.numeric import Floats, Ints, Objects

LEAST_PEOPLE = 5
MAX_SITES = 500
MAX_LEVELS = 100


def make_cohort(
    data: DataSource, layout: Layout, clients: Mapping[str, object], seed: int, classify: bool | None
) -> Cohort:
    """`classify` is what the learner or the metric asks for, if anything. `clients` has the keys `clients.…`."""
    outcome = layout.main
    if clients and layout.site is not None:
        raise InputError(
            "clients deals the rows out to made-up sites, so it takes the place of site; give one or the other"
        )
    table = read_table(data, layout, all_columns=not layout.features, needs_sites=not clients)
    features = [name for name in table.columns if name != outcome]
    warnings = list(_left_out_columns(table))
    if not features:
        fault = "the data has no column to learn from but the outcome. study=advise compares plain means"
        raise InputError(". Note: ".join([fault, *warnings]))
    y, classes, doubts = _outcome(layout, table.columns[outcome], table.sites, classify)
    rows = usable_rows(table, [outcome], _dealt(y, classes, table.patients, clients, seed) if clients else None)

    people = "rows" if table.patients is None else "patients"
    is_large = _head_counts(table, rows) >= LEAST_PEOPLE
    if not 2 <= is_large.sum() <= MAX_SITES:
        raise InputError(
            f"{is_large.sum():,} sites have the {LEAST_PEOPLE} {people} that a split needs, "
            f"and it takes from 2 to {MAX_SITES}"
        )
    is_kept = is_large[rows.site]
    # The table's rows that take part, site by site.
    chosen = np.flatnonzero(rows.usable)[is_kept][np.argsort(rows.site[is_kept], kind="stable")]
    if len(np.unique(y[chosen])) < 2:
        raise InputError(
            f"the outcome {shown(outcome)} has only one {'class' if classes else 'value'}, so there is nothing to learn"
        )
    x, levels = _features(table, features, chosen)

    numbers = {name: column[chosen] for name, column in table.columns.items() if isinstance(column, np.ndarray)}
    warnings += [*suspected_codes(numbers, outcome), *misread_rows(rows, layout.site)]
    if clients and _client_count(clients) > len(rows.names):
        warnings.append(f"{_client_count(clients) - len(rows.names):,} of the clients were dealt no row.")
    names = np.array(rows.names, dtype=object)
    counts = np.bincount(rows.site)
    left_out = dict(rows.left_out)
    if not is_large.all():
        small = quoted(list(names[~is_large]))
        warnings.append(f"a site needs {LEAST_PEOPLE} {people} to be split, so these take no part: {small}.")
        left_out["the site is too small to split"] = int(counts[~is_large].sum())
    cohort = Cohort(
        names=list(names[is_large]),
        edges=np.append(0, counts[is_large].cumsum()),
        x=x,
        y=y[chosen],
        features=features,
        levels=levels,
        classes=classes,
        left_out=left_out,
        warnings=warnings,
        outcome=outcome,
        patients=None if table.patients is None else _hashes(table.patients[chosen]),
        misleading=[*misleading_columns(table, layout, chosen, y[chosen], classes is not None), *doubts],
    )
    return dataclasses.replace(cohort, warnings=[*warnings, *_absences(cohort, outcome)])


def _left_out_columns(table: SiteTable) -> Iterator[str]:
    for name, kind in table.no_features.items():
        if name not in table.columns:
            yield f"{shown(name)} looks like {kind.value}, so it was left out. To use it, list it in features=[…]."


def _head_counts(table: SiteTable, rows: UsableRows) -> Ints:
    if table.patients is None:
        return np.bincount(rows.site)
    return np.asarray(pd.Series(table.patients[rows.usable]).groupby(rows.site).nunique())


def _hashes(patients: Objects) -> NDArray[np.uint64]:
    places, names = pd.factorize(patients)
    digests = b"".join(hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest() for name in names)
    return np.asarray(np.frombuffer(digests, "<u8")[places])


def _outcome(
    layout: Layout, column: Column, sites: Objects, classify: bool | None
) -> tuple[Floats, list[str] | None, list[str]]:
    """The outcome as numbers, any classes' names, and doubts about the event. Two values are classes by default."""
    name, positive = layout.main, layout.positive
    if isinstance(column, np.ndarray):
        values = np.unique(column[~np.isnan(column)])
        if classify and ((values % 1).any() or len(values) > MAX_LEVELS) and len(values) > 2:
            raise InputError(
                f"the outcome {shown(name)} has {len(values):,} different numbers, "
                "so it needs a regressor and a metric for one, not a classifier's"
            )
        if classify is False or (classify is None and len(values) > 2):
            return column, None, []
        column = pd.Categorical(column).rename_categories(lambda value: f"{value:.15g}")
    elif classify is False:
        raise InputError(
            f"the outcome {shown(name)} is a class, so it needs a classifier and a metric for one, not a regressor's"
        )
    levels = list(column.categories)
    codes = np.where(column.codes < 0, np.nan, column.codes)
    if len(levels) > MAX_LEVELS and not positive:
        raise InputError(f"the outcome {shown(name)} has {len(levels):,} classes, and the limit is {MAX_LEVELS}")
    if not positive and len(levels) != 2:
        return codes, levels, []
    events = events_of(name, levels, positive)
    doubts = check_events(name, column, events, sites) if positive else []
    event = " or ".join(events)
    others = [level for level in levels if level not in events]
    other = others[0] if len(others) == 1 else f"not {event}"
    return np.where(np.isnan(codes), np.nan, column.isin(events)), [other, event], doubts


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
                    f"it names patients, give patient={name}; or leave it out by choosing features=[…]"
                )
            column = np.where(column.codes < 0, np.nan, column.codes)
        x[:, k] = column
    return x, levels


def _client_count(clients: Mapping[str, object]) -> int:
    return whole("clients.count", clients.get("count", 8), 2, MAX_SITES)


def _dealt(
    y: Floats, classes: list[str] | None, patients: Objects | None, clients: Mapping[str, object], seed: int
) -> Objects:
    """Each row's client. Each class is shared out in proportions from a Dirichlet law; numbers go by their tenths.

    A patient's rows all follow the first.
    """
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
    if patients is not None:
        client[known] = pd.Series(client[known]).groupby(patients[known]).transform("first")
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
            f"some values of {quoted(gaps)} are missing. Unless the learner has a Pipeline, "
            "a number is filled in with its training mean."
        )


def _sites_lacking(cohort: Cohort, column: Floats, levels: int) -> list[str]:
    by_site = zip(cohort.names, np.split(column, cohort.edges[1:-1]), strict=True)
    return [site for site, values in by_site if len(np.unique(values[~np.isnan(values)])) < levels]
