"""Import a plug-in's file, and know when to import it again."""

import hashlib
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sim.support.checks import InputError
from sim.support.fingerprint import file_hash
from sim.support.neighbours import ModuleSource, Neighbours


class DataFile(os.PathLike[str]):
    """A file that your plug-in reads. Its content is part of the key of every result that rests on it.

    Use it in place of the path, as in `np.loadtxt(WEIGHTS)`. When the file changes, results are computed afresh.

    Parameters
    ----------
    path : str or Path
        For a file beside the plug-in, give `Path(__file__).with_name("weights.csv")`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).expanduser().absolute()
        if not self._path.is_file():
            raise InputError(f"there is no file {self._path}")

    def __fspath__(self) -> str:
        return str(self._path)

    def __repr__(self) -> str:
        return f"DataFile({self._path.name!r})"

    def __fingerprint__(self) -> list[object]:
        return [file_hash(self._path)]


class _Imported(NamedTuple):
    """A module, and the hash of each file that it was made from."""

    module: ModuleType
    hashes: dict[Path, str]


_IMPORTED: dict[Path, _Imported] = {}


def forget_imports() -> None:
    """Have every file imported again when it is next named, since what it reads may have changed. A run begins so."""
    _IMPORTED.clear()


def import_file(path: Path) -> ModuleType:
    path = path.expanduser().resolve()
    known = _IMPORTED.get(path)
    if known is None or any(file_hash(file) != then for file, then in known.hashes.items()):
        known = _IMPORTED[path] = _import(ModuleSource(path, path.read_bytes()))
    return known.module


def _import(source: ModuleSource) -> _Imported:
    # The name goes into stored keys, so that any edit of the file counts.
    module = ModuleType(f"sharesim_plugin_{hashlib.sha256(source.text).hexdigest()[:16]}")
    module.__file__ = str(source.path)
    folder = source.path.parent
    neighbours = Neighbours.of(source)
    with neighbours:
        before = set(sys.modules)
        sys.modules[module.__name__] = module
        sys.path.insert(0, str(folder))
        try:
            neighbours.run(source, module)
        finally:
            sys.path.remove(str(folder))
            _forget_others(set(sys.modules) - before - set(neighbours.sources), folder)
    files = [source.path, *(neighbour.path for neighbour in neighbours.sources.values())]
    files += [Path(value) for value in vars(module).values() if isinstance(value, DataFile)]
    return _Imported(module, {file: file_hash(file) for file in files})


def _forget_others(names: set[str], folder: Path) -> None:
    """A neighbour that `importlib` was asked for must not be left for the next plug-in to find."""
    for name in names:
        if getattr(sys.modules[name], "__file__", None) == str(folder / f"{name}.py"):
            del sys.modules[name]
