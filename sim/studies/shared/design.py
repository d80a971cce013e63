"""What a study is handed: its keys, at each point of a multirun."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from types import SimpleNamespace

from sim.studies.shared.keys import Keys


@dataclass(frozen=True)
class Setting:
    """One point of a multirun: its whole config, the keys that were given, and those of them that are swept.

    In `config` a group is a mapping with a `name`; `tasks` and (without `sizes`) `profiles` are lists of groups;
    and `by_method` has the settings that were given as `method.setting`.
    """

    config: SimpleNamespace
    given: Keys
    swept: Keys


class Design(ABC):
    """`values` and `sweeps` are the dotted keys that were given, by a recipe or over it."""

    values: Keys
    sweeps: dict[str, list[object]]
    first: Setting
    cautions: list[str]
    # The methods whose settings look like the parts of a key.
    methods_like_keys: set[str]

    @property
    def keys(self) -> list[str]:
        return [*self.values, *self.sweeps]

    @abstractmethod
    def settings(self) -> Iterator[Setting]: ...

    @abstractmethod
    def as_recipe(self, used: Collection[str]) -> Keys:
        """The keys in use with their values, as a recipe that repeats the run."""

    @abstractmethod
    def of_recipe(self, name: str, over: Keys) -> "Design":
        """Another recipe's design, with these keys over it."""
