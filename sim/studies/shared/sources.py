"""The copy of its plug-ins and group files that a run's folder holds, so that it tops up where the originals are gone.

Only a run reads the copy as code. Opening or redrawing a folder does not.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from sim.studies.shared.folder import CONFIG, SOURCES, existing_record, read_record
from sim.studies.shared.keys import Keys
from sim.support.checks import InputError
from sim.support.plugin_files import imported_sources

_FUNCTION = re.compile(r"(?<=\.py):\w+$")


@dataclass(frozen=True)
class Sources:
    """The text of each copy by its path in the folder; and for each path that the config names, that of its copy."""

    texts: dict[str, bytes] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)

    @classmethod
    def in_use(cls, config: str, folder: Path | None) -> "Sources":
        """The files that this run has imported, and its `config_dir`. The copies lie as they do to one another."""
        texts = imported_sources()
        if not texts and "config_dir:" not in config:
            return cls()
        keys = yaml.safe_load(config)
        paths = {text: Path(text).resolve() for text in map(_path_in, _texts_in(keys)) if text.endswith(".py")}
        named = {text: path for text, path in paths.items() if path in texts}
        if "config_dir" in keys:
            groups = named[keys["config_dir"]] = Path(keys["config_dir"]).resolve()
            texts |= {path: path.read_bytes() for path in _group_files(groups)}
        if not texts:
            return cls()
        root = Path(os.path.commonpath([*(path.parent for path in texts), *(path.parent for path in named.values())]))
        if folder and root.is_relative_to(folder.resolve() / SOURCES):
            root = folder.resolve() / SOURCES

        def copy_of(path: Path) -> str:
            return f"{SOURCES}/{path.relative_to(root).as_posix()}"

        copies = {text: copy_of(path) for text, path in named.items()}
        return cls({copy_of(path): text for path, text in texts.items()}, copies)

    @classmethod
    def stored_in(cls, folder: Path) -> "Sources":
        record = existing_record(folder)
        names = [name for name in record.files if name.startswith(f"{SOURCES}/") and (folder / name).is_file()]
        return cls({name: (folder / name).read_bytes() for name in names}, record.copies)


def with_copies(recipe: Path, keys: Keys) -> Keys:
    """A recipe's keys. If it is a run's config, the copy stands in for each file that is gone."""
    try:
        record = read_record(recipe.parent) if recipe.name == CONFIG else None
    except InputError:
        # A recipe may lie beside some other program's run.json.
        return keys
    copies = {} if record is None else record.copies
    gone = {path: str((recipe.parent / copy).absolute()) for path, copy in copies.items() if not Path(path).exists()}

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(moved, value))
        if isinstance(value, str) and (path := _path_in(value)) in gone:
            return gone[path] + value.removeprefix(path)
        return value

    return dict(moved(keys)) if gone else keys


def _path_in(text: str) -> str:
    return _FUNCTION.sub("", text)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _group_files(config_dir: Path) -> list[Path]:
    """A run's folder may lie among them, and is no group."""
    return [path for path in sorted(config_dir.glob("*/*")) if path.suffix in (".yaml", ".yml") and path.name != CONFIG]
