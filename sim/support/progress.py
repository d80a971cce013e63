"""A progress bar on standard error, shown only on a terminal or in a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

Advance = Callable[[float], None]

_QUIET_SECONDS = 0.5
# The title of the bar that is on the screen, if there is one.
_on_screen: list[str] = []


@contextmanager
def progress(title: str, total: float | None) -> Iterator[Advance]:
    """Yield a function that adds to the work done. Quick work, and work inside other work, shows no bar."""
    start = time.monotonic()
    done = 0.0
    bar: Progress | None = None
    with ExitStack() as stack:

        def advance(amount: float) -> None:
            nonlocal bar, done
            done += amount
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)
            elif time.monotonic() - start > _QUIET_SECONDS and not _on_screen and _is_watched():
                bar = stack.enter_context(_bar(title, total, done))
                _on_screen.append(title)
                stack.callback(_on_screen.pop)

        yield advance


def _is_watched() -> bool:
    return sys.stderr.isatty() or _in_notebook()


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _bar(title: str, total: float | None, done: float) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    if _in_notebook():
        # rich's own notebook display needs ipywidgets. A line redrawn after a carriage return works in any notebook.
        console = Console(stderr=True, force_jupyter=False, force_terminal=True)
    else:
        console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), TextColumn("left"))
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
    bar.add_task(title, total=total, completed=int(done))
    return bar
