"""A table with one row for each site: its forms, and the row of totals that it must not end in."""

from decimal import Decimal

import numpy as np

from sim.model.sizes import MAX_SIZE
from sim.support.checks import InputError, shown
from sim.support.numeric import Flags, Floats


def counts_means_squares(names: list[str], columns: dict[str, Floats]) -> tuple[Floats, Floats, Floats | None]:
    """Each site's n, mean and sum of squared deviations. An estimate with a standard error has 1/se², and no sum."""

    def require(holds: Flags, what: str, values: Floats, rule: str) -> None:
        if not holds.all():
            k = holds.argmin()
            raise InputError(
                f"the {what} of site {shown(names[k])} is "
                f"{'missing' if np.isnan(values[k]) else f'{values[k]:g}'}; {rule}"
            )

    if "estimate" in columns:
        require(columns["se"] > 1e-20, "standard error", columns["se"], "it must be above 0")
        return columns["se"] ** -2.0, columns["estimate"], None
    n = columns["n"]
    require((n % 1 == 0) & (n >= 1) & (n <= MAX_SIZE), "count", n, "it must be a whole number from 1 to 10¹²")
    if (events := columns.get("events")) is not None:
        require(
            (events % 1 == 0) & (events >= 0) & (events <= n),
            "count of events",
            events,
            "it must be a whole number from 0 to its total",
        )
        return n, events / n, events * (n - events) / n
    what, spread = ("standard deviation", columns["sd"]) if "sd" in columns else ("standard error", columns["se"])
    require((n == 1) | (spread >= 0), what, spread, "it must not be missing or negative")
    squares = (n - 1) * spread**2
    if "sd" not in columns:
        squares *= n
    return n, columns["mean"], np.where(n > 1, squares, 0.0)


def check_not_total(names: list[str], columns: dict[str, Floats], n: Floats, means: Floats) -> None:
    """A total has the others' n and their mean, as far as the table's rounding shows."""
    k = int(n.argmax())
    others = np.arange(len(n)) != n.argmax()
    if "estimate" in columns:
        same_size = abs(columns["se"][k] - n[others].sum() ** -0.5) <= _rounding(columns["se"])
    else:
        same_size = n[k] == n[others].sum()
    blur = 0 if "events" in columns else _rounding(means)
    same_mean = abs(means[k] - n[others] @ means[others] / n[others].sum()) <= blur + 1e-12 * abs(means[k])
    if len(n) > 2 and same_size and same_mean:
        raise InputError(
            f"the site {shown(names[k])} looks like a row of totals: its size and mean are those of the other rows "
            "together, so their records would count twice. Remove that row"
        )


def _rounding(values: Floats) -> float:
    """Half a unit in the last place shown, for a total and again for its parts. Whole numbers are taken as exact."""
    places = max(-int(Decimal(repr(value)).normalize().as_tuple().exponent) for value in values.tolist())
    return 10.0**-places if places > 0 else 0.0
