"""Import a plug-in's file with the user's own modules beside it, and know when to import it again.

Python has one table of modules, so two plug-ins' `helper.py` would be one. A plug-in's neighbours therefore stand in
that table only while its imports run. An import inside a function is wrapped in `with __neighbours__:` for that. A
hook of importlib's would not do: it is not asked for a name that is already in the table, and it does not travel to a
worker with the function, as a global does.
"""

import ast
import hashlib
import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sim.support.checks import InputError
from sim.support.fingerprint import file_hash, is_installed

_GLOBAL = "__neighbours__"
_IMPORTING = threading.RLock()


class ModuleSource(NamedTuple):
    """A folder with no `__init__.py` is a package of no text."""

    path: Path
    text: bytes

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"


class Neighbours(importlib.abc.Loader):
    """The modules in one folder that a plug-in imports, directly or not. It is their finder and their loader.

    It holds their sources, so a worker needs no copy of the files.
    """

    def __init__(self, sources: dict[str, ModuleSource]) -> None:
        self.sources = sources
        self._loaded: dict[str, ModuleType] = {}
        self._hidden: list[dict[str, ModuleType]] = []

    @classmethod
    def of(cls, plugin: ModuleSource) -> "Neighbours":
        folder = plugin.path.parent
        sources: dict[str, ModuleSource] = {}
        waiting = [plugin]
        while waiting:
            for name in _imported_names(waiting.pop()):
                if name not in sources and _is_neighbour(name, folder):
                    found = dict(_modules(name, folder))
                    sources |= found
                    waiting += found.values()
        return cls(sources)

    def __reduce__(self) -> tuple[object, ...]:
        return Neighbours, (self.sources,)

    def __fingerprint__(self) -> list[object]:
        return [(name, source.text) for name, source in sorted(self.sources.items())]

    def __enter__(self) -> None:
        _IMPORTING.acquire()
        if not self._hidden:
            self._hidden.append(self._take_out())
            sys.modules.update(self._loaded)
        else:
            self._hidden.append({})
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        hidden = self._hidden.pop()
        if not self._hidden:
            self._loaded = self._take_out()
            sys.modules.update(hidden)
        _IMPORTING.release()

    def _take_out(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self.sources if name in sys.modules}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self.sources:
            return None
        source = self.sources[name]
        folders = [str(source.path.parent)] if source.is_package else None
        return importlib.util.spec_from_file_location(
            name, source.path, loader=self, submodule_search_locations=folders
        )

    def exec_module(self, module: ModuleType) -> None:
        self.run(self.sources[module.__name__], module)

    def run(self, source: ModuleSource, module: ModuleType) -> None:
        """Run a file as this module, with its later imports of neighbours wrapped."""
        tree = _Wrapper(self.sources).visit(ast.parse(source.text, source.path))
        vars(module)[_GLOBAL] = self
        exec(compile(ast.fix_missing_locations(tree), source.path, "exec", dont_inherit=True), vars(module))


class _Wrapper(ast.NodeTransformer):
    def __init__(self, sources: dict[str, ModuleSource]) -> None:
        self._sources = sources

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.stmt:
        is_relative = isinstance(node, ast.ImportFrom) and node.level > 0
        if not is_relative and self._sources.keys().isdisjoint(_top_names(node)):
            return node
        return ast.copy_location(ast.With([ast.withitem(ast.Name(_GLOBAL, ast.Load()))], [node]), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        return self.visit_Import(node)


def _top_names(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        return [node.module.partition(".")[0]] if node.module and not node.level else []
    return [alias.name.partition(".")[0] for alias in node.names]


def _imported_names(source: ModuleSource) -> Iterator[str]:
    try:
        tree = ast.parse(source.text)
    except (SyntaxError, ValueError):
        # It is reported if the file is ever run.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from _top_names(node)


def _is_neighbour(name: str, folder: Path) -> bool:
    """A library that is in use stays as it is, and so does this very file if the program has imported it."""
    file, package = folder / f"{name}.py", folder / name / "__init__.py"
    loaded = sys.modules.get(name)
    if name in sys.stdlib_module_names or (loaded and is_installed(loaded)):
        return False
    if file.is_file() or package.is_file():
        return loaded is None or Path(getattr(loaded, "__file__", None) or "").resolve() not in (file, package)
    # As in Python, a plain folder gives way to any real module of its name.
    if not any((folder / name).glob("*.py")):
        return False
    elsewhere = importlib.machinery.PathFinder.find_spec(name)
    return elsewhere is None or elsewhere.origin is None


def _modules(name: str, folder: Path) -> Iterator[tuple[str, ModuleSource]]:
    """A module, or a package with all that it holds."""
    file = folder / f"{name}.py"
    if file.is_file() and not (folder / name / "__init__.py").is_file():
        yield name, ModuleSource(file, file.read_bytes())
        return
    for path in sorted((folder / name).rglob("*.py")):
        parts = path.relative_to(folder).with_suffix("").parts
        for depth in range(1, len(parts)):
            package = folder.joinpath(*parts[:depth], "__init__.py")
            yield ".".join(parts[:depth]), ModuleSource(package, package.read_bytes() if package.is_file() else b"")
        if path.stem != "__init__":
            yield ".".join(parts), ModuleSource(path, path.read_bytes())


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
    """A module, the hash of each file that it was made from, and those of them that are Python."""

    module: ModuleType
    hashes: dict[Path, str]
    sources: list[ModuleSource]


_IMPORTED: dict[Path, _Imported] = {}


def forget_imports() -> None:
    """Have every file imported again when it is next named, since what it reads may have changed. A run begins so."""
    _IMPORTED.clear()


def imported_sources() -> dict[Path, bytes]:
    """The text of each file that has been imported since `forget_imports`, as it was then."""
    return {source.path: source.text for imported in _IMPORTED.values() for source in imported.sources}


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
    sources = [each for each in (source, *neighbours.sources.values()) if each.path.is_file()]
    files = [source.path, *(neighbour.path for neighbour in neighbours.sources.values())]
    files += [Path(value) for value in vars(module).values() if isinstance(value, DataFile)]
    return _Imported(module, {file: file_hash(file) for file in files}, sources)


def _forget_others(names: set[str], folder: Path) -> None:
    """A neighbour that `importlib` was asked for must not be left for the next plug-in to find."""
    for name in names:
        if getattr(sys.modules[name], "__file__", None) == str(folder / f"{name}.py"):
            del sys.modules[name]
