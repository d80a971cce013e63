"""What a table's columns are, by their names and a sample: identifiers, dates, and signs that patients repeat."""

import datetime
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum

import numpy as np
import pandas as pd

from sim.support.checks import InputError, shown
from sim.support.numeric import Ints, Objects
from sim.support.tables.columns import folded, texts_of
from sim.support.tables.numbers import MISSING

_ENOUGH_VALUES = 20
_PERSON = "patient|pat|pt|subject|subj|person|participant|member|individual|resident|beneficiary|bene|nhs|medicalrecord"
_LABEL = "id|identifier|no|nr|nbr|num|number|code|key|ref|name|uid|hash"
_PERSONS_NAME = re.compile(rf"(unique|anon|study)?({_PERSON})({_LABEL})?|id(of)?({_PERSON})|(p|u|uu|usubj)?id|mrn|ssn")
# Of those names, the ones that can mean nothing else: id may be a ward's, and pt a clotting time.
_PLAIN_NAME = re.compile(
    rf"(unique|anon|study)?(({_PERSON})({_LABEL})|patient|subject|person|participant)|id(of)?({_PERSON})|usubjid|mrn|ssn"
)
_ROWS_NAME = re.compile(
    rf"rownames?|index|idx|unnamed0|(row|record|rec|case|encounter|visit|admission|episode|serial)({_LABEL})|row|record"
)
_DATES_WORDS = {"date", "dob", "datetime", "timestamp", "birthdate", "born", "admitted", "discharged", "enrolled"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"((19|20)\d\d([-/.]\d\d?[-/.]\d\d?|(0[1-9]|1[0-2])[0-3]\d)|\d\d?[-/.]\d\d?[-/.](19|20)?\d\d"
    rf"|(19|20)\d\d-[01]\d|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ t:].*)?"
)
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


class NoFeature(Enum):
    IDENTIFIER = "an identifier"
    DATE = "a date"


def names_a_person(name: str) -> bool:
    return bool(_PERSONS_NAME.fullmatch("".join(_words(name))))


def patient_column(names: list[str], labels_of: Callable[[str], Objects]) -> str | None:
    """The column that plainly names patients, if one of them has several rows. Of two, the finer one decides."""
    counts = {}
    for name in names:
        if _PLAIN_NAME.fullmatch("".join(_words(name))):
            rows = pd.Series(labels_of(name)).value_counts().drop("", errors="ignore")
            # A few words, such as inpatient and outpatient, are kinds of people.
            if len(rows) >= _ENOUGH_VALUES or (len(rows) > 2 and rows.index.str.contains(r"\d").all()):
                counts[name] = rows
    finest = max(counts, key=lambda name: len(counts[name]), default=None)
    return finest if finest and counts[finest].max() > 1 else None


def names_an_id(name: str) -> bool:
    words = _words(name)
    return "id" in (*words[:1], *words[-1:])


def _words(name: str) -> list[str]:
    """Those of patient_id, Patient ID and patientId are the same."""
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def filled_texts(cells: pd.Series) -> pd.Series:
    """A sample's cells as texts, without those that are missing."""
    texts = pd.Series(texts_of(cells.tolist()), index=cells.index, dtype=object)
    gaps = [text for text in texts.unique() if text.lower() in MISSING]
    return texts[~texts.isin(gaps)]


def kind_of(name: str, cells: pd.Series, sites: Objects) -> NoFeature | None:
    """What a column is, judged by its name and a sample of it; None if it may be a feature."""
    texts = filled_texts(cells)
    if texts.empty:
        return None
    if _is_date(name, cells.dropna(), texts):
        return NoFeature.DATE
    return NoFeature.IDENTIFIER if _is_identifier(name, texts, sites[texts.index]) else None


def _is_date(name: str, cells: pd.Series, texts: pd.Series) -> bool:
    if isinstance(cells.iloc[0], datetime.date | datetime.time | pd.Period):
        return True
    first = texts.iloc[:200]
    if np.mean([bool(_DATE.fullmatch(text.lower())) for text in first]) > 0.9:
        return True
    # A spreadsheet counts days from 1900, and a computer counts seconds from 1970.
    is_day_count = bool((pd.to_numeric(first, errors="coerce") > 10_000).all())
    return is_day_count and not _DATES_WORDS.isdisjoint(_words(name))


def _is_identifier(name: str, texts: pd.Series, sites: Objects) -> bool:
    distinct = texts.nunique()
    within_sites = len(set(zip(sites, texts, strict=True)))
    is_nearly_unique = within_sites > 0.9 * len(texts)
    if names_a_person(name):
        return bool(distinct > 2)
    if _ROWS_NAME.fullmatch("".join(_words(name))) and is_nearly_unique:
        return True
    if names_an_id(name) and (is_nearly_unique or distinct >= max(_ENOUGH_VALUES, len(texts) / 10)):
        return True
    if len(texts) < _ENOUGH_VALUES or within_sites < len(texts):
        return False
    if texts.str.fullmatch(r"\d+").all():
        return _is_counter(texts.astype(float), sites)
    # An amount, as in 12.5 kg or $12, is no name.
    is_amount = texts.str.fullmatch(r"[^\w]*[\d.,'’ ]+([eE][-+]?\d+| \S+|\W+)?|[A-Z]{3} [\d., ]+")
    return bool(distinct > 0.9 * len(texts) and is_amount.mean() < 0.5)


def _is_counter(numbers: pd.Series, sites: Objects) -> bool:
    """Whether whole numbers, none of which repeats within a site, go up in ones: over all sites, or in each."""
    groups = np.zeros(len(sites)) if numbers.is_unique else sites
    steps = numbers.groupby(groups).transform(lambda own: own.sort_values().diff()).dropna()
    return bool((steps == 1).mean() > 0.75)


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
