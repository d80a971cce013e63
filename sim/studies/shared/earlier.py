"""All that knows what earlier releases stored. The rest of the code is handed today's records, stores and keys.

Format 1 had no record of a folder's files, and held a plan as Parquet. 0.2 stored quantiles as pairs of numbers.
"""

import dataclasses
import io
import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from sim.learning.sweeps import as_given
from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.folder import CONFIG, FIGURES, FORMAT, LAYOUT, OUTPUTS, WORKBOOK, RunRecord, read_record
from sim.studies.shared.keys import Keys, Kind, root
from sim.support import plugins
from sim.support.checks import InputError

if TYPE_CHECKING:
    from sim.runtime.store import Store

_SPLIT = re.compile(r"[0-9a-f]{32}/\d{1,7}")
_BUCKETS_A_ROW = 2**18
# In these, FedAvg started at 0 unless it was told otherwise, and config.yaml does not say so.
_EARLIER = {"0.1.0", "0.2.0", "0.3.0"}
# They handed a list among the settings of one of these to the user's code whole.
_TOOK_LISTS = ("methods", "method", "baseline", "tasks", "task", "profiles", "profile", "learner", "preference")
_FEDAVG = "fedavg"
_START = "fedavg.start"


def current_record(folder: Path, record: RunRecord) -> RunRecord:
    """The record with the files that its release may have written, whose hashes are not known."""
    if record.format == FORMAT:
        return record
    try:
        items = {Path(item["name"]).name for item in json.loads((folder / LAYOUT).read_bytes())["items"]}
    except (OSError, ValueError, KeyError, TypeError):
        items = set()
    figures = [f"{FIGURES}/{name}.{suffix}" for name in sorted(items) for suffix in ("csv", "png", "pdf", "svg")]
    outputs = [name for name in OUTPUTS if name != WORKBOOK or record.study in ("advise", "evaluate")]
    return dataclasses.replace(record, files=dict.fromkeys([*figures, *outputs]), format=FORMAT)


def current_config(folder: Path, config: Keys, new_config: Keys) -> Keys:
    """A folder's config as a new one is spelt, and with what its release left unsaid, for comparing the two."""
    if not _is_earlier(folder):
        return config
    config = with_whole_lists(folder / CONFIG, config)
    if started_at_zero(folder):
        config = _throughout(config, with_start_at_zero)
    config = _throughout(config, _with_group_names)
    defaults = {key: value for key, value in new_config.items() if key in KEYS and _is_default(key, value)}
    for key, value in list(config.items()):
        if f"{key}.name" in new_config and isinstance(value, dict):
            config |= {f"{key}.{part}": item for part, item in config.pop(key).items()}
        elif key.endswith(".name") and root(key) in new_config:
            config[root(key)] = {"name": config.pop(key)}
    return defaults | config


def _is_earlier(folder: Path) -> bool:
    try:
        record = read_record(folder)
    except InputError:
        # A recipe may lie beside some other program's run.json.
        return False
    return record is not None and record.versions.get("sharesim") in _EARLIER


def _is_default(key: str, value: object) -> bool:
    return value in (KEYS[key].default, {"name": KEYS[key].default})


def _throughout(config: Keys, change: Callable[[Keys, Keys], Keys]) -> Keys:
    """Change a config's own keys, those of its sweep and those of its points. `change` also gets all that apply."""
    sweep = config.get("sweep", {})
    changed = change(config, config | sweep)
    if sweep:
        changed["sweep"] = change(sweep, config | sweep)
    if "points" in config:
        changed["points"] = [change(point, config | point) for point in config["points"]]
    return changed


def _with_group_names(keys: Keys, _: Keys) -> Keys:
    """A key that was a word, as noise_variance was, may now be a group."""
    groups = [key for key in keys if key in KEYS and KEYS[key].kind == Kind.GROUP and not isinstance(keys[key], dict)]
    return {f"{key}.name" if key in groups else key: value for key, value in keys.items()}


def with_whole_lists(recipe: Path, keys: Keys) -> Keys:
    """A recipe's keys. If it is an earlier release's config, each list that it did not sweep is still not swept."""
    if recipe.name != CONFIG or not _is_earlier(recipe.parent):
        return keys
    return _throughout(keys, lambda own, all_keys: _with_whole_lists(own, all_keys, is_sweep=own is keys.get("sweep")))


def _with_whole_lists(keys: Keys, all_keys: Keys, is_sweep: bool) -> Keys:
    changed = dict(keys)
    for key, value in keys.items():
        group, _, setting = key.partition(".")
        if group not in _TOOK_LISTS:
            continue
        if not setting:
            changed[key] = _unswept(group, value)
        elif setting != "name":
            name = all_keys.get(f"{group}.name") or all_keys.get(group, {}).get("name")
            entries = [{"name": name, setting: each} for each in (value if is_sweep else [value])]
            values = [entry[setting] for entry in _unswept(group, entries)]
            changed[key] = values if is_sweep else values[0]
    return changed


def _unswept(group: str, entry: object) -> Any:
    if isinstance(entry, list):
        return [_unswept(group, each) for each in entry]
    if isinstance(entry, dict) and isinstance(name := entry.get("name"), str) and plugins.is_place(name):
        # A run that still needs code which cannot be imported will say so.
        with suppress(InputError):
            return as_given(group, entry)
    return entry


@contextmanager
def store_to_fill(folder: Path) -> Iterator["Store"]:
    """The folder's store, brought up to date in its file."""
    from sim.runtime import store as stores

    with stores.open_store(folder) as store:
        if store.format < stores.FORMAT:
            _upgrade(store)
        yield store


@contextmanager
def store_to_read(folder: Path, with_plan: bool = False) -> Iterator["Store"]:
    """The folder's store, or an up-to-date copy of it in memory."""
    from sim.runtime import store as stores

    with stores.open_store(folder) as store:
        if store.format == stores.FORMAT:
            yield store
            return
        with stores.open_store(None) as copy:
            store.copy_to(copy)
            plan = _upgrade(copy)
            if plan and with_plan:
                _save_plan(copy, folder, *plan)
            yield copy


def _upgrade(store: "Store") -> tuple[str, bytes] | None:
    """Returns the plan that it held. A run saves its own."""
    from sim.runtime import store as stores

    with store.writing() as database:
        # An estimator's error and a split's scores can give a record away, so they must not stay in a free page either.
        database.execute("PRAGMA secure_delete = ON")
        database.execute("DELETE FROM answers WHERE key LIKE '%/failure'")
        keys = database.execute("SELECT DISTINCT key FROM moments").fetchall()
        database.executemany("DELETE FROM moments WHERE key = ?", [row for row in keys if _SPLIT.fullmatch(*row)])
        _upgrade_quantiles(database)
        plan: tuple[str, bytes] | None = database.execute("SELECT * FROM plan").fetchone()
        database.execute("DROP TABLE plan")
        database.execute(stores.PLAN_TABLE)
        database.execute(f"PRAGMA user_version = {stores.FORMAT}")
    return plan


def _upgrade_quantiles(database: sqlite3.Connection) -> None:
    """A pair is (row·2¹⁸ + bucket, count). Today's form begins with NaN."""
    import numpy as np

    for place, data in database.execute("SELECT rowid, data FROM moments WHERE key LIKE '%/quantiles'").fetchall():
        pairs = np.frombuffer(data, "<f8").reshape(-1, 2)
        if not len(pairs):
            database.execute("DELETE FROM moments WHERE rowid = ?", (place,))
        elif not np.isnan(pairs[0, 0]):
            from sim.montecarlo.statistics import histogram

            places, counts = pairs.astype(np.int64).T
            summary = histogram.stored(histogram.of_counts(*np.divmod(places, _BUCKETS_A_ROW), counts.copy()))
            database.execute("UPDATE moments SET data = ? WHERE rowid = ?", (summary.astype("<f8").tobytes(), place))


def _save_plan(store: "Store", folder: Path, settings_text: str, parquet: bytes) -> None:
    import pandas as pd

    try:
        rows = pd.read_parquet(io.BytesIO(parquet))
    except ImportError:
        raise InputError(
            f"{folder} is an unfinished run of an earlier release, whose table is in Parquet. Finish the run, or read "
            "it as it is after pip install '.[parquet]'"
        ) from None
    settings = json.loads(settings_text)
    if settings.get("quantiles") and "quantiles" not in rows:
        rows["quantiles"] = rows["key"] + "/quantiles"
    if "player" in rows:
        rows["place"] = rows["player"]
        rows["error_scale"] = rows["theory"]
    store.save_plan(settings, rows)


def started_at_zero(folder: Path) -> bool:
    """Whether the folder holds a FedAvg that one of those releases started at 0, even if it was topped up since."""
    try:
        record = read_record(folder)
    except InputError:
        # A recipe may lie beside some other program's run.json. A run's own folder is refused when it is claimed.
        return False
    if record is None or not (folder / CONFIG).is_file():
        return False
    releases = [versions.get("sharesim") for versions in (record.versions, *record.earlier_versions)]
    if _EARLIER.isdisjoint(releases):
        return False
    try:
        config = yaml.safe_load((folder / CONFIG).read_bytes())
    except yaml.YAMLError:
        return False
    starts = _starts_in(config)
    return 0 in starts or (releases[0] in _EARLIER and None in starts)


def _starts_in(config: object) -> list[object]:
    """The start of each FedAvg anywhere in a config, or None where it has none."""
    if isinstance(config, list):
        return [start for item in config for start in _starts_in(item)]
    if not isinstance(config, dict):
        return [None] if isinstance(config, str) and _FEDAVG in config.lower() else []
    if config.get("name") == _FEDAVG:
        return [config.get("start")]
    settings = config.get(_FEDAVG)
    if isinstance(settings, dict) and "start" in settings:
        return [settings["start"]]
    return [config[_START]] if _START in config else _starts_in(list(config.values()))


def with_start_at_zero(keys: Keys, all_keys: Keys) -> Keys:
    """Dotted keys, in which each FedAvg that is given no start has 0. `all_keys` are those of the whole run."""
    changed: Keys = {}
    if _START not in all_keys and "start" not in all_keys.get(_FEDAVG, {}):
        changed = {key: _from_zero(keys[key]) for key in ("methods", "method") if key in keys}
        if keys.get("exhibit") == "fedavg_rounds":
            changed[_START] = 0
    # A bare name as the baseline means the FedAvg among the methods.
    if "baseline" in keys and not (keys["baseline"] == _FEDAVG and _starts_in(all_keys.get("methods"))):
        changed["baseline"] = _from_zero(keys["baseline"])
    return keys | changed


def _from_zero(entry: object) -> object:
    from sim.learning.methods.fedavg import FedAvg

    if isinstance(entry, list):
        return list(map(_from_zero, entry))
    if isinstance(entry, FedAvg) and entry.start is None:
        return dataclasses.replace(entry, start=0)
    if isinstance(entry, str) and entry == _FEDAVG:
        return {"name": entry, "start": 0}
    if isinstance(entry, dict) and entry.get("name") == _FEDAVG and "start" not in entry:
        return entry | {"start": 0}
    return entry
