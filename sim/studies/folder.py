"""A run's folder: claiming it, and the record in `run.json` of what it holds."""

import itertools
import json
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sim.model.checks import InputError
from sim.model.files import DRAFT, write_json
from sim.version import __version__

FORMAT = 1
RECORD, CONFIG, RESULTS, SUMMARY = "run.json", "config.yaml", "results.csv", "summary.json"
_OURS = (CONFIG, RESULTS, SUMMARY, "results.xlsx", "report.html", "report.json", "figures")
_LIBRARIES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "joblib", "hydra-core", "matplotlib", "gmpy2")


def new_folder(study: str) -> Path:
    """Making the folder is what reserves it, so runs that start together never share one."""
    stem = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{study}"
    with _writable(Path("outputs")):
        Path("outputs").mkdir(exist_ok=True)
        for attempt in itertools.count(1):
            folder = Path("outputs", stem if attempt == 1 else f"{stem}_{attempt}")
            try:
                folder.mkdir()
                break
            except FileExistsError:
                continue
    return folder


@contextmanager
def claimed(folder: Path, study: str) -> Iterator[None]:
    """Hold the folder's lock, which the operating system frees however the process ends."""
    lock = FileLock(folder / ".lock", timeout=0)
    record = read_record(folder)
    if record is None and (theirs := [name for name in _OURS if (folder / name).exists()]):
        raise InputError(f"out={folder} is not a run's folder, and its {theirs[0]} would be lost. Name another")
    if record is not None and record["study"] != study:
        raise InputError(f"out={folder} holds a run of study={record['study']}, which would be lost. Name another")
    with _writable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"out={folder} is in use by another run. Wait for it, or name another") from None
    try:
        for draft in (*folder.glob(f".*{DRAFT}"), *folder.glob(f"figures/.*{DRAFT}")):
            draft.unlink()
        yield
    finally:
        lock.release()


@contextmanager
def _writable(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"out: the folder {folder} cannot be written ({error.strerror}). Name another") from None


def read_record(folder: Path) -> dict[str, Any] | None:
    if not (path := folder / RECORD).is_file():
        return None
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or is not sharesim's. Restore it, or name another folder") from None
    if newer:
        raise InputError(
            f"{folder} has format {record['format']}, newer than this sharesim's {FORMAT}. Upgrade sharesim"
        )
    return record


def existing_record(folder: Path) -> dict[str, Any]:
    if (record := read_record(folder)) is None:
        raise InputError(f"{folder} is not a run's folder: it has no {RECORD}")
    return record


def write_record(folder: Path, study: str, command: str, text_columns: list[str] | None = None) -> None:
    """`text_columns` names the columns of a finished run's table that are not numbers."""
    versions = {"sharesim": __version__, "python": platform.python_version()}
    record = {
        "format": FORMAT,
        "study": study,
        "finished": text_columns is not None,
        "command": command,
        "versions": versions | {name: metadata.version(name) for name in _LIBRARIES},
        "text_columns": text_columns,
    }
    write_json(folder / RECORD, record)
