"""Read one recipe or group file, in the form in which Hydra can merge it with others."""

import re
from pathlib import Path

import yaml

from sim.config.request import GROUPS
from sim.config.values import is_text, with_absolute_paths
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
        return {key: with_absolute_paths(key, value, path.parent) for key, value in _mapping(node, "").items()}
    except (yaml.YAMLError, RecursionError) as error:
        cause = str(error).splitlines()[0]
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            cause = f"line {error.problem_mark.line + 1}: {error.problem}"
        raise InputError(f"{path} is not valid YAML: {cause}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_recipe(path: Path) -> Keys:
    """Groups and dotted keys are nested. A pick from one of our groups in `defaults` is the key that it stands for."""
    keys = read_file(path)
    if "experiment" in keys or "redraw" in keys:
        raise InputError(
            f"{path}: experiment and redraw belong on the command line. To build on a recipe, list it under defaults"
        )
    picks, others = _split_defaults(keys.pop("defaults", []))
    nested: Keys = {}
    if others not in ([], ["_self_"]):
        nested["defaults"] = with_self(others)
    for key, value in (*picks.items(), *keys.items()):
        group, dotted, name = key.partition(".")
        if dotted:
            value = {name: value}
        elif key in GROUPS and isinstance(value, str):
            value = {"name": value}
        if isinstance(value, dict) and isinstance(nested.get(group), dict):
            value = nested[group] | value
        nested[group] = value
    return nested


def with_self(defaults: list[object]) -> list[object]:
    """A `defaults` list in which the file's own keys come last, unless it says otherwise."""
    return defaults if "_self_" in defaults else [*defaults, "_self_"]


def _split_defaults(defaults: object) -> tuple[Keys, list[object]]:
    """The picks from our groups in a `defaults` list, and its other entries, which are Hydra's to compose."""
    picks = {}
    others = []
    for entry in defaults if isinstance(defaults, list) else [defaults]:
        if isinstance(entry, dict) and len(entry) == 1:
            ((written, name),) = entry.items()
            group = written.removeprefix("override ").lstrip("/")
            if group in (*GROUPS, "study", "method"):
                picks[group] = name
                continue
        others.append(entry)
    return picks, others


def _mapping(node: yaml.MappingNode, key: str) -> Keys:
    mapping = {}
    for name, item in node.value:
        if not isinstance(name, yaml.ScalarNode) or name.value in mapping:
            raise InputError(f"the key on line {name.start_mark.line + 1} is given twice, or is not a name")
        mapping[name.value] = _value(item, f"{key}.{name.value}".lstrip("."))
    return mapping


def _value(node: yaml.Node, key: str) -> object:
    """Scalars are read as on the command line, not by YAML 1.1, in which 1e6 is text, 010 is 8 and `no` is false."""
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, key) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, key)
    assert isinstance(node, yaml.ScalarNode)
    text = node.value
    is_quoted = bool(node.style)
    if is_quoted or (is_text(key) and text not in ("", "null")) or re.fullmatch(LONG_DECIMAL, text):
        return text
    has_stray_underscore = re.search(r"_(?!\d)", text)
    if _NUMBER.fullmatch(text) and not has_stray_underscore:
        return float(text) if re.search("[.eE]", text) else int(text)
    return _WORDS.get(text.lower(), text)
