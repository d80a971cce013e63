"""What every study provides."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from sim.report.findings import Findings
from sim.report.style import Style, make_style
from sim.runtime.execution import resolve_execution
from sim.runtime.store import Store
from sim.studies.shared.design import Design
from sim.studies.shared.keys import EVERY_RUN, KEYS, STUDIES, names, root
from sim.support.checks import InputError, suggestion

DONE, BAD_INPUT, DISAGREES, PART_FAILED = 0, 2, 3, 4


class Study(ABC):
    """`make_study` checks all its input, so that bad input is refused before a folder is made or any work done."""

    sweepable: ClassVar[bool] = False

    def __init__(self, design: Design) -> None:
        self.design, self.config = design, design.first.config
        if design.sweeps and not self.sweepable:
            raise InputError(f"-m does not apply to study={self.config.study}; start one run for each value")
        self._refuse_unused()
        backend = self.config.backend
        self.execution = resolve_execution(backend["name"], self.config.jobs, backend.get("address"))
        self.style: Style = make_style(self.config.figure)

    def subject(self) -> str:
        return f"study={self.config.study}"

    def keys(self) -> Sequence[str]:
        """The keys that bear on this run, beside those of every run."""
        return names(*STUDIES[self.config.study])

    def values_of(self, key: str) -> list[object]:
        """What a key is, at the points of a multirun."""
        return self.design.sweeps.get(key) or [getattr(self.config, key)]

    @abstractmethod
    def prepare(self) -> None:
        """Check the input and lay out the work."""

    @abstractmethod
    def preview(self, store: Store | None) -> Findings:
        """What a dry run prints."""

    @abstractmethod
    def run(self, store: Store) -> Findings: ...

    def refits(self) -> bool:
        """Whether it has results that sharesim 0.1 computed otherwise, and that are therefore computed afresh."""
        return False

    def _refuse_unused(self) -> None:
        """A key that would change nothing is more likely a mistake than a wish."""
        used = self.keys()
        for key in self.design.keys:
            if root(key) in KEYS and root(key) not in (*used, *names(*EVERY_RUN)):
                raise InputError(
                    f"{key.removesuffix('.name')} does not apply to {self.subject()}.{suggestion(key, used)} "
                    f"Its keys are {', '.join(used) or 'those of every run'}"
                )


def study_class(name: str) -> type[Study]:
    """The study `name` is the class `Name` in the module `name`, which is imported only when it is asked for."""
    found: type[Study] = getattr(importlib.import_module(f"sim.studies.{name}.study"), name.title())
    return found


def make_study(design: Design) -> Study:
    study = study_class(design.first.config.study)(design)
    study.prepare()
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
