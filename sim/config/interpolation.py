"""`${…}`, resolved by OmegaConf. The name of a column stays text, whatever it holds."""

import re
from collections.abc import Callable

from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import InterpolationKeyError, OmegaConfBaseException

from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.keys import Keys, root
from sim.support.checks import InputError, shown


def is_name(key: str) -> bool:
    """Whether it holds the name of a column or the like, in which `${` means nothing."""
    return root(key) in KEYS and KEYS[root(key)].is_text and not KEYS[root(key)].is_path


def _each_text(value: object, change: Callable[[str], str]) -> object:
    if type(value) is list:
        return [_each_text(item, change) for item in value]
    if type(value) is dict:
        return {key: _each_text(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def escaped(value: object) -> object:
    """A value that OmegaConf resolves to the one given."""
    return _each_text(value, lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def escaped_values(keys: Keys) -> Keys:
    """Resolved keys, in the form in which composing them again changes nothing."""
    return {key: value if is_name(key) else escaped(value) for key, value in keys.items()}


def escaped_names(keys: Keys) -> Keys:
    return {key: escaped(value) if is_name(key) else value for key, value in keys.items()}


def unescaped_names(keys: Keys) -> Keys:
    def restored(text: str) -> str:
        return re.sub(r"(\\*)\1\\\$\{", r"\1${", text)

    return {key: _each_text(value, restored) if is_name(key) else value for key, value in keys.items()}


def interpolates(key: str, value: object) -> bool:
    """Whether there is a `${…}` to resolve anywhere in this key's value."""
    if type(value) is dict:
        return interpolates(key, list(value.values()))
    if type(value) is list:
        return any(interpolates(key, item) for item in value if type(item) not in (int, float))
    return isinstance(value, str) and "${" in value and not is_name(key)


def resolve(wanted: list[str], config: Keys) -> Keys:
    """The values of these dotted keys. `config` is nested, and has every key that they may refer to."""
    if not OmegaConf.has_resolver("now"):
        setup_globals()
    # A long list takes OmegaConf a while, so it is handed only the keys that are mentioned.
    words = re.findall(r"\w+", str([_at(config, name) for name in wanted]))
    mentioned = {*map(root, wanted), *words}
    handed = {name: value for name, value in config.items() if name in mentioned}
    resolved = {}
    key = wanted[0]
    try:
        tree = OmegaConf.create(escaped_names(handed), flags={"allow_objects": True})
        for key in wanted:
            resolved[key] = unwrapped(OmegaConf.select(tree, key, throw_on_missing=True))
    except (OmegaConfBaseException, RecursionError) as error:
        raise InputError(f"cannot resolve {key}={shown(_at(config, key))}: {_cause(error)}") from None
    return resolved


def unwrapped(value: object) -> object:
    """OmegaConf's containers as plain lists and dicts, resolved."""
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


def _cause(error: Exception) -> str:
    # OmegaConf has no type of its own for a circle of references.
    if "recursi" in repr(error).lower():
        return "it refers to itself, directly or through other keys"
    cause = str(error).splitlines()[0][:200]
    if isinstance(error, InterpolationKeyError):
        return f"{cause}. It can name any key of this study that has a value"
    return cause


def _at(config: Keys, key: str) -> object:
    group, dotted, name = key.partition(".")
    return config[group][name] if dotted else config[group]
