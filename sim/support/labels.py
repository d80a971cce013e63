"""Statuses and settings, as they stand in a table."""

from collections.abc import Mapping
from enum import StrEnum

import yaml


class Word(StrEnum):
    """An enum that users meet as text: a member equals its word, and is printed and saved as that word."""

    __repr__ = str.__repr__


for dumper in (yaml.Dumper, yaml.SafeDumper):
    yaml.add_multi_representer(Word, lambda writer, word: writer.represent_str(word.value), dumper)


def settings_label(settings: Mapping[str, object]) -> str:
    """Settings as one line, such as `rounds=5 learning_rate=0.3`."""
    return " ".join(f"{name}={setting_text(value)}" for name, value in settings.items())


def setting_text(value: object) -> str:
    """A value on one line. A whole float is written as the whole number, so that 2 and 2.0 are labelled alike."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return " ".join(str(value).split())
