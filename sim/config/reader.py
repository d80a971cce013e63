"""Read one recipe or group file, in the form in which Hydra can merge it with others."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from sim.config.request import GROUPS, SWEEPER_PARAMS
from sim.config.values import with_absolute_paths
from sim.studies.shared.catalogue import is_text
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import loses_digits
from sim.studies.shared.sources import with_copies
from sim.support.checks import InputError, as_list

MAX_BYTES = 20 * 10**6
_MERGE = "tag:yaml.org,2002:merge"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, ".inf": float("inf")}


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
    """Groups and dotted keys are nested, so that Hydra can merge them. Its own keys are dotted, and so pass it by."""
    keys = with_copies(path, read_file(path))
    if "experiment" in keys or "redraw" in keys:
        raise InputError(
            f"{path}: experiment and redraw belong on the command line. To build on a recipe, list it under defaults"
        )
    nested: Keys = {}
    for key, value in (*_from_defaults(keys.pop("defaults", [])), *keys.items()):
        group, dotted, name = key.partition(".")
        if group == "hydra":
            nested |= _dotted(key, value)
            continue
        if dotted:
            value = {name: value}
        elif key in GROUPS and isinstance(value, str | list):
            value = {"name": value}
        if isinstance(value, dict) and isinstance(nested.get(group), dict):
            value = nested[group] | value
        nested[group] = value
    return nested


def _dotted(key: str, value: object) -> Keys:
    if not isinstance(value, dict) or key == SWEEPER_PARAMS:
        return {key: value}
    return {path: leaf for name, item in value.items() for path, leaf in _dotted(f"{key}.{name}", item).items()}


def _from_defaults(defaults: object) -> Iterator[tuple[str, object]]:
    """The keys that a `defaults` list stands for.

    Our groups have defaults without being listed, so Hydra would find nothing to override. `override /task: wide` is
    therefore the key `task: wide`. The other entries are Hydra's to compose.
    """
    others = []
    for entry in as_list(defaults):
        written, name = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else ("", None)
        group = written.removeprefix("override ").lstrip("/")
        is_ours = group in (*GROUPS, "method") or group.startswith("hydra/")
        if is_ours and (written.startswith("override ") or name == "???"):
            yield group, name
        else:
            others.append({f"/{group}": name} if is_ours else entry)
    if others not in ([], ["_self_"]):
        yield "defaults", others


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
    if any(map(str.isdigit, text)):
        for number in (int, float):
            with suppress(ValueError):
                return number(text)
    return _WORDS.get(text.lower(), text)
