"""A hash of a user's object that changes whenever its behaviour could.

The rule: an object is what pickle would save of it, and a function or class is its code with everything that the
code names. Installed code is its name, version and file. What cannot be described never matches a stored result.
A class of ours may say what counts of it in `__fingerprint__`. Nothing is imported, registered or changed on the way.
"""

import csv
import dis
import hashlib
import importlib.metadata
import importlib.util
import inspect
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import CellType, CodeType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)


def fingerprint(value: object, editable: str = "") -> str:
    """The hash. `editable` names an installed module whose code counts as the user's own does."""
    hasher = hashlib.sha256()
    # Each object's place in the walk. Holding the object keeps its id from being used again.
    seen: dict[int, tuple[int, object]] = {}
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if type(item) is bytes:
            hasher.update(item + b"\0")
        elif type(item) in _PLAIN:
            hasher.update(f"{item!a}\0".encode())
        elif type(item) is not tuple and id(item) in seen:
            hasher.update(f"again {seen[id(item)][0]}\0".encode())
        else:
            if type(item) is not tuple:
                seen[id(item)] = len(seen), item
            parts = _parts(item, editable)
            hasher.update(f"{type(item).__name__} {len(parts)}\0".encode())
            waiting += reversed(parts)
    return hasher.hexdigest()[:32]


def is_installed(module: ModuleType) -> bool:
    """Whether a module is sharesim's, Python's or a library's, and not the user's own."""
    name = module.__name__.partition(".")[0]
    return name != "__main__" and (name == "sim" or _in_library(name, vars(module).get("__file__")))


@cache
def _in_library(name: str, file: str | None) -> bool:
    if file is None:
        return name in sys.stdlib_module_names
    if file.startswith(_INSTALLED) or "site-packages" in file or "dist-packages" in file:
        return True
    path = Path(file)
    return any(path.relative_to(folder).as_posix() in _installed_in(folder) for folder in path.parents)


@cache
def _installed_in(folder: Path) -> set[str]:
    """The files that an installer has put in a folder, as `pip install --target` does."""
    records = (each.read_text("RECORD") or "" for each in importlib.metadata.distributions(path=[str(folder)]))
    return {row[0] for record in records for row in csv.reader(record.splitlines()) if row}


def _parts(value: Any, editable: str) -> list[object]:
    """The objects that decide how this one behaves."""
    kind = type(value)
    if kind in (list, tuple):
        return list(value)
    if kind in (dict, MappingProxyType):
        return list(value.items())
    if kind in (set, frozenset):
        return [*sorted(map(fingerprint, value))]
    if kind is np.ndarray:
        return [str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()]
    if hasattr(kind, "__fingerprint__"):
        return list(value.__fingerprint__())
    if kind is CodeType:
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames, *_imported(value)]
    if issubclass(kind, property):
        return [value.fget]
    if kind is cached_property:
        return [value.func]
    if kind in (staticmethod, classmethod):
        return [value.__func__]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if issubclass(kind, ModuleType | type) or inspect.isfunction(value):
        return _definition(value, editable)
    wrapped = inspect.getattr_static(value, "__wrapped__", None) if callable(value) else None
    if wrapped is None:
        return _pickled(value)
    if kind.__module__.startswith("numba.") or hasattr(kind, "cache_info"):
        # A function that is compiled or cached is still that function.
        return [kind, wrapped, None]
    home = sys.modules.get(kind.__module__, sys.modules["__main__"])
    return [kind, wrapped, _pickled(value) if is_installed(home) else vars(value)]


def _pickled(value: object) -> list[object]:
    """What pickle would save: how to make the object, its state, and its items."""
    try:
        saved = value.__reduce_ex__(4)
    except Exception:
        # A lock, an open file or a generator.
        return [uuid.uuid4().hex]
    if isinstance(saved, str):
        return [getattr(value, "__module__", None), saved]
    return [type(value), *saved[:3], *(list(items or ()) for items in saved[3:5])]


def _definition(value: Any, editable: str) -> list[object]:
    """The parts of a module, a class or a function."""
    is_module = isinstance(value, ModuleType)
    # A plug-in's neighbour has no place in `sys.modules`.
    home = value if is_module else sys.modules.get(value.__module__ or "")
    # The module of a `file.py:name` plug-in is named after its text, so any edit of that file counts.
    name = [home.__name__ if home else value.__module__, None if is_module else value.__qualname__]
    closure = [_held(cell) for cell in value.__closure__ or ()] if inspect.isfunction(value) else []
    if home is not None and is_installed(home) and home.__name__ != editable:
        package = sys.modules.get(home.__name__.partition(".")[0], home)
        return [*name, str(vars(package).get("__version__")), _source_hash(vars(home).get("__file__")), closure]
    if inspect.isfunction(value):
        scope = value.__globals__
        used = {word: scope[word] for word in sorted(_names(value.__code__)) if word in scope}
        return [*name, value.__code__, value.__defaults__, value.__kwdefaults__, closure, used, vars(value)]
    members = {key: member for key, member in vars(value).items() if _bears_on_behaviour(key, member)}
    return [*name, members, () if is_module else value.__bases__]


def _bears_on_behaviour(key: str, member: object) -> bool:
    """False for what Python keeps in a class or a module for its own bookkeeping."""
    is_bookkeeping = key.startswith(("__", "_abc_")) and not inspect.isroutine(member)
    # From Python 3.14 on, a function gives the annotations.
    return not is_bookkeeping and not key.startswith("__annotate") and not _is_slot(member)


def _is_slot(member: object) -> bool:
    return (
        inspect.isdatadescriptor(member)
        and type(member).__module__ in ("builtins", "collections", "_collections")
        and not isinstance(member, property)
    )


def _held(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))


def _imported(code: CodeType) -> Iterator[str]:
    """The hashes of the user's own files that this code imports when it runs."""
    for instruction in dis.get_instructions(code):
        if instruction.opname != "IMPORT_NAME":
            continue
        name = instruction.argval.partition(".")[0]
        # A plug-in's `__neighbours__` stand for the files that they hold.
        if name in ("", "sim", "__main__") or "__neighbours__" in code.co_names:
            continue
        spec = vars(sys.modules[name]).get("__spec__") if name in sys.modules else importlib.util.find_spec(name)
        if spec is not None and spec.has_location and not _in_library(name, spec.origin):
            folders = spec.submodule_search_locations or ()
            inside = sorted(str(path) for folder in folders for path in Path(folder).rglob("*.py"))
            yield from map(_source_hash, [spec.origin, *inside])


def _source_hash(file: str | None) -> str:
    """The hash of a module's file, or nothing if it has no Python source."""
    return file_hash(Path(file)) if file is not None and file.endswith(".py") else ""


def file_hash(path: Path) -> str:
    """The hash of a file's contents, or nothing if there is no such file."""
    if not path.is_file():
        return ""
    status = path.stat()
    return _hash_as_of(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1024)
def _hash_as_of(path: Path, changed: int, size: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
