"""Recipes: YAML files of config keys, shipped in `experiments/` or kept by a user."""

import re
from pathlib import Path
from typing import Any

import yaml

from sim.model.checks import InputError, shown, suggestion
from sim.studies.overrides import LONG_DECIMAL
from sim.studies.request import Request
from sim.studies.schema import TEXT_LISTS, TEXTS

MAX_BYTES = 20 * 10**6
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, ".inf": float("inf")}
_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?")


def shipped(name: str) -> Path:
    """The folder `conf` or `experiments`: inside an installed package, or else in the checkout."""
    package = Path(__file__).parents[1]
    return package / "shipped" / name if (package / "shipped").is_dir() else package.parent / name


def recipe_names() -> list[str]:
    return sorted(path.stem for path in shipped("experiments").glob("*.yaml"))


def find_recipe(name: str, config_dir: Path | None = None) -> Path:
    """A path to a YAML file, or a name in the user's `config_dir` or among the shipped recipes."""
    if name.endswith((".yaml", ".yml")):
        if not (path := Path(name).expanduser()).is_file():
            raise InputError(f"experiment: there is no file {name}")
        return path
    folders = [] if config_dir is None else [config_dir / "experiment", config_dir]
    found = [path for folder in [*folders, shipped("experiments")] if (path := folder / f"{name}.yaml").is_file()]
    if len(found) > 1:
        raise InputError(f"experiment={name} could be {found[0]} or {found[1]}. Rename yours, or give its path")
    if not found:
        raise InputError(
            f"experiment: there is no recipe {shown(name)}.{suggestion(name, recipe_names())} "
            "sharesim --help lists ours; give your own as experiment=path/to/file.yaml"
        )
    return found[0]


def read_recipe(path: Path) -> Request:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a recipe")
    try:
        node = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        if not isinstance(node, yaml.MappingNode):
            raise InputError("a recipe is lines of `key: value`, with a space after each colon")
        return _request(_value(node, ""), path.parent)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        cause = f"line {mark.line + 1}: {problem}" if mark else str(error).splitlines()[0]
        raise InputError(f"{path} is not valid YAML: {cause}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _request(keys: dict[str, Any], home: Path) -> Request:
    request, sweeps, defaults = Request(), keys.pop("sweep", {}), keys.pop("defaults", [])
    if not isinstance(sweeps, dict) or not all(isinstance(values, list) and values for values in sweeps.values()):
        raise InputError("sweep must give a list of values for each of its keys")
    if "experiment" in keys or "redraw" in keys:
        raise InputError("experiment and redraw belong on the command line. To gather recipes, use study: collection")
    # Hydra's own way to pick from a group is a `defaults` entry such as `override /task: regression`.
    for entry in defaults if isinstance(defaults, list) else [defaults]:
        if entry != "_self_" and not isinstance(entry, dict):
            raise InputError(f"defaults can only pick from a group, as in `override /task: regression`: {entry}")
        for group, name in entry.items() if isinstance(entry, dict) else ():
            request.set(group.rpartition("/")[2].removeprefix("override "), name, home)
    for key, value in keys.items():
        request.set(key, value, home)
    for key, values in sweeps.items():
        request.sweep(key, values, home)
    return request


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
    if node.style or (key in TEXTS + TEXT_LISTS and text not in ("", "null")) or re.fullmatch(LONG_DECIMAL, text):
        return text
    if _NUMBER.fullmatch(text) and not re.search(r"_(?!\d)", text):
        return float(text) if re.search("[.eE]", text) else int(text)
    return _WORDS.get(text.lower(), text)
