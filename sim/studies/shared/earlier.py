"""What the folders of earlier releases leave unsaid. The rest of the code is handed today's keys."""

import dataclasses
from pathlib import Path

import yaml

from sim.studies.shared.folder import CONFIG, read_record
from sim.studies.shared.keys import FEDAVG, Keys
from sim.support.checks import InputError

# In these, FedAvg started at 0 unless it was told otherwise, and config.yaml does not say so.
_STARTED_AT_ZERO = {"0.1.0", "0.2.0", "0.3.0"}
_START = "fedavg.start"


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
    if _STARTED_AT_ZERO.isdisjoint(releases):
        return False
    try:
        config = yaml.safe_load((folder / CONFIG).read_bytes())
    except yaml.YAMLError:
        return False
    starts = _starts_in(config)
    return 0 in starts or (releases[0] in _STARTED_AT_ZERO and None in starts)


def _starts_in(config: object) -> list[object]:
    """The start of each FedAvg anywhere in a config, or None where it has none."""
    if isinstance(config, list):
        return [start for item in config for start in _starts_in(item)]
    if not isinstance(config, dict):
        return [None] if isinstance(config, str) and FEDAVG.name in config.lower() else []
    if config.get("name") == FEDAVG.name:
        return [config.get("start")]
    settings = config.get(FEDAVG.name)
    if isinstance(settings, dict) and "start" in settings:
        return [settings["start"]]
    return [config[_START]] if _START in config else _starts_in(list(config.values()))


def with_start_at_zero(keys: Keys, all_keys: Keys) -> Keys:
    """Dotted keys, in which each FedAvg that is given no start has 0. `all_keys` are those of the whole run."""
    changed: Keys = {}
    if _START not in all_keys:
        changed = {key: _from_zero(keys[key]) for key in ("methods", "method") if key in keys}
        if keys.get("exhibit") == "fedavg_rounds":
            changed[_START] = 0
    # A bare name as the baseline means the FedAvg among the methods.
    if "baseline" in keys and not (keys["baseline"] == FEDAVG.name and _starts_in(all_keys.get("methods"))):
        changed["baseline"] = _from_zero(keys["baseline"])
    return keys | changed


def _from_zero(entry: object) -> object:
    from sim.learning.methods.fedavg import FedAvg

    if isinstance(entry, list):
        return list(map(_from_zero, entry))
    if isinstance(entry, FedAvg) and entry.start is None:
        return dataclasses.replace(entry, start=0)
    if isinstance(entry, str) and entry == FEDAVG.name:
        return {"name": entry, "start": 0}
    if isinstance(entry, dict) and entry.get("name") == FEDAVG.name and "start" not in entry:
        return entry | {"start": 0}
    return entry
