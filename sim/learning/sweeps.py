"""The one rule for lists: a list is an axis of the grid if it is nested deeper than one value of its key.

So `noise=[normal,laplace]` sweeps, as does `sizes=[[5,9],[20,40]]`, and `sizes=[5,9]` does not. For a setting of a
user's code, its default shows what one value looks like.
"""

import inspect
import itertools
import math
import numbers
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.model.scale import MAX_CELLS
from sim.model.scipy_distributions import PACKAGE
from sim.support import plugins
from sim.support.checks import InputError, as_list, is_list, listed, shown

_Keys = dict[str, Any]

# How deeply one value may be nested, for the keys whose value can be a list.
_DEPTHS = {
    "sizes": 1,
    "profile.sizes": 1,
    "noise_spread": 1,
    "feature_spread": 1,
    "feature_shift": 1,
    "clusters": 1,
    "privacy": 1,
    "offsets": 1,
    "effort": 1,
    "w": 1,
    "task.variances": 1,
    "task.theta_mean": 1,
    "task.covariance": 2,
    "v": 2,
    "partition": 2,
    "start": 2,
    "preference.friends": 2,
}
# One value of these may be a word, but never a list of words.
_PARTITIONS = ("partition", "start")
# Each of these is a name with its settings.
_GROUPS = ("task", "profile", "learner", "population", "prior", "noise", "noise_variance", "loss", "preference")
# A table always has columns for these. If nothing else is swept, they change in this order, the last fastest.
_USUAL = ("task", "profile", "sizes", "r", "sigma2", "mu_e", "loss", "fee", "max_size")
_NO_DEFAULT = inspect.Parameter.empty


class GridPoint(NamedTuple):
    """`values` has the one value of each swept key, and `labels` what the table must add to tell it from others."""

    values: _Keys
    labels: _Keys


class Grid:
    """Every combination of the lists among some keys.

    `typed` has the keys in the order in which they were given, in which the first changes slowest.
    """

    def __init__(self, keys: Mapping[str, object], typed: Sequence[str]) -> None:
        axes = {key: axis for key, value in keys.items() if (axis := _axis(key, value, typed))}
        self.has_labels = any(point.labels for axis in axes.values() for point in axis)
        order = [key.partition(".")[0] for key in typed] if self.has_labels else []
        self.axes = {key: axes[key] for key in _in_order(axes, [*order, *_USUAL])}
        self.count = math.prod(map(len, axes.values()))
        check_count(self.axes, self.count)

    def __iter__(self) -> Iterator[GridPoint]:
        for parts in itertools.product(*self.axes.values()):
            point = GridPoint({}, {})
            for values, labels in parts:
                point.values.update(values)
                point.labels.update(labels)
            yield point

    @property
    def columns(self) -> list[str]:
        """The names under which the swept keys stand in a table."""
        names = []
        for key, axis in self.axes.items():
            names += [key, *(label for point in axis for label in point.labels)]
        return list(dict.fromkeys(names))


def check_count(keys: Collection[str], count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"the sweep over {', '.join(keys)} has {count:,} settings, and the limit is {MAX_CELLS:,}. "
            "Split it into several runs"
        )


def values_of(key: str, value: object) -> list[object]:
    """The values that a key with no settings takes over a sweep."""
    return listed(key, value) if _is_axis(key, value) else [value]


def variants(
    group: str, spec: object, dotted: Mapping[str, object] | None = None, order: Sequence[str] = ()
) -> list[object]:
    """A name with its settings, once for each combination of those that are swept.

    `dotted` has more settings, which were given as `method.setting`.
    """
    name, own = plugins.split(spec)
    settings = {**own, **(dotted or {})}
    axes = _swept_settings(group, name, settings, dotted or ())
    for setting in own.keys() - axes.keys():
        _check_clear(group, name, setting, settings[setting])
    if not axes and not dotted:
        return [spec]
    return [{"name": name, **settings, **each} for each in _combinations(axes, [*order, *(dotted or ())])]


def as_given(group: str, entry: object) -> object:
    """One of the `variants`, written so that it is not swept again."""
    name, settings = plugins.split(entry)
    lists = _swept_settings(group, name, settings)
    return {"name": name, **settings, **{key: [settings[key]] for key in lists}} if lists else entry


def single(group: str, spec: object) -> tuple[object, dict[str, object]]:
    """The name and the settings, for a call that cannot sweep."""
    name, settings = plugins.split(spec)
    for setting, values in _swept_settings(group, name, settings).items():
        if len(values) > 1:
            raise InputError(
                f"{plugins.called(name)}.{setting}={shown(values)} is a sweep, and this takes one {group}. Give one "
                f"value; or to hand over the whole list, write [{shown(values)}]"
            )
        settings[setting] = values[0]
    return name, settings


def _axis(key: str, value: object, typed: Sequence[str]) -> list[GridPoint]:
    """Empty if the key is not swept."""
    if isinstance(value, Mapping) and not any(map(_is_list, value.values())):
        return []
    if key in _GROUPS:
        return _axis_of_group(key, value, typed)
    if key == "traits" and isinstance(value, Mapping):
        return _axis_of_traits(value)
    if not _is_axis(key, value):
        return []
    return [GridPoint({key: each}, {} if key in _USUAL else {key: each}) for each in listed(key, value)]


def _axis_of_group(group: str, value: object, typed: Sequence[str]) -> list[GridPoint]:
    specs = listed(group, value) if _is_list(value) else [value]
    order = [key.removeprefix(f"{group}.") for key in typed]
    entries = [entry for spec in specs for entry in variants(group, spec, order=order)]
    swept = _in_order({key: None for spec in specs for key in _swept_settings(group, *plugins.split(spec))}, order)
    if not swept and not _is_list(value):
        return []
    axis = []
    for entry in entries:
        name, settings = plugins.split(entry)
        labels = {group: name} if len(specs) > 1 and group not in ("task", "profile") else {}
        labels |= {f"{group}.{key}": settings[key] for key in swept if key in settings and group != "loss"}
        axis.append(GridPoint({group: entry}, labels))
    return axis


def _axis_of_traits(traits: Mapping[str, object]) -> list[GridPoint]:
    axes = {name: listed(f"traits.{name}", values) for name, values in traits.items() if _depth(values) > 1}
    return [
        GridPoint({"traits": {**traits, **each}}, {f"traits.{name}": value for name, value in each.items()})
        for each in (_combinations(axes, ()) if axes else ())
    ]


def _combinations(axes: dict[str, list[object]], order: Sequence[str]) -> Iterator[_Keys]:
    check_count(axes, math.prod(map(len, axes.values())))
    names = _in_order(axes, order)
    for values in itertools.product(*(axes[name] for name in names)):
        yield dict(zip(names, values, strict=True))


def _in_order(names: Collection[str], order: Sequence[str]) -> list[str]:
    return sorted(names, key=[*order, *names].index)


def _is_axis(key: str, value: object) -> bool:
    if key in _PARTITIONS and _is_list(value) and any(isinstance(item, str) for item in as_list(value)):
        return True
    return _depth(value) > _DEPTHS.get(key, 0)


def _swept_settings(
    group: str, name: object, settings: Mapping[str, object], dotted: Collection[str] = ()
) -> dict[str, list[object]]:
    axes = {}
    for setting, value in settings.items():
        if _is_list(value) and _is_swept(group, name, setting, value, is_dotted=setting in dotted):
            values = listed(f"{plugins.called(name)}.{setting}", value)
            axes[setting] = [each.item() if isinstance(each, np.generic) else each for each in values]
    return axes


def _is_swept(group: str, name: object, setting: str, value: object, is_dotted: bool) -> bool:
    if _is_built_in(name):
        return _is_axis(f"{group}.{setting}", value)
    default = _default_of(group, name, setting)
    if isinstance(default, numbers.Number | str) or _is_list(default):
        return _depth(value) > _depth(default)
    # A default such as None does not show what one value is. `method.setting=[…]` and `loss.setting=[…]` then sweep.
    return is_dotted or group == "loss"


def _check_clear(group: str, name: object, setting: str, value: object) -> None:
    if _depth(value) == 1 and not _is_built_in(name) and _default_of(group, name, setting) is _NO_DEFAULT:
        who = plugins.called(name)
        raise InputError(
            f"{setting}={shown(value)} could be a sweep or one list, as {who} has no default for {setting}. "
            f"In {who}, write {setting}=None to take the list whole, or give it a number or a word to sweep it"
        )


def _is_built_in(name: object) -> bool:
    return isinstance(name, str) and (not plugins.is_place(name) or name.startswith(PACKAGE))


def _default_of(group: str, name: object, setting: str) -> object:
    code: Any = plugins.load(group, name) if isinstance(name, str) else name
    return plugins.settings_of(code if callable(code) else type(code)).get(setting, _NO_DEFAULT)


def _is_list(value: object) -> bool:
    """A function or an estimator may hold several items too."""
    is_plain = value is None or type(value) in (int, float, str, dict)
    return not is_plain and is_list(value) and not callable(value) and not hasattr(value, "fit")


def _depth(value: object) -> int:
    if not _is_list(value):
        return 0
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.ndim
    items = as_list(value)
    # A million sizes are passed over sooner without a call for each.
    if set(map(type, items)) <= {int, float, str}:
        return 1
    return 1 + max(map(_depth, items))
