"""A run's folder: claiming it, and the record in `run.json` of what it holds."""

import filecmp
import itertools
import json
import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from sim.support.checks import InputError
from sim.support.files import DRAFT, write_json, write_text
from sim.version import __version__

FORMAT = 1
RECORD, CONFIG, RESULTS, SUMMARY = "run.json", "config.yaml", "results.csv", "summary.json"
WORKBOOK, PAGE, LAYOUT, FIGURES, REPLACED = "results.xlsx", "report.html", "report.json", "figures", "replaced"
_OUTPUTS = (RESULTS, SUMMARY, WORKBOOK, PAGE, LAYOUT)
_OURS = (CONFIG, *_OUTPUTS, FIGURES)
_FIELDS: dict[str, Any] = {"format": int, "study": str, "finished": bool, "versions": dict, "text_columns": list | None}
# A new version of one of these could change the draws, or a fit's last digits.
_DRAWING = ("numpy", "numba", "scikit-learn")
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
    from filelock import FileLock, Timeout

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
    faults = [name for name, kind in _FIELDS.items() if name not in record or not isinstance(record[name], kind)]
    faults += ["text_columns"] * (record.get("finished") is True and record.get("text_columns") is None)
    if faults and not newer:
        raise InputError(f"{path} is damaged: it has no proper `{faults[0]}`. Restore it, or name another folder")
    if newer:
        raise InputError(
            f"{folder} has format {record['format']}, newer than this sharesim's {FORMAT}. Upgrade sharesim"
        )
    return record


def existing_record(folder: Path) -> dict[str, Any]:
    if (record := read_record(folder)) is None:
        raise InputError(f"{folder} is not a run's folder: it has no {RECORD}")
    return record


def config_text(keys: dict[str, Any]) -> str:
    return yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)


def versions() -> dict[str, str]:
    ours = {"sharesim": __version__, "python": platform.python_version()}
    return ours | {name: metadata.version(name) for name in _LIBRARIES}


class Occupancy:
    """One run's use of a claimed folder. At every moment the folder's files belong to one design.

    What an earlier run left moves to `replaced/1`, `replaced/2` and so on, with its config and record. It is
    dropped again only if this run ends with the same config and the same table.
    """

    def __init__(self, folder: Path, study: str, command: str, config: str) -> None:
        self._folder, self._config, self._kept = folder, config, None
        self.before = read_record(folder)
        self._record: dict[str, Any] = {"format": FORMAT, "study": study, "finished": False, "command": command}
        self._record |= {"versions": versions(), "text_columns": None}
        seen = [*self.before.get("earlier_versions", []), self.before["versions"]] if self.before else []
        if earlier := [
            each for k, each in enumerate(seen) if each != self._record["versions"] and each not in seen[:k]
        ]:
            self._record["earlier_versions"] = earlier
        if self.before:
            self._kept = self._set_aside(self.before)
        write_json(folder / RECORD, self._record)
        write_text(folder / CONFIG, config)

    def version_warning(self) -> str | None:
        now, earlier = self._record["versions"], self._record.get("earlier_versions", [])
        changes = {
            f"{name} {each[name]} (now {now[name]})"
            for each in earlier
            for name in _DRAWING
            if each.get(name, now[name]) != now[name]
        }
        if not changes:
            return None
        return (
            f"this folder was also filled under {', '.join(sorted(changes))}. Draws and fits could differ between "
            "versions, so its numbers may not be those of a fresh run. run.json keeps each set of versions."
        )

    def finish(self, text_columns: list[str]) -> None:
        """`text_columns` names the columns of the table that are not numbers."""
        write_json(self._folder / RECORD, self._record | {"finished": True, "text_columns": text_columns})
        kept = self._kept
        if kept and all(
            (kept / name).is_file() and filecmp.cmp(kept / name, self._folder / name, False)
            for name in (CONFIG, RESULTS)
        ):
            shutil.rmtree(kept)
            with suppress(OSError):
                kept.parent.rmdir()

    def _set_aside(self, before: dict[str, Any]) -> Path | None:
        folder, config = self._folder, self._folder / CONFIG
        outputs = [name for name in (*_figure_files(folder), *_OUTPUTS) if (folder / name).exists()]
        if not outputs and (not config.exists() or config.read_bytes() == self._config.encode()):
            return None
        kept = next(path for k in itertools.count(1) if not (path := folder / REPLACED / str(k)).exists())
        (kept / FIGURES).mkdir(parents=True)
        write_json(kept / RECORD, before)
        if config.exists():
            shutil.copy(config, kept)
        write_json(folder / RECORD, before | {"finished": False, "text_columns": None})
        for name in outputs:
            (folder / name).replace(kept / name)
        return kept


def _figure_files(folder: Path) -> list[str]:
    """Only the files that the report's layout names are ours."""
    try:
        names = {Path(item["name"]).name for item in json.loads((folder / LAYOUT).read_bytes())["items"]}
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [f"{FIGURES}/{name}.{suffix}" for name in sorted(names) for suffix in ("csv", "png", "pdf", "svg")]
