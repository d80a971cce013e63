"""A user's table as a cohort: by its sites, or dealt out to made-up clients."""

import dataclasses
import hashlib
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.montecarlo.sampling.streams import stream
from sim.sites.data.cautions import (
    cautions_of,
    is_copy_of_outcome,
    quoted,
)
from sim.sites.data.layout import Layout
from sim.sites.data.levels import as_levels, check_no_code_for_unknown, events_of
from sim.sites.data.rows import Needs, head_counts, usable_rows, without_small_sites
from sim.sites.data.source import DataSource, read_source
from sim.sites.data.table import Column, SiteTable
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
    least = max(layout.min_size, LEAST_PEOPLE)
    needs = Needs([outcome], all_columns=not layout.features)
    source = read_source(data, layout, all_columns=needs.all_columns, needs_sites=not clients)
    table, small = without_small_sites(source, dataclasses.replace(layout, min_size=1 if clients else least), needs)
    y, classes = _outcome(layout, table.columns[outcome], table.sites, classify)
    dealt = _large_clients(table, _dealt(y, classes, table.patients, clients, seed), y, least) if clients else None
    rows = usable_rows(table, needs, small, dealt)
    if len(rows.names) > MAX_SITES:
        raise InputError(f"the data has {len(rows.names):,} sites, and the limit is {MAX_SITES}")
    # The table's rows that take part, site by site.
    chosen = np.flatnonzero(rows.usable)[np.argsort(rows.site, kind="stable")]
    if len(np.unique(y[chosen])) < 2:
        raise InputError(
            f"the outcome {shown(outcome)} has only one {'class' if classes else 'value'}, so there is nothing to learn"
        )

    unfit = {} if layout.features else _unfit_columns(table, chosen, y[chosen], classes is not None)
    warnings = [
        f"{shown(name)} looks like {what}, so it was left out. To use it, list it in features=[…]."
        for name, what in unfit.items()
    ]
    features = [name for name in table.columns if name != outcome and name not in unfit]
    if not features:
        fault = "the data has no column to learn from but the outcome. study=advise compares plain means"
        raise InputError(". Note: ".join([fault, *warnings]))
    x, levels = _features(table, features, chosen)

    cautions = cautions_of(table, rows, y[rows.usable], classes is not None)
    warnings += cautions.warnings
    if clients and (unused := _client_count(clients) - len(rows.names)):
        warnings.append(f"{unused:,} of the clients were dealt under {least} people, and take no part.")
    if gaps := [name for name, column in zip(features, x.T, strict=True) if np.isnan(column).any()]:
        warnings.append(
            f"some values of {quoted(gaps)} are missing. Unless the learner has a Pipeline, "
            "a number is filled in with its training mean."
        )
    return Cohort(
        names=rows.names,
        edges=np.append(0, np.bincount(rows.site).cumsum()),
        x=x,
        y=y[chosen],
        features=features,
        levels=levels,
        classes=classes,
        left_out=rows.left_out,
        outcome=outcome,
        patients=None if table.patients is None else _hashes(table.patients[chosen]),
        small=small,
        cautions=cautions._replace(warnings=warnings),
    )


def _unfit_columns(table: SiteTable, rows: Ints, y: Floats, is_class: bool) -> dict[str, str]:
    """Those that are no features unless the user lists them, and what each looks like."""
    unfit = {name: kind.value for name, kind in table.no_features.items()}
    for name, column in table.columns.items():
        if name != table.layout.main and is_copy_of_outcome(column[rows], y, is_class):
            unfit[name] = "a copy of the outcome"
    return unfit


def _large_clients(table: SiteTable, dealt: Objects, y: Floats, least: int) -> Objects:
    """The rows of a client with too few people have no site."""
    is_known = ~np.isnan(y) if table.patients is None else ~np.isnan(y) & (table.patients != "")
    counts = head_counts(table, dealt, is_known)
    return np.where(pd.Series(dealt).isin(counts.index[counts >= least]), dealt, "")


def _hashes(patients: Objects) -> NDArray[np.uint64]:
    places, names = pd.factorize(patients)
    digests = b"".join(hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest() for name in names)
    return np.asarray(np.frombuffer(digests, "<u8")[places])


def _outcome(layout: Layout, column: Column, sites: Objects, classify: bool | None) -> tuple[Floats, list[str] | None]:
    """The outcome as numbers, and any classes' names. Two values are classes by default."""
    name, positive = layout.main, layout.positive
    if isinstance(column, np.ndarray):
        values = np.unique(column[~np.isnan(column)])
        check_no_code_for_unknown(name, values)
        if classify and ((values % 1).any() or len(values) > MAX_LEVELS) and len(values) > 2:
            raise InputError(
                f"the outcome {shown(name)} has {len(values):,} different numbers, "
                "so it needs a regressor and a metric for one, not a classifier's"
            )
        if classify is False or (classify is None and len(values) > 2):
            return column, None
        column = as_levels(column)
    elif classify is False:
        raise InputError(
            f"the outcome {shown(name)} is a class, so it needs a classifier and a metric for one, not a regressor's"
        )
    levels = list(column.categories)
    codes = np.where(column.codes < 0, np.nan, column.codes)
    if len(levels) > MAX_LEVELS and not positive:
        raise InputError(f"the outcome {shown(name)} has {len(levels):,} classes, and the limit is {MAX_LEVELS}")
    if not positive and len(levels) != 2:
        return codes, levels
    events = events_of(name, column, positive, sites)
    event = " or ".join(events)
    others = [level for level in levels if level not in events]
    other = others[0] if len(others) == 1 else f"not {event}"
    return np.where(np.isnan(codes), np.nan, column.isin(events)), [other, event]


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
