"""Read one recipe or group file, in the form in which Hydra can merge it with others."""

import json
import re
from pathlib import Path

import yaml

from sim.config.request import GROUPS
from sim.config.values import with_absolute_paths
from sim.studies.shared.catalogue import is_text
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import loses_digits
from sim.support.checks import InputError

MAX_BYTES = 20 * 10**6
# The value of a key that a group's file will give.
FROM_ITS_FILE = "<from its file>"
_PICK = "_pick_"
_MERGE = "tag:yaml.org,2002:merge"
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
            # Hydra's own keys may lie deeper, as hydra.run.dir does.
            for part in reversed(name.split(".") if group == "hydra" else [name]):
                value = {part: value}
        elif key in GROUPS and isinstance(value, str):
            value = {"name": value}
        if isinstance(value, dict) and isinstance(nested.get(group), dict):
            value = _merged(nested[group], value) if group == "hydra" else nested[group] | value
        nested[group] = value
    return nested


def _merged(first: Keys, second: Keys) -> Keys:
    both = [key for key in first if isinstance(first[key], dict) and isinstance(second.get(key), dict)]
    return first | second | {key: _merged(first[key], second[key]) for key in both}


def with_self(defaults: list[object]) -> list[object]:
    """A `defaults` list in which the file's own keys come last, unless it says otherwise."""
    return defaults if "_self_" in defaults else [*defaults, "_self_"]


def _split_defaults(defaults: object) -> tuple[Keys, list[object]]:
    """The picks from our groups that are simply keys of this file; and the entries that are Hydra's to compose.

    A pick is such an entry if its place in the list can matter. An `override` has the place of what it overrides.
    """
    entries = defaults if isinstance(defaults, list) else [defaults]
    has_order = any(_pick(entry) is None for entry in with_self(entries)[:-1])
    picks = {}
    others: list[object] = []
    for entry in entries:
        pick = _pick(entry)
        if pick is None:
            others.append(entry)
        elif has_order and not _overrides(entry):
            others.append(f"/{_PICK}{json.dumps(pick).encode().hex()}")
        else:
            picks[pick[0]] = pick[1]
    return picks, others


def _overrides(entry: object) -> bool:
    return isinstance(entry, dict) and any(group.startswith("override ") for group in entry)


def _pick(entry: object) -> tuple[str, object] | None:
    if not isinstance(entry, dict) or len(entry) != 1:
        return None
    ((written, name),) = entry.items()
    group = written.removeprefix("override ").lstrip("/")
    return (group, name) if group in (*GROUPS, "study", "method") else None


def pick_in(config_path: str) -> tuple[str, object] | None:
    """The group and the name, if this is the path under which a pick was handed to Hydra."""
    match = re.fullmatch(rf"/?{_PICK}([0-9a-f]+)(\.yaml)?", config_path)
    return None if match is None else tuple(json.loads(bytes.fromhex(match[1])))


def _mapping(node: yaml.MappingNode, key: str) -> Keys:
    """Its own keys win over those that `<<` merges in, and of those the earlier win."""
    mapping = {}
    merged: Keys = {}
    for name, item in node.value:
        line = name.start_mark.line + 1
        if name.tag == _MERGE:
            for source in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                if not isinstance(source, yaml.MappingNode):
                    raise InputError(f"<< on line {line} takes a mapping, or a list of mappings")
                merged = _mapping(source, key) | merged
        elif not isinstance(name, yaml.ScalarNode) or name.value in mapping:
            raise InputError(f"the key on line {line} is given twice, or is not a name")
        else:
            mapping[name.value] = _value(item, f"{key}.{name.value}".lstrip("."))
    return merged | mapping


def _value(node: yaml.Node, key: str) -> object:
    """Scalars are read as on the command line, not by YAML 1.1, in which 1e6 is text, 010 is 8 and `no` is false."""
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, key) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, key)
    assert isinstance(node, yaml.ScalarNode)
    text = node.value
    is_quoted = bool(node.style)
    if is_quoted or (is_text(key) and text not in ("", "null")) or loses_digits(text):
        return text
    has_stray_underscore = re.search(r"_(?!\d)", text)
    if _NUMBER.fullmatch(text) and not has_stray_underscore:
        return float(text) if re.search("[.eE]", text) else int(text)
    return _WORDS.get(text.lower(), text)
