"""Finds the studies. Each is a folder of `sim.studies` with a `keys.py` and a `study.py`.

`keys.py` has the study's one subclass of `RunConfig`, and may have a `VOCABULARY` for its tables and figures. It is
loaded before every run, so it must import no heavy library.
`study.py` has the one subclass of `Study`, and is loaded only when needed.
"""

import functools
import importlib
import operator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import sim.studies
from sim.report.vocabulary import Vocabulary
from sim.studies.shared.keys import HYDRAS_FOLDERS, RunConfig, keys_of, root
from sim.studies.shared.vocabulary import SHARED_VOCABULARY

if TYPE_CHECKING:
    from sim.studies.shared.study import Study

# Messages name these first, and any other after them.
_BEST_KNOWN = ["validate", "game", "strategy", "claims", "search", "advise", "evaluate", "exhibit", "collection"]
_TEXT_PARTS = ("backend.address", *HYDRAS_FOLDERS)


def _declarations() -> dict[str, ModuleType]:
    folders = {path.parent.name for home in sim.studies.__path__ for path in Path(home).glob("*/keys.py")}
    others = sorted(folders.difference(_BEST_KNOWN, ["shared"]))
    return {name: importlib.import_module(f"sim.studies.{name}.keys") for name in (*_BEST_KNOWN, *others)}


def _subclass_in(module: ModuleType, base: type) -> Any:
    classes = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, base))
    (own,) = (each for each in classes if each.__module__ == module.__name__)
    return own


_DECLARATIONS = _declarations()
STUDIES: dict[str, type[RunConfig]] = {name: _subclass_in(module, RunConfig) for name, module in _DECLARATIONS.items()}
# Where studies declare a key with a help or a default of their own, the best known one's stands here.
KEYS = {name: key for config in reversed(STUDIES.values()) for name, key in keys_of(config).items()}
# A collection shows the items of any study, so every report has them all.
VOCABULARY = functools.reduce(
    operator.or_, (getattr(module, "VOCABULARY", Vocabulary()) for module in _DECLARATIONS.values()), SHARED_VOCABULARY
)


def is_text(key: str) -> bool:
    """Whether its value is never read as a number or a sweep."""
    return key in _TEXT_PARTS or (root(key) in KEYS and KEYS[root(key)].is_text)


def is_setting_of_method(key: str) -> bool:
    """Whether a dotted key, or one with parts, is about a method. Any that is not declared is."""
    return root(key) not in KEYS or root(key) == "fedavg"


def study_class(name: str) -> "type[Study[RunConfig]]":
    from sim.studies.shared.study import Study

    study: type[Study[RunConfig]] = _subclass_in(importlib.import_module(f"sim.studies.{name}.study"), Study)
    return study
