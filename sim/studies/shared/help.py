"""A study's help, from its declared keys."""

import textwrap

from sim.studies.shared.catalogue import STUDIES
from sim.studies.shared.keys import EVERY_RUN, Key
from sim.studies.shared.replay import written


def study_help(words: list[str]) -> str:
    """The help of the first study among these words, if there is one."""
    study = next((word for word in words if word in STUDIES), None)
    if study is None:
        return ""
    own = {key.name: key for key in STUDIES[study]}.values()
    return "\n".join([f"Keys of study={study}", *map(_line, own), "", "Keys of every run", *map(_line, EVERY_RUN)])


def _line(key: Key) -> str:
    parts = f" ({', '.join(f'{key.name}.{part}' for part in key.parts)})" if key.parts else ""
    default = "" if key.default is None else f" [default {written(key.default)}]"
    return textwrap.fill(
        f"{key.name:16}{key.help}{parts}{default}", 100, initial_indent="  ", subsequent_indent=" " * 18
    )
