"""Columns that are no features, though they may look like some: identifiers and dates."""

import datetime
import re
from collections.abc import Callable
from enum import Enum

import numpy as np
import pandas as pd

from sim.support.numeric import Objects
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
