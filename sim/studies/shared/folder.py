"""A run's folder: claiming it, and the record in `run.json` of what it holds."""

import filecmp
import itertools
import json
import platform
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from pathlib import Path
from types import UnionType

import yaml

from sim.support.checks import InputError
from sim.support.files import DRAFT, write_json, write_text
from sim.version import __version__

FORMAT = 1
RECORD = "run.json"
CONFIG = "config.yaml"
RESULTS = "results.csv"
SUMMARY = "summary.json"
WORKBOOK = "results.xlsx"
PAGE = "report.html"
LAYOUT = "report.json"
FIGURES = "figures"
REPLACED = "replaced"
_OUTPUTS = (RESULTS, SUMMARY, WORKBOOK, PAGE, LAYOUT)
_OURS = (CONFIG, *_OUTPUTS, FIGURES)
_REQUIRED: dict[str, type | UnionType] = {
    "format": int,
    "study": str,
    "finished": bool,
    "versions": dict,
    "text_columns": list | None,
}
# A new version of one of these could change the draws, or a fit's last digits.
_DRAWING = ("numpy", "numba", "scikit-learn")
_LIBRARIES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "joblib", "hydra-core", "matplotlib", "gmpy2")


@dataclass(frozen=True)
class RunRecord:
    """What `run.json` holds. `text_columns` names the table's columns that are not numbers, once there is a table."""

    study: str
    finished: bool
    command: str
    versions: dict[str, str]
    text_columns: list[str] | None = None
    # The other versions under which the folder's store was filled.
    earlier_versions: list[dict[str, str]] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        content = {"format": FORMAT, **asdict(self)}
        if not self.earlier_versions:
            del content["earlier_versions"]
        write_json(folder / RECORD, content)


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
    if record is not None and record.study != study:
        raise InputError(f"out={folder} holds a run of study={record.study}, which would be lost. Name another")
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


def read_record(folder: Path) -> RunRecord | None:
    path = folder / RECORD
    if not path.is_file():
        return None
    try:
        content = json.loads(path.read_bytes())
        is_newer = content["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or is not sharesim's. Restore it, or name another folder") from None
    if is_newer:
        raise InputError(
            f"{folder} has format {content['format']}, newer than this sharesim's {FORMAT}. Upgrade sharesim"
        )
    faults = [name for name, kind in _REQUIRED.items() if name not in content or not isinstance(content[name], kind)]
    if content.get("finished") is True and content.get("text_columns") is None:
        faults.append("text_columns")
    if faults:
        raise InputError(f"{path} is damaged: it has no proper `{faults[0]}`. Restore it, or name another folder")
    return RunRecord(
        content["study"],
        content["finished"],
        content.get("command", ""),
        content["versions"],
        content["text_columns"],
        content.get("earlier_versions", []),
    )


def existing_record(folder: Path) -> RunRecord:
    if (record := read_record(folder)) is None:
        raise InputError(f"{folder} is not a run's folder: it has no {RECORD}")
    return record


def config_text(keys: Mapping[str, object]) -> str:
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
        self._folder = folder
        before = read_record(folder)
        # The version of sharesim that last wrote here.
        self.earlier_version = before.versions.get("sharesim") if before else None
        now = versions()
        earlier: list[dict[str, str]] = []
        if before:
            for used in (*before.earlier_versions, before.versions):
                if used != now and used not in earlier:
                    earlier.append(used)
        self._record = RunRecord(study, False, command, now, earlier_versions=earlier)
        self._replaced = self._set_aside(before, config) if before else None
        self._record.write(folder)
        write_text(folder / CONFIG, config)

    def version_warnings(self) -> list[str]:
        now = self._record.versions
        changes = {
            f"{name} {earlier[name]} (now {now[name]})"
            for earlier in self._record.earlier_versions
            for name in _DRAWING
            if earlier.get(name, now[name]) != now[name]
        }
        if not changes:
            return []
        return [
            f"this folder was also filled under {', '.join(sorted(changes))}. Draws and fits could differ between "
            "versions, so its numbers may not be those of a fresh run. run.json keeps each set of versions."
        ]

    def finish(self, text_columns: list[str]) -> None:
        replace(self._record, finished=True, text_columns=text_columns).write(self._folder)
        replaced = self._replaced
        if replaced and all(_same_file(replaced / name, self._folder / name) for name in (CONFIG, RESULTS)):
            shutil.rmtree(replaced)
            with suppress(OSError):
                replaced.parent.rmdir()

    def _set_aside(self, before: RunRecord, new_config: str) -> Path | None:
        """Move the earlier run's files out of the way, and return where to. None if there is nothing to lose."""
        folder = self._folder
        config = folder / CONFIG
        outputs = [name for name in (*_figure_files(folder), *_OUTPUTS) if (folder / name).exists()]
        if not outputs and (not config.exists() or config.read_bytes() == new_config.encode()):
            return None
        places = (folder / REPLACED / str(number) for number in itertools.count(1))
        replaced = next(place for place in places if not place.exists())
        (replaced / FIGURES).mkdir(parents=True)
        before.write(replaced)
        if config.exists():
            shutil.copy(config, replaced)
        replace(before, finished=False, text_columns=None).write(folder)
        for name in outputs:
            (folder / name).replace(replaced / name)
        return replaced


def _same_file(first: Path, second: Path) -> bool:
    return first.is_file() and filecmp.cmp(first, second, shallow=False)


def _figure_files(folder: Path) -> list[str]:
    """Only the files that the report's layout names are ours."""
    try:
        names = {Path(item["name"]).name for item in json.loads((folder / LAYOUT).read_bytes())["items"]}
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [f"{FIGURES}/{name}.{suffix}" for name in sorted(names) for suffix in ("csv", "png", "pdf", "svg")]
