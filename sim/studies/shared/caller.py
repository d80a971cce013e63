"""Who started a run, and what they want to hear of it on the way."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from sim.support.checks import printable

if TYPE_CHECKING:
    from sim.report.findings import Findings


@dataclass
class Caller:
    """`command` repeats the run. `folder` is set as soon as the run has one, so that a stopped run can be resumed."""

    command: str
    always_writes: bool = False
    folder: Path | None = None
    # Someone else's program may hold what a fork would break.
    owns_process: ClassVar[bool] = False

    def answered(self, findings: "Findings") -> None:
        """Called before anything is drawn."""

    def drawn(self, warnings: list[str]) -> None:
        """Called once the figures and the page are written."""


class Terminal(Caller):
    """The command, which prints the answer as soon as there is one."""

    owns_process = True
    _has_page = False

    def answered(self, findings: "Findings") -> None:
        from sim.report.terminal import show

        show(findings)

    def drawn(self, warnings: list[str]) -> None:
        self._has_page = True
        for words in warnings:
            print(printable(f"Warning: {words}"))

    def finish(self) -> None:
        """Say where the results are."""
        if self.folder is not None:
            print(printable(f"\nResults: {self.folder}"))
            if self._has_page:
                print(printable(f"Report:  {self.folder / 'report.html'}"))
