"""Keys as a command or a recipe that gives them again."""

import dataclasses
import json
import re
from collections.abc import Callable
from fractions import Fraction

from sim.studies.shared.catalogue import KEYS, is_text
from sim.studies.shared.keys import Keys, root
from sim.support import plugins
from sim.support.commands import command_line, in_quotes
from sim.support.labels import Word

# Left bare, a decimal of over 15 digits would be rounded to a float.
_LONG_DECIMAL = re.compile(r"-?(?=[\d.]{17})\d*\.\d+(?:[eE][-+]?\d+)?")
_BARE = re.compile(r"[\w./:+-]+", re.ASCII)
# Left bare, these would be read as a number, a truth value or nothing.
_NO_TEXT = re.compile(r"[-+]?([\d_.]+(e[-+]?[\d_]+)?|inf|nan)|true|false|null", re.IGNORECASE)
# What stands in a command or a stored config for an object that no text can give.
FROM_PYTHON = "<given from Python: "


def plain(value: object) -> object:
    """A value as YAML or a command line can hold it."""
    if type(value) is list or type(value) is tuple:
        return list(map(plain, value))
    if type(value) is dict:
        return {key: plain(item) for key, item in value.items()}
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Fraction | Word):
        return str(value)
    if type(value).__module__.startswith("sim.") and dataclasses.is_dataclass(value):
        name = getattr(value, "name", type(value).__name__.lower())
        return {"name": name} | {
            key: plain(item) for key, item in vars(value).items() if key in value.__dataclass_fields__
        }
    return f"{FROM_PYTHON}{plugins.name_of(value)}>"


def loses_digits(text: str) -> bool:
    """Whether it is a decimal that no float is written as. Such a number is kept as text."""
    return _LONG_DECIMAL.fullmatch(text) is not None and repr(float(text)) != text


def written(value: object) -> str:
    """A value as it is typed after `key=`."""
    if isinstance(value, Fraction):
        return str(value)
    value = plain(value)
    if isinstance(value, list):
        return f"[{','.join(map(written, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str) and (not _BARE.fullmatch(value) or _NO_TEXT.fullmatch(value)):
        return in_quotes(value, '"')
    return str(value)


def _as_text(value: object) -> str:
    """The value of a key that is never read as a number. Of a single text the quotes are taken off, and no more."""
    if not isinstance(value, str):
        return written(value)
    return value if _BARE.fullmatch(value) and value != "null" else f'"{value}"'


def is_name(key: str) -> bool:
    """Whether it holds the name of a column or the like, in which `${` means nothing."""
    return root(key) in KEYS and KEYS[root(key)].is_text and not KEYS[root(key)].is_path


def each_text(value: object, change: Callable[[str], str]) -> object:
    if type(value) is list:
        return [each_text(item, change) for item in value]
    if type(value) is dict:
        return {key: each_text(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def escaped(value: object) -> object:
    """A value that OmegaConf resolves to the one given."""
    return each_text(value, lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def escaped_values(keys: Keys) -> Keys:
    """Resolved keys, in the form in which composing them again changes nothing."""
    return {key: value if is_name(key) else escaped(value) for key, value in keys.items()}


def command(keys: Keys, sweeps: Keys | None = None) -> str:
    """The command that gives these keys, quoted for a shell."""
    texts = {key: _as_text(value) if is_text(key) else written(value) for key, value in keys.items()}
    words = ["sharesim"]
    if sweeps:
        words.append("-m")
        texts |= {key: ",".join(map(written, values)) for key, values in sweeps.items()}
    words += [f"{key.removesuffix('.name')}={text}" for key, text in texts.items()]
    return command_line(words)
