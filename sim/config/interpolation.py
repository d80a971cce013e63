"""`${…}`, resolved by OmegaConf. The name of a column stays text, whatever it holds."""

import re
from collections.abc import Callable
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import InterpolationKeyError, OmegaConfBaseException

from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.keys import Keys, root
from sim.support.checks import InputError, shown


def is_name(key: str) -> bool:
    return root(key) in KEYS and KEYS[root(key)].is_text and not KEYS[root(key)].is_path


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if type(value) is list:
        return [_each_text(item, change) for item in value]
    if type(value) is dict:
        return {key: _each_text(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def escaped(value: Any) -> Any:
    """A value that OmegaConf resolves to the one given."""
    return _each_text(value, lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def escaped_names(keys: Keys) -> Keys:
    return {key: escaped(value) if is_name(key) else value for key, value in keys.items()}


def unescaped_names(keys: Keys) -> Keys:
    def restored(text: str) -> str:
        return re.sub(r"(\\*)\1\\\$\{", r"\1${", text)

    return {key: _each_text(value, restored) if is_name(key) else value for key, value in keys.items()}


def interpolates(key: str, value: Any) -> bool:
    if type(value) in (list, dict):
        items = value.values() if type(value) is dict else value
        return any(interpolates(key, item) for item in items if type(item) not in (int, float))
    return isinstance(value, str) and "${" in value and not is_name(key)


def resolve(wanted: list[str], config: Keys) -> Keys:
    """The values of these dotted keys. `config` is nested, and has every key that they may refer to."""
    if not OmegaConf.has_resolver("now"):
        setup_globals()
    found, key = {}, wanted[0]
    # A long list takes OmegaConf a while, so it is handed only the keys that are mentioned.
    mentioned = {*map(root, wanted), *re.findall(r"\w+", str([_at(config, name) for name in wanted]))}
    try:
        tree = OmegaConf.create(
            escaped_names({k: v for k, v in config.items() if k in mentioned}), flags={"allow_objects": True}
        )
        for key in wanted:
            value = OmegaConf.select(tree, key, throw_on_missing=True)
            found[key] = OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
    except (OmegaConfBaseException, RecursionError) as error:
        cause = (
            "it refers to itself, directly or through other keys"
            if "ecursi" in f"{error!r}"
            else str(error).splitlines()[0]
        )
        hint = ". It can name any key of this study that has a value" * isinstance(error, InterpolationKeyError)
        raise InputError(f"cannot resolve {key}={shown(_at(config, key))}: {cause[:200]}{hint}") from None
    return found


def _at(config: Keys, key: str) -> Any:
    group, dotted, name = key.partition(".")
    return config[group][name] if dotted else config[group]
