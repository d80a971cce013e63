"""Work done meanwhile by a copy of this process, which has all its libraries loaded and so starts at once."""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar

Result = TypeVar("Result")


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start the work, and yield a function that waits for its result. The work must have no other effect.

    If no copy can safely be made, or the copy fails, that function does the work itself, and raises its errors.
    """
    # macOS's libraries do not survive a fork, and a lock that another thread holds would never be released.
    if sys.platform != "linux" or threading.active_count() > 1:
        yield work
        return
    reader, writer = multiprocessing.Pipe(duplex=False)
    copy = multiprocessing.get_context("fork").Process(target=_send, args=(work, reader, writer))

    def result() -> Result:
        with suppress(EOFError, OSError):
            sent: Result = reader.recv()
            return sent
        return work()

    try:
        with writer, _interruptions_held(), suppress(OSError):
            copy.start()
        yield result
    finally:
        reader.close()
        if copy.pid is not None:
            copy.kill()
            copy.join()


def _send(work: Callable[[], object], reader: Connection, writer: Connection) -> None:
    # If the parent is killed, sending then fails, and does not wait for ever.
    reader.close()
    with suppress(Exception):
        writer.send(work())


@contextmanager
def _interruptions_held() -> Iterator[None]:
    """A copy that starts in here never hears of Ctrl-C. Its parent does, and ends it."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
