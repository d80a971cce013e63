"""`range`, `linspace` and `geomspace`, as functions of Hydra's grammar.

They work on the numbers as they were typed. Hydra's own range adds floats, and 0.30000000000000004 breaks a tie.
"""

import math
import random
from fractions import Fraction

import numpy as np
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, QuotedString
from hydra.errors import HydraException

from sim.model.scale import MAX_CELLS
from sim.studies.shared.keys import GROUP_OF_AXIS
from sim.support.checks import InputError, exact, shown, whole

_CALLS = ("range(", "linspace(", "geomspace(")
# It marks the values that are rounded for a key that takes whole numbers.
_SPACED = "spaced"
_WHOLE = (
    "seed", "replicates", "pilot", "sizes", "clusters", "max_size", "budget", "players", "kinds", "task.dim",
    "profile.players", "profile.size", "profile.sizes", "profile.smallest", "profile.largest", "profile.large_players",
    "profile.seed", "fedavg.rounds", "fedavg.local_steps", "learner.max_iter",
)  # fmt: skip


def parser() -> OverridesParser:
    made = OverridesParser.create()
    del made.functions.definitions["range"]
    made.functions.register("range", _range)
    made.functions.register("linspace", _linspace)
    made.functions.register("geomspace", _geomspace)
    return made


def has_range(text: str) -> bool:
    return any(call in text for call in _CALLS)


def unreadable(key: str, text: str, error: Exception) -> InputError:
    lines = str(error).partition("\nSee https")[0].strip().splitlines()
    if has_range(text):
        usage = (
            "range(start,stop,step), with a step other than 0, linspace(start,stop,num) or geomspace(start,stop,num)"
        )
        cause, hint = lines[-1].rpartition("': ")[2], f"Write {usage}"
    else:
        cause, hint = lines[0].removeprefix("key="), "A list has no spaces, as in [10,20,30]"
    return InputError(f"cannot read the value of {key}, {shown(text)} ({cause[:200]}). {hint}")


def with_lists(key: str, value: object, reads_texts: bool = False) -> object:
    """A key's value, with each range in it as a list and Hydra's quoted strings as plain ones.

    In a recipe a range is a text, and `reads_texts` has those read.
    """
    if type(value) is list:
        return [item if type(item) in (int, float) else with_lists(key, item, reads_texts) for item in value]
    if type(value) is dict:
        group = "fedavg" if value.get("name") == "fedavg" else GROUP_OF_AXIS.get(key, key)
        return {name: with_lists(f"{group}.{name}", item, reads_texts) for name, item in value.items()}
    if isinstance(value, ChoiceSweep):
        items = [with_lists(key, item) for item in value.list]
        if value.shuffle:
            random.shuffle(items)
        return _rounded(key, items) if _SPACED in value.tags and key in _WHOLE else items
    if reads_texts and isinstance(value, str) and value.startswith(_CALLS):
        try:
            return with_lists(key, parser().parse_overrides([f"key={value}"])[0].value())
        except HydraException as error:
            raise unreadable(key, value, error) from None
    return value.text if isinstance(value, QuotedString) else value


def _rounded(key: str, values: list[object]) -> list[int]:
    numbers = [round(exact(key, value)) for value in values]
    has_one_for_each = key in ("sizes", "profile.sizes", "clusters")
    return numbers if has_one_for_each else list(dict.fromkeys(numbers))


def _range(start: object, stop: object = None, step: object = 1) -> ChoiceSweep:
    if stop is None:
        start, stop = 0, start
    first, end, stride = exact("start", start), exact("stop", stop), exact("step", step)
    count = math.ceil((end - first) / stride) if stride else 0
    if not 0 < count <= MAX_CELLS:
        raise InputError(f"it must have from 1 to {MAX_CELLS:,} values")
    if all(type(number) is int for number in (start, stop, step)):
        return ChoiceSweep(list=list(range(int(first), int(end), int(stride))))
    return ChoiceSweep(list=[_as_typed(first + k * stride) for k in range(count)])


def _as_typed(number: Fraction) -> float | str:
    """A third stays the text 1/3, which is read exactly."""
    return float(number) if exact("value", float(number)) == number else str(number)


def _linspace(start: object, stop: object, num: object = 50) -> ChoiceSweep:
    first, last, count = exact("start", start), exact("stop", stop), whole("num", num, 1, MAX_CELLS)
    return _spaced([float(first + (last - first) * k / max(count - 1, 1)) for k in range(count)])


def _geomspace(start: object, stop: object, num: object = 50) -> ChoiceSweep:
    first, last = exact("start", start), exact("stop", stop)
    if first * last <= 0:
        raise InputError("its ends must have one sign, and neither can be 0")
    values = np.geomspace(float(first), float(last), whole("num", num, 1, MAX_CELLS)).tolist()
    return _spaced(list(map(_without_noise, values)))


def _without_noise(value: float) -> float:
    """NumPy's powers give 7.999999999999999 for 8."""
    short = float(f"{value:.8g}")
    return short if math.isclose(short, value, rel_tol=1e-14) else value


def _spaced(values: list[float]) -> ChoiceSweep:
    """Whole numbers are ints, as a user's code may count with them."""
    are_whole = all(value.is_integer() and abs(value) < 2**53 for value in values)
    return ChoiceSweep(tags={_SPACED}, list=[int(value) if are_whole else value for value in values])
