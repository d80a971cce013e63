"""What a study is handed: its keys, at each point of a sweep."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from sim.studies.shared.keys import Keys, RunConfig

Config = TypeVar("Config", bound=RunConfig, covariant=True)


@dataclass(frozen=True)
class Setting(Generic[Config]):
    """One point of a sweep: its whole config, the keys that give it alone, and the labels that set it apart."""

    config: Config
    given: Keys
    swept: Keys


class Design(ABC, Generic[Config]):
    """`values` and `sweeps` are the dotted keys that were given, by a recipe or over it.

    `columns` has the names under which the swept keys stand in a table.
    """

    values: Keys
    sweeps: dict[str, list[object]]
    first: Setting[Config]
    cautions: list[str]
    columns: list[str]

    @property
    def keys(self) -> list[str]:
        return [*self.values, *self.sweeps]

    @abstractmethod
    def settings(self) -> Iterator[Setting[Config]]: ...

    @abstractmethod
    def values_of(self, key: str) -> list[object]:
        """What a key with no settings is, at the points of the sweep."""

    @abstractmethod
    def as_recipe(self, used: Collection[str]) -> Keys:
        """The keys in use with their values, as a recipe that repeats the run."""

    @abstractmethod
    def of_recipe(self, name: str, over: Keys) -> "Design[RunConfig]":
        """Another recipe's design, with these keys over it."""
