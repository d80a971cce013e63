"""Which columns of a user's table play which role."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sim.support.checks import InputError, as_list, shown
from sim.support.tables.columns import folded
from sim.support.tables.files import FileFormat, make_format
from sim.support.tables.numbers import reading

MAX_FEATURES = 50
SUMMARIES = (("n", "mean", "sd"), ("n", "mean", "se"), ("n", "events"), ("estimate", "se"))
_STANDARD_ERROR = re.compile(r"(^|[^a-z])(s\.? ?e\.?m?|st(an)?d(ard)?[ ._]*err(or)?s?)($|[^a-z])")


@dataclass(frozen=True)
class Layout:
    """`summary` maps each role to its column. `missing` has the extra codes for any column, and for named ones."""

    site: str | None
    outcome: str | None
    summary: dict[str, str]
    features: tuple[str, ...]
    adjust: tuple[str, ...]
    categories: tuple[str, ...]
    positive: str | None
    missing: tuple[str, ...]
    form: FileFormat

    @property
    def values(self) -> list[str]:
        return [*filter(None, [self.outcome]), *self.summary.values(), *self.features, *self.adjust]

    @property
    def main(self) -> str:
        """The column of the outcome, or of what a summary gives of it."""
        return self.outcome or self.summary.get("mean") or self.summary.get("events") or self.summary["estimate"]

    def is_category(self, column: str) -> bool:
        return folded(column) in map(folded, self.categories)

    def codes(self, column: str, columns: list[str]) -> list[str]:
        """A code such as 0 may mean missing in the outcome and be a true value of a feature. A word holds for both."""
        found = []
        for entry in self.missing:
            named, _, code = entry.rpartition(":")
            if folded(named) in map(folded, columns):
                found += [code] * (folded(named) == folded(column))
            elif named and reading(folded(code), ".") is not None and not named.isdigit():
                raise InputError(f"missing={entry} is for a column {shown(named)}, which is not among those in use")
            elif column == self.main or (column != self.site and reading(folded(entry), ".") is None):
                found.append(entry)
        return found


def _texts(value: Any) -> tuple[str, ...]:
    return () if value is None else tuple(map(str, as_list(value)))


def make_layout(
    site: Any = None, outcome: Any = None, summary: Any = None, positive: Any = None, **more: Any
) -> Layout:
    """`more` is any of features, adjust, categories, missing, columns, decimal, sheet and encoding."""
    if (outcome is None) == (summary is None):
        raise InputError(
            "give either outcome, the column to learn, or summary=[n,mean,sd], the columns of each site's "
            "count, mean and standard deviation"
        )
    features, adjust, categories, missing, columns = (
        _texts(more.get(key)) for key in ("features", "adjust", "categories", "missing", "columns")
    )
    if summary is not None and (features or adjust or categories or positive is not None):
        raise InputError("summary takes no features, adjust, categories or positive, which need the records")
    if len(features) + len(adjust) > MAX_FEATURES:
        raise InputError(f"features and adjust have {len(features) + len(adjust)} columns; the limit is {MAX_FEATURES}")
    site, outcome, positive = (None if x is None else str(x) for x in (site, outcome, positive))
    form = make_format(list(columns) or None, more.get("decimal"), more.get("sheet"), more.get("encoding"))
    layout = Layout(site, outcome, _roles(summary), features, adjust, categories, positive, missing, form)
    if len(set(every := [*_texts(site), *layout.values])) < len(every):
        raise InputError(f"the column {shown(Counter(every).most_common(1)[0][0])} is given for two roles")
    return layout


def _roles(summary: Any) -> dict[str, str]:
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
        return dict(zip(SUMMARIES[0], names, strict=True))
    for roles in SUMMARIES:
        if set(roles) == set(summary):
            return {role: str(summary[role]) for role in roles}
    raise InputError(f"summary cannot have just the roles {', '.join(map(str, summary)) or 'none'}. {_FORMS}")


_FORMS = "Its forms are " + ", ".join("{" + ",".join(f"{role}:…" for role in roles) + "}" for roles in SUMMARIES)
