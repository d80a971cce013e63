"""Which columns of a user's table play which role."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sim.support.checks import InputError, as_list, proportion, shown, whole
from sim.support.tables.columns import folded
from sim.support.tables.files import FileFormat, make_format
from sim.support.tables.numbers import reading

MAX_FEATURES = 50
SUMMARIES = (
    ("n", "mean", "sd"),
    ("n", "mean", "se"),
    ("n", "events"),
    ("estimate", "se"),
    ("estimate", "variance"),
    ("estimate", "low", "high"),
    ("ratio", "low", "high"),
    ("events", "exposure"),
)
_MAIN_ROLES = ("mean", "events", "estimate", "ratio")
_PERCENTAGE = re.compile(r"(\d+(?:[.,]\d+)?) ?%")
_USUAL_LEVEL = re.compile(r"(?<!\d)(?<!\d\.)(80|89|90|94|95|99)(?![.]?\d)")
# Words that give away which of a summary's three columns one is.
_PLAIN_WORDS = (
    {"n", "count", "size", "total"},
    {"mean", "average", "avg"},
    {"sd", "std", "stdev", "stddev", "deviation"},
)
_STANDARD_ERROR = re.compile(r"(^|[^a-z])(s\.? ?e\.?m?|st(an)?d(ard)?[ ._]*err(or)?s?)($|[^a-z])")


@dataclass(frozen=True)
class Layout:
    """`summary` maps each role to its column. `missing` has the extra codes for any column, and for named ones.

    A cell that holds a whole interval is read as several columns: `joined` has their names under that of their source.
    `level` is that of a summary's intervals. With `is_independent`, the user has said that no patient has two rows.
    """

    site: str | None
    outcome: str | None
    summary: dict[str, str]
    features: tuple[str, ...]
    adjust: tuple[str, ...]
    categories: tuple[str, ...]
    positive: tuple[str, ...]
    missing: tuple[str, ...]
    form: FileFormat
    patient: str | None
    is_independent: bool
    min_size: int
    level: float
    joined: dict[str, list[str]]
    patient_was_found: bool = False

    @property
    def values(self) -> list[str]:
        """The columns in use, but for those of the site and the patient."""
        return [*filter(None, [self.outcome]), *self.summary.values(), *self.features, *self.adjust]

    @property
    def required(self) -> list[str]:
        """The columns that the table must have."""
        parts = [part for parts in self.joined.values() for part in parts]
        whole_columns = [name for name in self.values if name not in parts]
        return [*filter(None, [self.site, self.patient]), *whole_columns, *self.joined]

    @property
    def main(self) -> str:
        """The column of the outcome, or of what a summary gives of it."""
        return self.outcome or next(self.summary[role] for role in _MAIN_ROLES if role in self.summary)

    @property
    def site_codes(self) -> list[str]:
        """What means that the site is missing."""
        entries = [entry.rpartition(":") for entry in self.missing]
        return [code for column, _, code in entries if folded(column) == folded(self.site)]

    def is_category(self, column: str) -> bool:
        return folded(column) in map(folded, self.categories)

    def codes(self, column: str, columns: list[str]) -> list[str]:
        """A code such as 0 may mean missing in the outcome and be a true value of a feature. A word holds for both."""
        codes = []
        for entry in self.missing:
            named, _, code = entry.rpartition(":")
            if folded(named) in map(folded, columns):
                if folded(named) == folded(column):
                    codes.append(code)
            elif named and reading(folded(code), ".") is not None and not named.isdigit():
                raise InputError(f"missing={entry} is for a column {shown(named)}, which is not among those in use")
            elif column == self.main or reading(folded(entry), ".") is None:
                codes.append(entry)
        return codes


def _texts(value: object) -> tuple[str, ...]:
    return () if value is None else tuple(map(str, as_list(value)))


def make_layout(
    site: object = None,
    outcome: object = None,
    summary: object = None,
    positive: object = None,
    *,
    features: object = None,
    adjust: object = None,
    categories: object = None,
    missing: object = None,
    columns: object = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    patient: object = None,
    min_size: object = 1,
) -> Layout:
    """The layout for a user's arguments, which are checked."""
    if (outcome is None) == (summary is None):
        raise InputError(
            "give either outcome, the column to learn, or summary=[n,mean,sd], the columns of each site's "
            "count, mean and standard deviation"
        )
    # An iterator can be read only once.
    features, adjust, categories, events = map(_texts, (features, adjust, categories, positive))
    if positive is not None and not events:
        raise InputError("positive is an empty list; name the values that count as the event")
    is_independent = patient is not None and folded(patient) == "none"
    if is_independent:
        patient = None
    if summary is not None and (features or adjust or categories or events or patient is not None):
        raise InputError("summary takes no features, adjust, categories, positive or patient, which need the records")
    count = len(features) + len(adjust)
    if count > MAX_FEATURES:
        raise InputError(f"features and adjust have {count} columns; the limit is {MAX_FEATURES}")
    form = make_format(list(_texts(columns)) or None, decimal, sheet, encoding)
    columns_by_role = _roles(summary)
    named, joined = _apart(columns_by_role)
    layout = Layout(
        _text(site),
        _text(outcome),
        named,
        features,
        adjust,
        categories,
        events,
        _texts(missing),
        form,
        _text(patient),
        is_independent,
        whole("min_size", min_size, 1, 10**6),
        _level(columns_by_role, summary.get("level") if isinstance(summary, Mapping) else None),
        joined,
    )
    column, uses = Counter(layout.required).most_common(1)[0]
    if uses > 1:
        raise InputError(f"the column {shown(column)} is given for two roles")
    return layout


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _roles(summary: object) -> dict[str, str]:
    if summary is None:
        return {}
    if not isinstance(summary, Mapping):
        if len(names := _texts(summary)) != 3:
            raise InputError(f"summary as a list takes three columns: count, mean and standard deviation. {_FORMS}")
        if _STANDARD_ERROR.search(folded(names[2])):
            pairs = f"n:{names[0]},mean:{names[1]}"
            raise InputError(
                f"summary's third column is the standard deviation, but {shown(names[2])} looks like a standard error. "
                f"If it is one, write 'summary={{{pairs},se:{names[2]}}}'; if not, 'summary={{{pairs},sd:{names[2]}}}'"
            )
        _check_order(names)
        return dict(zip(SUMMARIES[0], names, strict=True))
    for roles in SUMMARIES:
        if set(summary) == set(roles) or ("low" in roles and set(summary) == {*roles, "level"}):
            return {role: str(summary[role]) for role in roles}
    raise InputError(f"summary cannot have just the roles {', '.join(map(str, summary)) or 'none'}. {_FORMS}")


def _check_order(names: tuple[str, ...]) -> None:
    for name, usual in zip(names, _PLAIN_WORDS, strict=True):
        words = set(re.findall(r"[a-z]+", folded(name)))
        if not words & usual and any(words & others for others in _PLAIN_WORDS):
            raise InputError(
                f"summary as a list takes the count, the mean and the standard deviation in that order, and "
                f"{shown(name)} seems out of place. Reorder them, or name the roles: 'summary={{n:…,mean:…,sd:…}}'"
            )


def _apart(columns: dict[str, str]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """A name of its own for each role that shares the interval's column; and those names, under that column's."""
    if "low" not in columns or columns["low"] != columns["high"]:
        return columns, {}
    source = columns["low"]
    parts = {role: f"{source} ({role})" for role, column in columns.items() if column == source}
    return columns | parts, {source: list(parts.values())}


def _level(columns: dict[str, str], given: object) -> float:
    """The intervals' level, which their headers must not contradict."""
    level = 0.95 if given is None else proportion("summary's level", given)
    headers = [columns[role] for role in ("low", "high") if role in columns]
    pattern = _PERCENTAGE if given is not None or "%" in "".join(headers) else _USUAL_LEVEL
    stated = {name: float(found[1].replace(",", ".")) for name in headers if (found := pattern.search(name))}
    # R heads the ends of an interval with their quantiles, as in 2.5 % and 97.5 %.
    are_quantiles = len(stated) == 2 and math.isclose(sum(stated.values()), 100) and min(stated.values()) < 50
    for name, number in stated.items():
        percent = abs(100 - 2 * number) if are_quantiles else number
        if not math.isclose(percent, 100 * level):
            raise InputError(
                f"the header {shown(name)} suggests a {percent:g}% interval, not one of {100 * level:g}%. "
                f"Give the intervals' level in summary, as in level:{percent / 100:g}"
            )
    return level


_FORMS = "Its forms are " + ", ".join("{" + ",".join(f"{role}:…" for role in roles) + "}" for roles in SUMMARIES)
