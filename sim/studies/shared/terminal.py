"""The command as a run's caller."""

from typing import TYPE_CHECKING

from sim.studies.shared.caller import Caller
from sim.support.checks import printable

if TYPE_CHECKING:
    from sim.report.findings import Findings


class Terminal(Caller):
    _has_page = False

    def answered(self, findings: "Findings") -> None:
        from sim.report.terminal import show

        show(findings)

    def drawn(self, warnings: list[str]) -> None:
        self._has_page = True
        for words in warnings:
            print(printable(f"Warning: {words}"))

    def finish(self) -> None:
        if self.folder is not None:
            page = f"\nReport:  {self.folder / 'report.html'}" * self._has_page
            print(printable(f"\nResults: {self.folder}{page}"))
