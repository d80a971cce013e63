"""Texts in which `${` stands for itself. The name of a column stays text, whatever it holds."""

import re
from collections.abc import Callable

from sim.studies.shared.catalogue import KEYS, is_text
from sim.studies.shared.keys import Keys, root


def is_name(key: str) -> bool:
    """Whether it holds the name of a column or the like, in which `${` means nothing."""
    return root(key) in KEYS and is_text(key) and KEYS[root(key)].is_text and not KEYS[root(key)].is_path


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


def escaped_names(keys: Keys) -> Keys:
    return {key: escaped(value) if is_name(key) else value for key, value in keys.items()}


def unescaped_names(keys: Keys) -> Keys:
    def restored(text: str) -> str:
        return re.sub(r"(\\*)\1\\\$\{", r"\1${", text)

    return {key: each_text(value, restored) if is_name(key) else value for key, value in keys.items()}
