"""A progress bar on standard error, shown only on a terminal or in a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Advance = Callable[[float], None]
_QUIET_SECONDS = 0.5
_shown: list[str] = []


@contextmanager
def progress(title: str, total: float | None) -> Iterator[Advance]:
    """Yield a function that adds to the work done. Quick work, and work inside other work, shows no bar."""
    start, done = time.monotonic(), 0.0
    bar: Any = None
    with ExitStack() as stack:

        def advance(amount: float) -> None:
            nonlocal bar, done
            done += amount
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)
            elif time.monotonic() - start > _QUIET_SECONDS and not _shown and _watched():
                bar = stack.enter_context(_bar(title, total, done))
                _shown.append(title)
                stack.callback(_shown.pop)

        yield advance


def _watched() -> bool:
    return sys.stderr.isatty() or _in_notebook()


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _bar(title: str, total: float | None, done: float) -> Any:
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("left"))
    # rich's own notebook display needs ipywidgets. A line redrawn after a carriage return works in any notebook.
    notebook: dict[str, Any] = {"force_jupyter": False, "force_terminal": True} if _in_notebook() else {}
    bar = Progress(*columns, console=Console(stderr=True, **notebook), transient=True, refresh_per_second=4)
    bar.add_task(title, total=total, completed=int(done))
    return bar
