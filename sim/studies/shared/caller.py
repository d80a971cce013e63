"""Who started a run, and what they want to hear of it on the way."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim.report.findings import Findings


@dataclass
class Caller:
    """`command` repeats the run. `folder` is set as soon as the run has one, so that a stopped run can be resumed."""

    command: str
    always_writes: bool = False
    folder: Path | None = None

    def answered(self, findings: "Findings") -> None:
        """Called before anything is drawn."""

    def drawn(self, warnings: list[str]) -> None:
        """Called once the figures and the page are written."""
