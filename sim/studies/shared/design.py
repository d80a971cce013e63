"""What a study is handed: its keys, at each point of a multirun."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from sim.studies.shared.keys import Keys, RunConfig

Config = TypeVar("Config", bound=RunConfig, covariant=True)


@dataclass(frozen=True)
class Setting(Generic[Config]):
    """One point of a multirun: its whole config, the keys that were given, and those of them that are swept."""

    config: Config
    given: Keys
    swept: Keys


class Design(ABC, Generic[Config]):
    """`values` and `sweeps` are the dotted keys that were given, by a recipe or over it."""

    values: Keys
    sweeps: dict[str, list[object]]
    first: Setting[Config]
    cautions: list[str]

    @property
    def keys(self) -> list[str]:
        return [*self.values, *self.sweeps]

    @abstractmethod
    def settings(self) -> Iterator[Setting[Config]]: ...

    @abstractmethod
    def as_recipe(self, used: Collection[str]) -> Keys:
        """The keys in use with their values, as a recipe that repeats the run."""

    @abstractmethod
    def of_recipe(self, name: str, over: Keys) -> "Design[RunConfig]":
        """Another recipe's design, with these keys over it."""
