"""The levels of a column of categories, and which of an outcome's levels count as the event."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Floats, Objects
from sim.support.tables.columns import folded, texts_of
from sim.support.tables.numbers import MISSING, reading

# For missing: 0, -1, -9, and runs such as 99, -999999, 9998, 777 or 999.9.
USUAL_CODE = re.compile(r"0|-[1-9]|-?(9+[0-9]|8{2,}|7{2,}|6{3,})(\.9+)?")
_YES = (1.0, "true", "yes", "y", "t")
_NO = (0.0, "false", "no", "n", "f")
# The levels of each group are spellings of one thing.
_SPELLINGS = (
    (1.0, "true", "yes", "y"),
    (0.0, "false", "no", "n"),
    ("true", "t"),
    ("false", "f"),
    ("positive", "pos"),
    ("negative", "neg"),
    ("dead", "died", "death", "deceased", "expired"),
)


def level_key(text: str) -> str | float:
    """Spellings of one level have one key: Yes and yes, or 1 and 1.0."""
    number = reading(folded(text), ".")
    return folded(text) if number is None else number


def loose_key(text: str) -> str | float:
    """It is blind to a last stop or comma as well."""
    return level_key(text.rstrip(".,;: "))


def category(cells: list[object], codes: list[str]) -> pd.Categorical:
    """Among words, "none" is a level like "mild" or "severe"."""
    places, spellings = pd.factorize(np.array(texts_of(cells), dtype=object))
    gaps = {*(MISSING - {"none"}), *map(level_key, codes)}
    levels = dict[str | float, str]()
    for text in spellings:
        if level_key(text) not in gaps:
            levels.setdefault(level_key(text), text)
    order = {key: k for k, key in enumerate(sorted(levels, key=lambda key: (isinstance(key, str), key)))}
    numbers = np.array([order.get(level_key(text), -1) for text in spellings], dtype=np.int64)
    return pd.Categorical.from_codes(numbers[places], [levels[key] for key in order])


def as_levels(numbers: Floats) -> pd.Categorical:
    return pd.Categorical(numbers).rename_categories(lambda value: f"{value:.15g}")


def events_of(outcome: str, column: pd.Categorical, positive: Sequence[str], sites: Objects) -> list[str]:
    """The levels that count as the event: those named, or else the yes of a plain yes and no."""
    levels = list(column.categories)
    if not positive:
        yes, no = ([level for level in levels if level_key(level) in words] for words in (_YES, _NO))
        if len(yes[:1] + no[:1]) < len(levels):
            raise InputError(
                f"the outcome {shown(outcome)} has the values {_listing(levels)}, and only you know which is the "
                f"event. Name it, with {' or '.join(_as_key([level]) for level in levels)}"
            )
        return yes or ["yes"]
    by_key = {level_key(level): level for level in levels}
    for value in positive:
        if level_key(value) not in by_key:
            raise InputError(f"positive={value} is not a value of {shown(outcome)}, which has {_listing(levels)}")
    events = list(dict.fromkeys(by_key[level_key(value)] for value in positive))
    _check_no_other_spelling(outcome, column, events, sites)
    _check_no_other_words(outcome, column, events, sites)
    return events


def check_no_code_for_unknown(outcome: str, values: Floats) -> None:
    """Refuse an outcome whose distinct values are 0, 1, and codes such as 9 or -99."""
    others = values[~np.isin(values, (0, 1))]
    are_codes = (
        abs(value) in (7, 8, 9) or (abs(value) > 9 and USUAL_CODE.fullmatch(f"{value:.15g}")) for value in others
    )
    if 0 < len(others) == len(values) - 2 and all(are_codes):
        listing = ",".join(f"{value:.15g}" for value in others)
        raise InputError(
            f"the outcome {shown(outcome)} is 0 or 1 but for {listing}, which looks like a code for unknown. "
            f"If it is, add missing=[{listing}]; if not, list the values that count as the event, with positive=[…]"
        )


def check_one_coding(outcome: str, levels: list[str]) -> None:
    """Refuse an outcome with no event named, if it spells yes or no in two ways."""
    for level in levels:
        if others := [other for other in levels if _are_spellings(level, other)]:
            events = [each for each in levels if loose_key(each) in _YES] or [level, *others]
            raise InputError(
                f"the outcome {shown(outcome)} is coded in more than one way: it has {_listing(levels)}. "
                f"Name every spelling of the event, as in {_as_key(events)}"
            )


def _check_no_other_spelling(outcome: str, column: pd.Categorical, events: list[str], sites: Objects) -> None:
    """Refuse `positive` where it would turn a spelling of the event into a non-event."""
    for level in column.categories:
        if level not in events and any(_are_spellings(level, event) for event in events):
            site = sites[np.asarray(column == level).argmax()]
            where = f" at {shown(site)}" if site else ""
            raise InputError(
                f"the outcome {shown(outcome)} is coded in more than one way: it has {_listing(column.categories)}. "
                f"{_as_key(events)} would not count {shown(level)}{where} as the event. "
                f"To count it, give {_as_key([*events, level])}"
            )


def _check_no_other_words(outcome: str, column: pd.Categorical, events: list[str], sites: Objects) -> None:
    """A site that shares no level with the sites that have events calls the event something else."""
    at_site_with_events: Flags = pd.Series(sites).isin(set(sites[column.isin(events)])).to_numpy()
    usual = list(column[at_site_with_events].remove_unused_categories().categories)
    if len(set(usual) - set(events)) > 1:
        return
    others = pd.Series(column[~at_site_with_events]).dropna()
    for site, own in others.groupby(sites[~at_site_with_events][others.index]).unique().items():
        if len(own) > 1 and not set(own) & set(usual):
            raise InputError(
                f"{shown(site)} has no event, and writes {shown(outcome)} as {_listing(own)} where other sites write "
                f"{_listing(usual)}. If one of its values is the event, list that too, as in positive=[{events[0]},…]"
            )


def _are_spellings(first: str, second: str) -> bool:
    keys = {loose_key(first), loose_key(second)}
    return first != second and (len(keys) == 1 or any(keys <= set(group) for group in _SPELLINGS))


def _listing(levels: Sequence[str]) -> str:
    return ", ".join(map(shown, levels[:10]))


def _as_key(events: list[str]) -> str:
    return f"positive={events[0]}" if len(events) == 1 else f"positive=[{','.join(events)}]"
