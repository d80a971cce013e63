"""Signs that a table has several rows for one patient, though no column was named as `patient`."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sim.sites.data.kinds import NoFeature, filled_texts, kind_of, names_a_person, names_an_id
from sim.support.checks import InputError, shown
from sim.support.numeric import Ints, Objects

_MOST_COLUMNS = 60
_MOST_PAIRED = 8
# Rows that agree are taken for one person's only if there are so many such groups, and none is larger than this.
_LEAST_GROUPS = 8
_LARGEST_GROUP = 50
_LEAST_SHARE = 0.05
_NEARLY_ALL = 0.98
# Where there are no sites, runs of so many rows stand in for two, by turns.
_STRETCH = 20
# How many times more pairs of rows must agree than chance explains.
_EXCESS = 3


def check_no_repeats(sample: pd.DataFrame, sites: Objects) -> None:
    """The sample holds neither the site nor the outcome."""
    if sign := _sign_of_repeats(sample, sites):
        raise InputError(
            f"there seem to be several rows for one patient: {sign}. Taken as different people, they could reverse the "
            "answer. Name the column that says whose a row is, with patient=COLUMN; or give patient=none if every row "
            "is another person's"
        )


def _sign_of_repeats(sample: pd.DataFrame, sites: Objects) -> str | None:
    site = pd.factorize(sites)[0]
    for name in filter(names_a_person, sample):
        texts = filled_texts(sample[name])
        if texts.nunique() > 2 and _groups(site, [_codes(texts, len(site))]).max(initial=0) > 1:
            return f"values of {shown(name)} repeat within a site"
    columns = {name: filled_texts(sample[name]) for name in sample.columns[:_MOST_COLUMNS]}
    codes = {name: _codes(texts, len(site)) for name, texts in columns.items()}
    for name, texts in columns.items():
        is_telling = _repeats_at_one_site(site, [codes[name]]) and _may_name_people(name, texts, site)
        if is_telling and kind_of(name, sample[name], sites) is not NoFeature.DATE:
            return f"each value of {shown(name)} keeps to a few rows of one site"
    for names in _combinations(codes):
        together = [codes[name] for name in names]
        if _repeats_at_one_site(site, together) and _repeats_beyond_chance(site, together):
            listing = " and ".join(map(shown, names)) if len(names) == 2 else "the same features"
            return f"groups of rows share {listing} far more often than chance explains"
    return None


def _codes(texts: pd.Series, rows: int) -> Ints:
    """A number for each value, and -1 where there is none."""
    codes = np.full(rows, -1)
    codes[texts.index] = pd.factorize(texts)[0]
    return codes


def _may_name_people(name: str, texts: pd.Series, site: Ints) -> bool:
    """Whether its repeats could tell on their own. A code's can; a number's only if near misses are far fewer."""
    cells = pd.DataFrame({"site": site[texts.index], "value": texts.to_numpy()})
    if len(cells.drop_duplicates()) < max(2 * _LEAST_GROUPS, len(cells) / 12):
        return False
    cells["value"] = pd.to_numeric(cells["value"], errors="coerce")
    if names_an_id(name) or cells["value"].isna().mean() > 0.5:
        return True
    counts = cells.groupby(["site", "value"]).size().reset_index(name="rows")
    gaps = counts.groupby("site")["value"].diff()
    is_next = gaps < 1.5 * gaps.groupby(counts["site"]).transform("min")
    near_misses = (counts["rows"] * counts["rows"].shift())[is_next].sum()
    rows = counts["rows"].to_numpy()
    # Of a smooth law, half as many pairs agree as are one step apart.
    return bool(rows[rows > 1].sum() > len(cells) / 2 and _pairs(rows) > _EXCESS * near_misses / 2)


def _combinations(codes: dict[str, Ints]) -> Iterator[Sequence[str]]:
    """Pairs of the columns with the most values, since only some stay the same from visit to visit; and all."""
    repeating = [name for name, column in codes.items() if 0 < column.max() < 0.95 * (column >= 0).sum() - 1]
    richest = sorted(repeating, key=lambda name: -codes[name].max())[:_MOST_PAIRED]
    yield from itertools.combinations([name for name in repeating if name in richest], 2)
    if len(repeating) > 2:
        yield repeating


def _groups(site: Ints, columns: list[Ints]) -> Ints:
    """How many rows there are in each group of one site that agrees in these columns, and has no gap in them."""
    key = site
    for column in columns:
        key = pd.factorize(key * (column.max() + 2) + column + 1)[0]
    return np.bincount(key[_is_complete(columns)])


def _is_complete(columns: list[Ints]) -> np.ndarray:
    return np.asarray(np.min(columns, axis=0) >= 0)


def _pairs(sizes: Ints) -> float:
    return float(sizes @ (sizes - 1.0) / 2)


def _repeats_at_one_site(site: Ints, columns: list[Ints]) -> bool:
    """A person's values come again at their own site. Those of columns that depend on each other come at any."""
    sizes = _groups(site, columns)
    small = sizes[(sizes > 1) & (sizes <= _LARGEST_GROUP)]
    if len(small) < _LEAST_GROUPS or small.sum() < _LEAST_SHARE * len(site):
        return False
    if not site.any():
        # With no other site to compare with, nearly all rows must repeat, or do so close together.
        stretches = np.arange(len(site)) // _STRETCH % 2
        is_close = stretches.any() and _repeats_at_one_site(stretches, columns)
        return bool(is_close or small.sum() >= _NEARLY_ALL * len(site))
    rows = np.bincount(site[_is_complete(columns)])
    possible_across = _pairs(rows.sum(keepdims=True)) - _pairs(rows)
    across = _pairs(_groups(np.zeros_like(site), columns)) - _pairs(sizes)
    chance = across / max(possible_across, 1)
    return _pairs(small) > _EXCESS * chance * _pairs(rows)


def _repeats_beyond_chance(site: Ints, columns: list[Ints]) -> bool:
    """Against the same columns, each shuffled within the sites."""
    rng = np.random.default_rng(0)
    is_complete = _is_complete(columns)
    site = site[is_complete]
    columns = [column[is_complete] for column in columns]
    shuffled = [column[np.lexsort((rng.random(len(site)), site))] for column in columns]
    return _pairs(_groups(site, columns)) > _EXCESS * _pairs(_groups(np.sort(site), shuffled))
