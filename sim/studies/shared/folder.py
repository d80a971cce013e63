"""A run's folder: claiming it, and the record in `run.json` of what it holds."""

import itertools
import json
import platform
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from types import UnionType

import yaml

from sim.support.checks import InputError
from sim.support.files import DRAFT, write_json
from sim.version import __version__

FORMAT = 2
RECORD = "run.json"
CONFIG = "config.yaml"
RESULTS = "results.csv"
SUMMARY = "summary.json"
WORKBOOK = "results.xlsx"
PAGE = "report.html"
LAYOUT = "report.json"
FIGURES = "figures"
REPLACED = "replaced"
SOURCES = "sources"
OUTPUTS = (RESULTS, SUMMARY, WORKBOOK, PAGE, LAYOUT)
_OURS = (CONFIG, *OUTPUTS, FIGURES)
_REQUIRED: dict[str, type | UnionType] = {
    "format": int,
    "study": str,
    "finished": bool,
    "versions": dict,
    "text_columns": list | None,
}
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
    # Each file that sharesim wrote, by its path in the folder, with its SHA-256 if that is known.
    files: dict[str, str | None] = field(default_factory=dict)
    # For each plug-in or folder of groups that the config names, the path of its copy in the folder.
    copies: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    def write(self, folder: Path) -> None:
        content = {"format": self.format, **asdict(self)}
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
    faults += [name for name in ("files", "copies") if not isinstance(content.get(name, {}), dict)]
    if faults:
        raise InputError(f"{path} is damaged: it has no proper `{faults[0]}`. Restore it, or name another folder")
    return RunRecord(
        content["study"],
        content["finished"],
        content.get("command", ""),
        content["versions"],
        content["text_columns"],
        content.get("earlier_versions", []),
        {name: known for name, known in content.get("files", {}).items() if _may_be_ours(name)},
        {path: copy for path, copy in content.get("copies", {}).items() if _may_be_ours(copy)},
        content["format"],
    )


def _may_be_ours(name: str) -> bool:
    """No name can lead out of the folder."""
    parts = Path(str(name)).parts
    return name in OUTPUTS or (len(parts) > 1 and parts[0] in (FIGURES, SOURCES) and ".." not in parts)


def existing_record(folder: Path) -> RunRecord:
    if (record := read_record(folder)) is None:
        raise InputError(f"{folder} is not a run's folder: it has no {RECORD}")
    return record


def config_text(keys: Mapping[str, object]) -> str:
    return yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)


def versions() -> dict[str, str]:
    ours = {"sharesim": __version__, "python": platform.python_version()}
    return ours | {name: metadata.version(name) for name in _LIBRARIES}
