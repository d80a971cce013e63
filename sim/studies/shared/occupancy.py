"""One run's use of a claimed folder. It deletes and overwrites only files that are still just as sharesim wrote them.

`run.json` records the hash of each. Whatever else stands in the way moves to `replaced/1`, `replaced/2` and so on.
"""

import hashlib
import itertools
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import yaml

from sim.studies.shared.earlier import current_config, current_record
from sim.studies.shared.folder import CONFIG, RECORD, REPLACED, RESULTS, RunRecord, read_record, versions
from sim.studies.shared.replay import written
from sim.studies.shared.sources import Sources, with_copies
from sim.support.files import atomic, write_text
from sim.support.lists import names

# A new version of one of these could change the draws, or a fit's last digits.
_DRAWING = ("numpy", "numba", "scikit-learn")
# A run that changes only these goes on with the folder's design.
_NOT_THE_DESIGN = ("replicates", "precision", "splits", "games", "budget", "jobs", "backend", "figure", "report")
_LONGEST_VALUE = 60
# In place of a hash.
_NOT_OURS = ""


class Occupancy:
    """`record` is what `run.json` holds, and is kept up to date as files are written."""

    def __init__(self, folder: Path, record: RunRecord) -> None:
        self.folder = folder
        self.record = current_record(folder, record)
        # The files that were moved out of the way, each with the hash that it was written with, if that is known.
        self._moved: dict[str, str | None] = {}
        self._changes: list[str] = []

    @classmethod
    def for_run(cls, folder: Path, study: str, command: str, config: str, sources: Sources) -> "Occupancy":
        """Set the folder's earlier run aside, so that at every moment its files belong to one design."""
        before = read_record(folder)
        now = versions()
        earlier: list[dict[str, str]] = []
        for used in (*before.earlier_versions, before.versions) if before else ():
            if used != now and used not in earlier:
                earlier.append(used)
        occupancy = cls(folder, RunRecord(study, False, command, now, earlier_versions=earlier, copies=sources.copies))
        if before:
            occupancy._set_aside(current_record(folder, before), config)
        occupancy.record.write(folder)
        write_text(folder / CONFIG, config)
        occupancy._write_sources(sources)
        return occupancy

    def make_room(self, files: Iterable[str]) -> None:
        """Clear these paths inside the folder: delete what we wrote there, and move anything else."""
        for name in files:
            path = self.folder / name
            if _is_as_written(path, self.record.files.get(name)):
                path.unlink()
            elif path.exists():
                self._move(name, _NOT_OURS)

    @contextmanager
    def writing(self, files: Iterable[str]) -> Iterator[None]:
        """Record these files as ours: by name beforehand, in case the run is killed, and by hash afterwards."""
        listed = list(files)
        self._update(files=self.record.files | dict.fromkeys(listed))
        yield
        hashes = self.record.files | {name: _hash(self.folder / name) for name in listed}
        self._update(files={name: known for name, known in hashes.items() if (self.folder / name).exists()})

    def finish(self, text_columns: list[str]) -> None:
        """What was set aside is dropped if it is all ours, and if the run has given the same answers again."""
        self._update(finished=True, text_columns=text_columns)
        if RESULTS not in self._moved or not all(map(self._is_written_again, (CONFIG, RESULTS))):
            return
        if all(self._is_unedited(name) or self._is_written_again(name) for name in self._moved):
            shutil.rmtree(self._replaced)
            self._moved = {}
            with suppress(OSError):
                self._replaced.parent.rmdir()

    def warnings(self) -> Iterator[str]:
        """What the user must know of the folder's earlier contents."""
        if self._changes:
            yield (
                f"this run has replaced the folder's design: {names(self._changes)}. The earlier config and answers "
                f"are in {self._replaced}. To change some keys and keep the rest, add "
                f"experiment={self._replaced / CONFIG}"
            )
        edited = [name for name, known in self._moved.items() if known is not None and not self._is_unedited(name)]
        edited = [name for name in edited if not self._is_written_again(name)]
        if edited:
            yield f"{names(edited)} may hold changes of your own, so you will find what was there in {self._replaced}."
        now = self.record.versions
        changes = {
            f"{name} {earlier[name]} (now {now[name]})"
            for earlier in self.record.earlier_versions
            for name in _DRAWING
            if earlier.get(name, now[name]) != now[name]
        }
        if changes:
            yield (
                f"this folder was also filled under {', '.join(sorted(changes))}. Draws and fits could differ between "
                f"versions, so its numbers may not be those of a fresh run. {RECORD} keeps each set of versions."
            )

    @cached_property
    def _replaced(self) -> Path:
        places = (self.folder / REPLACED / str(number) for number in itertools.count(1))
        place = next(place for place in places if not place.exists())
        place.mkdir(parents=True)
        return place

    def _set_aside(self, before: RunRecord, new_config: str) -> None:
        config = self.folder / CONFIG
        outputs = {name: known for name, known in before.files.items() if (self.folder / name).exists()}
        if not outputs and (not config.exists() or config.read_bytes() == new_config.encode()):
            return
        before.write(self._replaced)
        if config.exists():
            shutil.copy(config, self._replaced)
        self._changes = design_changes(self.folder, new_config)
        replace(before, finished=False, text_columns=None).write(self.folder)
        for name, known in outputs.items():
            self._move(name, known)

    def _write_sources(self, sources: Sources) -> None:
        """A file of the user's that is just like the copy, as the original itself is, stays the user's."""
        hashes = {name: hashlib.sha256(text).hexdigest() for name, text in sources.texts.items()}
        missing = [name for name, known in hashes.items() if not _is_as_written(self.folder / name, known)]
        self.make_room(missing)
        with self.writing(missing):
            for name in missing:
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                with atomic(self.folder / name) as draft:
                    draft.write_bytes(sources.texts[name])

    def _move(self, name: str, known: str | None) -> None:
        (self._replaced / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).replace(self._replaced / name)
        self._moved[name] = known

    def _is_unedited(self, moved: str) -> bool:
        return _is_as_written(self._replaced / moved, self._moved[moved])

    def _is_written_again(self, name: str) -> bool:
        return _is_as_written(self._replaced / name, _hash(self.folder / name))

    def _update(self, **changes: object) -> None:
        self.record = replace(self.record, **changes)  # type: ignore[arg-type]
        self.record.write(self.folder)


def design_changes(folder: Path, new_config: str) -> list[str]:
    """How a new design differs from the folder's, as "seed was 3 and is 0"."""
    try:
        old = dict(yaml.safe_load((folder / CONFIG).read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError):
        return []
    new = yaml.safe_load(new_config)
    old = current_config(folder, with_copies(folder / CONFIG, old), new)
    changed = [key for key in old | new if old.get(key) != new.get(key) and key not in _NOT_THE_DESIGN]
    return [f"{key} was {_shown(old, key)} and is {_shown(new, key)}" for key in changed]


def _shown(config: Mapping[str, object], key: str) -> str:
    text = written(config[key]) if key in config else "not given"
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _hash(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_as_written(path: Path, known: str | None) -> bool:
    return known is not None and _hash(path) == known
