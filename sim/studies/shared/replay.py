"""Keys as a command that gives them again."""

import dataclasses
import json
import re
import shlex
from fractions import Fraction

from sim.studies.shared.keys import Keys
from sim.support import plugins
from sim.support.labels import Word

# Left bare, a decimal of over 15 digits would be rounded to a float.
LONG_DECIMAL = r"-?(?=[\d.]{17})\d*\.\d+(?:[eE][-+]?\d+)?"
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


def written(value: object) -> str:
    """A value as it is typed after `key=`."""
    value = plain(value)
    if isinstance(value, list):
        return f"[{','.join(map(written, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    text = str(value)
    needs_no_quotes = re.fullmatch(r"[\w./:+-]+", text, re.ASCII) and not re.fullmatch(LONG_DECIMAL, text)
    if needs_no_quotes or not isinstance(value, str):
        return text
    return '"' + text.replace('"', '\\"') + '"'


def command(keys: Keys, sweeps: Keys | None = None) -> str:
    """The command that gives these keys, quoted for a shell."""
    texts = {key: written(value) for key, value in keys.items()}
    words = ["sharesim"]
    if sweeps:
        words.append("-m")
        texts |= {key: ",".join(map(written, values)) for key, values in sweeps.items()}
    words += [f"{key.removesuffix('.name')}={text}" for key, text in texts.items()]
    return shlex.join(words)
