"""A name in a group, such as `task=regression`, with the defaults that its file gives it."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from sim.config.source import group_keys, group_names
from sim.studies.shared.keys import AXES, Keys
from sim.support.checks import InputError, choice, listed, shown
from sim.support.plugins import is_place


class GroupFiles:
    """The group files in a user's `folder`, and ours. `applied` has each dotted key that some entry has taken."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.applied: set[str] = set()
        self.as_written = cache(self._defaults)
        # It fills in the `${…}` of a group's keys, for the point that is being composed.
        self.resolved: Callable[[str, Keys], Keys] = lambda group, keys: keys

    def defaults(self, group: str, name: object) -> Keys | None:
        keys = self.as_written(group, name)
        return self.resolved(group, keys) if keys and self.folder else keys

    def _defaults(self, group: str, name: object) -> Keys | None:
        """The keys in the file of this name, if there is one. A user's file that names one of ours builds on it."""
        if not isinstance(name, str) or is_place(name):
            return None
        keys = group_keys(group, name, self.folder)
        if keys is None:
            return None
        if self.folder and re.fullmatch(r"\w+", str(keys["name"])):
            return (group_keys(group, keys["name"], None) or {}) | keys
        return keys

    def each_expanded(self, group: str, keys: Keys) -> Keys | list[Keys]:
        """`expanded`, or a list of these if the group is given several names."""
        name = keys.get("name")
        if isinstance(name, dict):
            return self.expanded(group, _with_shared(name, keys))
        if isinstance(name, list):
            return [self.expanded(group, _with_shared(entry, keys)) for entry in listed(group, name)]
        return self.expanded(group, keys)

    def expanded(self, group: str, keys: Keys) -> Keys:
        """A group's keys over the defaults of its file."""
        if keys and "name" not in keys:
            raise InputError(f"{group}.{min(keys)} needs a {group} to belong to")
        defaults = self.defaults(group, keys["name"]) if isinstance(keys.get("name"), str) else None
        if defaults is None:
            return keys
        return defaults | keys | {"name": defaults["name"]}

    def method(self, entry: object) -> object:
        """A method with the settings of its file; or its bare name, if it has none."""
        keys = self.expanded("method", _named(entry))
        return keys if len(keys) > 1 else keys["name"]

    def axis(self, group: str, entries: object, shared: Keys) -> list[Keys]:
        """Each entry of `tasks` or `profiles` in full. `shared` has the keys that were given for the whole group."""
        if entries is None:
            entries = shared["name"]
        several = listed(AXES[group], entries) if isinstance(entries, list) else [entries]
        return [self._entry(group, entry, shared) for entry in several]

    def _entry(self, group: str, entry: object, shared: Keys) -> Keys:
        own = _named(entry)
        name = own.get("name")
        if name is None or type(name) in (int, float, list):
            raise InputError(f"each of {AXES[group]} needs a name, and {shown(entry)} has none")
        # A user's code takes any key. Ours takes those that its file has.
        accepted = own | shared | {"name": name}
        if isinstance(name, str) and not is_place(name):
            filed = self.defaults(group, name) or {"name": choice(group, name, group_names(group, self.folder))}
            accepted = accepted | filed if is_place(filed["name"]) else filed
        unknown = own.keys() - accepted.keys()
        if unknown:
            raise InputError(f"{group}.{min(unknown)} does not apply to {group}={name}")
        self.applied.update(f"{group}.{key}" for key in accepted)
        shared_that_apply = {key: value for key, value in shared.items() if key in accepted}
        return accepted | own | shared_that_apply | {"name": accepted["name"]}


def _with_shared(entry: object, shared: Keys) -> Keys:
    return _named(entry) | {key: value for key, value in shared.items() if key != "name"}


def _named(entry: object) -> Keys:
    return entry if isinstance(entry, dict) else {"name": entry}
