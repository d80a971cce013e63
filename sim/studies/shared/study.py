"""The interface of a study."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple

import pandas as pd

from sim.report.findings import ExitStatus, Findings
from sim.report.style import make_style
from sim.runtime.execution import resolve_execution
from sim.runtime.store import Store
from sim.studies.shared.catalogue import KEYS, is_setting_of_method, study_class
from sim.studies.shared.design import Config, Design
from sim.studies.shared.keys import EVERY_RUN, RunConfig, keys_of, root
from sim.support.checks import Failure, InputError, suggestion

_MOST_FAILURES_SHOWN = 3


class Study(ABC, Generic[Config]):
    """Keys in, findings out. `prepare` checks all input, so that bad input is refused before any work or folder.

    A study whose config is `sweepable` finds each point of the sweep in `design`.
    """

    def __init__(self, design: Design[Config]) -> None:
        self.design = design
        self.config = design.first.config
        if design.sweeps and not self.config.sweepable:
            raise InputError(f"-m does not apply to study={self.config.study}; start one run for each value")
        self._refuse_unused()
        backend = self.config.backend
        self.execution = resolve_execution(backend["name"], self.config.jobs, backend.get("address"))
        self.style = make_style(self.config.figure)

    @abstractmethod
    def prepare(self) -> None:
        """Check the input and lay out the work."""

    @abstractmethod
    def preview(self, store: Store | None) -> Findings:
        """What a dry run prints."""

    @abstractmethod
    def run(self, store: Store) -> Findings:
        """Do the work that the store does not hold yet."""

    def keys(self) -> Sequence[str]:
        """The keys that bear on this run, beside those of every run."""
        return [key for key in keys_of(type(self.config)) if key not in EVERY_RUN]

    def subject(self) -> str:
        """What a message calls this run, when it refuses a key."""
        return f"study={self.config.study}"

    def remedy(self, key: str) -> str:
        """How to make a refused key apply, if there is a way."""
        return ""

    def values_of(self, key: str) -> list[object]:
        """What a key is, at the points of the sweep."""
        return self.design.values_of(key)

    def swept_columns(self, table: pd.DataFrame) -> list[str]:
        """The columns that were swept, and have several values. The settings of methods come last."""
        keys = [name if name in table else name.removeprefix("traits.") for name in self.design.columns]
        keys += [name for name in table if root(name) == "loss"]
        swept = [name for name in keys if name in table and table[name].nunique() > 1]
        # A setting's default may follow the cell without being swept, as FedAvg's start does.
        methods = table.drop_duplicates([name for name in ("method", "method_settings") if name in table] or None)
        settings = [name for name in table if name.partition(".")[2].isidentifier() and is_setting_of_method(name)]
        swept += [name for name in settings if methods[name].nunique() > 1]
        return list(dict.fromkeys(swept))

    @classmethod
    def table_so_far(cls, store: Store) -> pd.DataFrame:
        """What can be read of an unfinished run."""
        return pd.DataFrame()

    def cautions(self) -> list[str]:
        """Warnings of keys that are obeyed, but may not mean what their user thinks."""
        return list(self.design.cautions)

    def _refuse_unused(self) -> None:
        """A key that would change nothing is more likely a mistake than a wish."""
        used = self.keys()
        for key in self.design.keys:
            if root(key) in KEYS and root(key) not in (*used, *EVERY_RUN):
                raise InputError(
                    f"{key.removesuffix('.name')} does not apply to {self.subject()}{self.remedy(root(key))}."
                    f"{suggestion(key, used)} Its keys are {', '.join(used) or 'those of every run'}"
                )


def make_study(design: Design[RunConfig]) -> Study[RunConfig]:
    study = study_class(design.first.config.study)(design)
    study.prepare()
    return study


class FailedPart(NamedTuple):
    """A part of a run that failed, and the command that replays it alone."""

    failure: Failure
    replay: str


def record_failures(findings: Findings, failed: list[FailedPart], parts: int, noun: str) -> None:
    """Add the failed ones among so many parts to the summary, the status and the errors."""
    findings.summary["failures"] = [{"error": failure.message, "replay": replay} for failure, replay in failed]
    if not failed:
        return
    is_all_bad_input = len(failed) == parts and all(failure.bad_input for failure, _ in failed)
    findings.status = ExitStatus.BAD_INPUT if is_all_bad_input else ExitStatus.PART_FAILED
    more = " The first three follow, and summary.json lists all." if len(failed) > _MOST_FAILURES_SHOWN else ""
    findings.errors.append(f"{len(failed):,} of {parts:,} {noun} failed.{more}")
    findings.errors += [f"{failure.message}\n  Replay: {replay}" for failure, replay in failed[:_MOST_FAILURES_SHOWN]]
