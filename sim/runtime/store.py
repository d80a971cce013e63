"""The chunk store: one SQLite file that holds merged summaries, written by the parent process alone.

A row holds one key's summary over its first `replicates` replicates. Chunks merge in index order, so the
row at a step boundary is just what an undisturbed run held there, and a run can go on from it. A
checkpoint is replaced by the next; a row marked `keep` stays. Solved games are kept beside them, as JSON.

A result that rests on users' code has a *probe*: a few numbers that the same code gave, in a row of their own.
"""

import io
import json
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.support.checks import InputError
from sim.support.files import atomic
from sim.support.numeric import Floats

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
FILE = "chunks.sqlite"
_APPLICATION = 0x5348_4152
_INSERT_MOMENTS = """
    INSERT INTO moments VALUES {values}
    ON CONFLICT (key, replicates) DO UPDATE SET keep = max(keep, excluded.keep)
"""
# Those of fewer replicates than a newer one, unless they are to be kept.
_DELETE_SUPERSEDED = """
    DELETE FROM moments WHERE (key, replicates) IN (
        SELECT old.key, old.replicates FROM (VALUES {values}) AS new
        JOIN moments AS old ON old.key = new.column1 AND old.replicates < new.column2 WHERE NOT old.keep
    )
"""
# Any SQLite takes 999 values in a statement.
_ROWS_IN_A_STATEMENT = 240
_COMMIT_SECONDS = 0.5
# Large commits are spaced further apart, so that on average no more than this is written.
_BYTES_A_SECOND = 5e6
_LOCKED_SECONDS = 10
_PROBE = "/probe"
# Far above what another processor's last digits come to, and far below any standard error.
_ROUNDING = 1e-8
PLAN_TABLE = "CREATE TABLE plan (settings TEXT, rows BLOB)"
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE moments (key TEXT, replicates INTEGER, keep INTEGER, data BLOB, PRIMARY KEY (key, replicates));
    CREATE TABLE answers (key TEXT PRIMARY KEY, json TEXT);
    {PLAN_TABLE};
"""


class Stored(NamedTuple):
    """A summary of so many replicates; None if there are none."""

    replicates: int
    summary: Floats | None


class Probe(NamedTuple):
    """A small part of a result, which is cheap to compute again. `length` says how small, such as in replicates."""

    length: int
    values: Floats

    def matches(self, other: "Probe | None") -> bool:
        """Whether the two differ by no more than rounding."""
        if other is None or (other.length, other.values.size) != (self.length, self.values.size):
            return False
        return np.allclose(self.values.ravel(), other.values.ravel(), rtol=_ROUNDING, atol=0, equal_nan=True)


class Contents(NamedTuple):
    """The rows of a store's summaries and answers."""

    moments: list[tuple[str, int, int, bytes]]
    answers: list[tuple[str, str]]


class Store:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path = path
        self._db = connection
        self._waiting: dict[tuple[str, int], tuple[int, Callable[[], Floats]]] = {}
        self._answers: dict[str, str] = {}
        self._next_commit = time.monotonic() + _COMMIT_SECONDS
        self._empty = connection.execute("SELECT 1 FROM moments LIMIT 1").fetchone() is None
        # The keys whose results `verify` has dropped.
        self.dropped: set[str] = set()
        # The keys that a run has asked for, or stored an answer under.
        self.asked: set[str] = set()

    def best(self, key: str, replicates: int, step: int = 1, width: int = 4) -> Stored:
        """The summary at just this count, or else at the last whole step before it."""
        self.asked.add(key)
        if self._empty:
            return Stored(0, None)
        row = self._db.execute(
            "SELECT replicates, data FROM moments WHERE key = :key AND replicates <= :count "
            "AND (replicates = :count OR replicates % :step = 0) ORDER BY replicates DESC LIMIT 1",
            {"key": key, "count": replicates, "step": step},
        ).fetchone()
        if row is None:
            return Stored(0, None)
        return Stored(row[0], np.frombuffer(row[1], "<f8").reshape(-1, width).copy())

    def put(self, key: str, replicates: int, summary: Callable[[], Floats], keep: bool) -> None:
        """Add a summary at the next commit, which is when it is asked for.

        One that is not to be kept replaces the key's last checkpoint.
        """
        self._waiting.pop((key, 0), None)
        self._waiting[key, replicates if keep else 0] = replicates, summary

    def recall(self, key: str) -> Any:
        """The answer that was remembered under this key, or None."""
        self.asked.add(key)
        row = self._db.execute("SELECT json FROM answers WHERE key = ?", (key,)).fetchone()
        return None if row is None else json.loads(row[0])

    def remember(self, key: str, answer: object) -> None:
        self.asked.add(key)
        self._answers[key] = json.dumps(answer)
        self.commit_if_due()

    def probe(self, key: str) -> Probe | None:
        row = self._db.execute("SELECT replicates, data FROM moments WHERE key = ?", (key + _PROBE,)).fetchone()
        return None if row is None else Probe(row[0], np.frombuffer(row[1], "<f8"))

    def verify(self, key: str, probe: Probe) -> None:
        """Drop what is stored under this key, unless it was stored with this probe. New results go with this one."""
        if probe.matches(self.probe(key)):
            return
        if self._drop(key):
            self.dropped.add(key)
        self.put(key + _PROBE, probe.length, lambda: probe.values, keep=True)

    def _drop(self, key: str) -> bool:
        """Delete a result with its probe. Returns whether there was a result."""
        with self.writing():
            summaries = self._db.execute("DELETE FROM moments WHERE key = ?", (key,)).rowcount
            answers = self._db.execute("DELETE FROM answers WHERE key = ?", (key,)).rowcount
            self._db.execute("DELETE FROM moments WHERE key = ?", (key + _PROBE,))
        return bool(summaries or answers)

    def commit_if_due(self) -> None:
        """Commit, unless the last commit was a moment ago."""
        if time.monotonic() > self._next_commit:
            self.commit()

    def commit(self) -> None:
        if not (self._waiting or self._answers):
            return
        rows = [
            (key, replicates, bool(keep), summary().astype("<f8", copy=False).tobytes())
            for (key, keep), (replicates, summary) in self._waiting.items()
        ]
        with self.writing():
            # Deleting comes first, so that the new rows take the old ones' place in the file.
            self._execute_in_bulk(_DELETE_SUPERSEDED, [row[:2] for row in rows])
            self._execute_in_bulk(_INSERT_MOMENTS, rows)
            self._db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", self._answers.items())
        self._waiting = {}
        self._answers = {}
        written = sum(len(data) for *_, data in rows)
        self._next_commit = time.monotonic() + max(_COMMIT_SECONDS, written / _BYTES_A_SECOND)
        self._empty = False

    def _execute_in_bulk(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        """`executemany` gives up the interpreter lock at every row, and then waits for it behind the workers."""
        for start in range(0, len(rows), _ROWS_IN_A_STATEMENT):
            some = rows[start : start + _ROWS_IN_A_STATEMENT]
            places = ", ".join("?" * len(some[0]))
            values = ", ".join([f"({places})"] * len(some))
            self._db.execute(statement.format(values=values), [value for row in some for value in row])

    def save_plan(self, settings: dict[str, object], plan: "pd.DataFrame") -> None:
        """Keep the table's known columns, so that an unfinished run can be read without its config."""
        with self.writing():
            self._db.execute("DELETE FROM plan")
            self._db.execute("INSERT INTO plan VALUES (?, ?)", (json.dumps(settings), _packed(plan)))

    def plan(self) -> "tuple[dict[str, Any], pd.DataFrame] | None":
        row = self._db.execute("SELECT * FROM plan").fetchone()
        return None if row is None else (json.loads(row[0]), _unpacked(row[1]))

    def keys(self) -> set[str]:
        """Those of all the results that it holds."""
        self.commit()
        rows = self._db.execute("SELECT key FROM moments UNION SELECT key FROM answers")
        return {key for (key,) in rows if not key.endswith(_PROBE)}

    def contents(self) -> Contents:
        self.commit()
        return Contents(*(self._db.execute(f"SELECT * FROM {table}").fetchall() for table in Contents._fields))

    def absorb(self, contents: Contents) -> None:
        """Add what another store holds. Its results take the place of those here that have another probe."""
        for key, length, _, data in contents.moments:
            result = key.removesuffix(_PROBE)
            if key != result and not Probe(length, np.frombuffer(data, "<f8")).matches(self.probe(result)):
                self._drop(result)
        with self.writing():
            self._db.executemany("INSERT OR IGNORE INTO moments VALUES (?, ?, ?, ?)", contents.moments)
            self._db.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?)", contents.answers)
        self._empty = False

    @property
    def format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def copy_to(self, other: "Store") -> None:
        self._db.backup(other._db)
        other._empty = self._empty

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            with self._db:
                yield self._db
        except sqlite3.OperationalError as error:
            hint = "Close the program that has it open" if _is_locked(error) else "Is the disk full?"
            raise OSError(f"cannot write {self._path}: {error}. {hint}") from error


def _packed(plan: "pd.DataFrame") -> bytes:
    """A plan as NumPy's arrays. A column that is not numbers is the places of its values in a list, which is JSON."""
    arrays: dict[str, Any] = {}
    lists: dict[str, list[object] | None] = {}
    for place, (name, column) in enumerate(plan.items()):
        if column.dtype.kind in "biuf":
            arrays[str(place)] = column.to_numpy()
            lists[name] = None
        else:
            codes, values = column.factorize(use_na_sentinel=False)
            arrays[str(place)] = codes.astype(np.int32)
            lists[name] = values.tolist()
    buffer = io.BytesIO()
    np.savez(buffer, lists=np.frombuffer(json.dumps(lists).encode(), np.uint8), **arrays)
    return zlib.compress(buffer.getbuffer(), 1)


def _unpacked(packed: bytes) -> "pd.DataFrame":
    import pandas as pd

    arrays = np.load(io.BytesIO(zlib.decompress(packed)))
    columns = {}
    for place, (name, values) in enumerate(json.loads(arrays["lists"].tobytes()).items()):
        array = arrays[str(place)]
        columns[name] = array if values is None else pd.Series(values).array.take(array)
    return pd.DataFrame(columns)


def _is_locked(error: sqlite3.Error) -> bool:
    return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """Open the folder's store, making it if there is none; or one in memory. What waits is written on any way out."""
    path = Path(":memory:") if folder is None else folder / FILE
    if folder is not None and not path.exists():
        with atomic(path) as draft, closing(sqlite3.connect(draft)) as blank:
            try:
                blank.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {_SCHEMA}")
            except sqlite3.OperationalError as error:
                raise OSError(f"cannot write {path}: {error}. Is the disk full?") from error
    with closing(sqlite3.connect(path, timeout=_LOCKED_SECONDS)) as connection:
        if folder is None:
            connection.executescript(_SCHEMA)
        else:
            _check(path, connection)
        store = Store(path, connection)
        try:
            yield store
        finally:
            store.commit()


def _check(path: Path, connection: sqlite3.Connection) -> None:
    try:
        # One transaction, so that a running sweep cannot change the file between the questions.
        connection.execute("BEGIN")
        application, version, health, pages, page_size = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "quick_check", "page_count", "page_size")
        )
        short = path.stat().st_size < pages * page_size
        connection.rollback()
        fault = None if health == "ok" else "its pages are corrupt"
        if short or not pages:
            fault = "it is cut short"
    except sqlite3.DatabaseError as error:
        if _is_locked(error):
            raise InputError(
                f"the store {path} is locked by another program. Close that program, or wait for it, and try again"
            ) from None
        application = _APPLICATION
        version = 0
        fault = str(error)
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, newer than this sharesim's {FORMAT}. Upgrade sharesim")
    if fault or application != _APPLICATION:
        raise InputError(
            f"the store {path} is damaged or truncated ({fault or 'it is not a sharesim store'}), and was left "
            "as it is. Restore it from a copy, move it away to compute afresh, or name another out"
        )
