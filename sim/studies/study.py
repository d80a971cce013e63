"""What every study provides."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from sim.model.checks import InputError
from sim.montecarlo.execution import resolve_execution
from sim.montecarlo.store import Store
from sim.report.findings import Findings
from sim.studies.composing import Setting, refuse_unused, settings
from sim.studies.request import Request

DONE, BAD_INPUT, DISAGREES, PART_FAILED = 0, 2, 3, 4


class Study(ABC):
    """Making one checks all its input, so that bad input is refused before a folder is made or any work done."""

    sweepable: ClassVar[bool] = False

    def __init__(self, request: Request, found: list[Setting]) -> None:
        self.request, self.settings, self.config = request, found, found[0].config
        if request.sweeps and not self.sweepable:
            raise InputError(f"-m does not apply to study={self.config.study}; start one run for each value")
        refuse_unused(request, self.keys(), self.subject())
        backend = self.config.backend
        self.execution = resolve_execution(backend["name"], self.config.jobs, backend.get("address"))
        self.prepare()

    def subject(self) -> str:
        return f"study={self.config.study}"

    @abstractmethod
    def keys(self) -> Sequence[str]:
        """The config keys that bear on this run, beside those of every run."""

    @abstractmethod
    def prepare(self) -> None:
        """Check the input and lay out the work."""

    @abstractmethod
    def preview(self, store: Store | None) -> Findings:
        """What a dry run prints."""

    @abstractmethod
    def run(self, store: Store) -> Findings: ...


def make_study(request: Request) -> Study:
    """The study `name` is the class `Name` in the module `name`, which is imported only when it is asked for."""
    found = settings(request)
    name = found[0].config.study
    study: Study = getattr(importlib.import_module(f"sim.studies.{name}"), name.title())(request, found)
    return study


class Failure(NamedTuple):
    """A part of a run that failed, and the command that replays it alone."""

    error: str
    replay: str
    bad_input: bool


def record_failures(findings: Findings, failures: list[Failure], parts: int, noun: str) -> None:
    findings.summary["failures"] = [{"error": f.error, "replay": f.replay} for f in failures]
    if not failures:
        return
    findings.status = BAD_INPUT if len(failures) == parts and all(f.bad_input for f in failures) else PART_FAILED
    more = " The first three follow, and summary.json lists all." if len(failures) > 3 else ""
    findings.errors.append(f"{len(failures):,} of {parts:,} {noun} failed.{more}")
    findings.errors += [f"{failure.error}\n  Replay: {failure.replay}" for failure in failures[:3]]


def describe_error(error: Exception) -> tuple[str, bool]:
    bad_input = isinstance(error, InputError)
    return str(error) if bad_input else f"{type(error).__name__}: {error}", bad_input
