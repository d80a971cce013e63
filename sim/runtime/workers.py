"""The interface of an open back end."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from typing import ClassVar, TypeVar

Work = TypeVar("Work")
Result = TypeVar("Result")


class WorkerLost(Exception):
    """A worker died, and the work that it held has to be handed out again."""


class Workers(ABC):
    # The work leaves this process, so it pays to send it in larger batches.
    remote: ClassVar[bool] = True

    @abstractmethod
    def map(self, function: Callable[[Work], Result], items: Iterable[Work]) -> Generator[Result, None, None]:
        """The results in the items' order, each as soon as it and those before it are done. Close it after use."""
