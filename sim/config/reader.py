"""Read one recipe or group file, in the form in which Hydra can merge it with others."""

import re
from pathlib import Path
from typing import Any

import yaml

from sim.config.request import GROUPS, anchored, is_text
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import LONG_DECIMAL
from sim.support.checks import InputError

MAX_BYTES = 20 * 10**6
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, ".inf": float("inf")}
_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read_file(path: Path) -> Keys:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a recipe")
    try:
        node = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        if not isinstance(node, yaml.MappingNode):
            raise InputError("a recipe is lines of `key: value`, with a space after each colon")
        found: Keys = anchored("", _value(node, ""), path.parent)
        return found
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        cause = f"line {mark.line + 1}: {problem}" if mark else str(error).splitlines()[0]
        raise InputError(f"{path} is not valid YAML: {cause}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_recipe(path: Path) -> Keys:
    """Groups and dotted keys are nested. A pick from one of our groups in `defaults` is the key that it stands for."""
    keys, picks, rest = read_file(path), {}, []
    if "experiment" in keys or "redraw" in keys:
        raise InputError(
            f"{path}: experiment and redraw belong on the command line. To build on a recipe, list it under defaults"
        )
    defaults = keys.pop("defaults", [])
    for entry in defaults if isinstance(defaults, list) else [defaults]:
        group, name = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else ("", None)
        if (group := group.removeprefix("override ").lstrip("/")) in (*GROUPS, "study", "method"):
            picks[group] = name
        else:
            rest.append(entry)
    nested: Keys = {"defaults": rest + ["_self_"] * ("_self_" not in rest)} if rest not in ([], ["_self_"]) else {}
    for key, value in (*picks.items(), *keys.items()):
        group, dotted, name = key.partition(".")
        value = {name: value} if dotted else {"name": value} if key in GROUPS and isinstance(value, str) else value
        both = isinstance(value, dict) and isinstance(nested.get(group), dict)
        nested[group] = nested[group] | value if both else value
    return nested


def _value(node: yaml.Node, key: str) -> Any:
    """Scalars are read as on the command line, not by YAML 1.1, in which 1e6 is text, 010 is 8 and `no` is false."""
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, key) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        found = {}
        for name, item in node.value:
            if not isinstance(name, yaml.ScalarNode) or name.value in found:
                raise InputError(f"the key on line {name.start_mark.line + 1} is given twice, or is not a name")
            found[name.value] = _value(item, f"{key}.{name.value}".lstrip("."))
        return found
    assert isinstance(node, yaml.ScalarNode)
    text = node.value
    if node.style or (is_text(key) and text not in ("", "null")) or re.fullmatch(LONG_DECIMAL, text):
        return text
    if _NUMBER.fullmatch(text) and not re.search(r"_(?!\d)", text):
        return float(text) if re.search("[.eE]", text) else int(text)
    return _WORDS.get(text.lower(), text)
