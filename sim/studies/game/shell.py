"""How a study of games, of coalitions or of strategies, is prepared, previewed, run and stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd

from sim.game.errors.interface import Repeats
from sim.learning.methods.catalogue import resolve_method, told_apart
from sim.model.method import Method
from sim.model.sizes import sizes_label
from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.execution import each
from sim.runtime.store import Probe, Store
from sim.studies.game.codec import decode, encode
from sim.studies.game.terms import ErrorSource
from sim.studies.shared.grid import Model, Point, method_columns, with_settings
from sim.studies.shared.keys import SIMULATION, Keys, ModelConfig
from sim.studies.shared.study import FailedPart, Study, record_failures
from sim.support.checks import Failure, InputError, choice
from sim.support.exactness import RULE
from sim.support.identity import EDITION, digest, holds_users_code
from sim.support.labels import setting_text
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from sim.montecarlo.job import Job

# Fields are stored by their places. Change this with any answer's fields, and stored games are solved again.
_ANSWER_FORM = "answer 1"


class Tabled(Protocol):
    """An answer. Made with no arguments it is empty, as that of a game that failed."""

    @property
    def repeats(self) -> Repeats | None: ...

    def columns(self) -> Keys: ...


@dataclass(frozen=True, kw_only=True)
class Case(ABC):
    """One game of a run, checked before any is solved.

    `identity` is all that its answer depends on, and `settings` begin its row. Workers are started for cases whose
    `effort` adds up to more than 1.
    """

    identity: list[object]
    settings: Keys
    replay: Callable[[], str]
    effort: float

    @cached_property
    def key(self) -> str:
        return digest([_ANSWER_FORM, EDITION, RULE, self.identity])

    @property
    @abstractmethod
    def work(self) -> Callable[..., Any]:
        """It gives the answer, and is all that a worker is sent."""

    @property
    @abstractmethod
    def is_simulated(self) -> bool: ...

    @abstractmethod
    def first_jobs(self) -> "list[Job]":
        """What a simulated game is sure to simulate."""

    @abstractmethod
    def probe(self) -> Floats:
        """A few numbers of an exact game, which change if users' code does."""


OwnCase = TypeVar("OwnCase", bound=Case)
Answer = TypeVar("Answer", bound=Tabled)


@dataclass(frozen=True)
class Solved(Generic[OwnCase, Answer]):
    case: OwnCase
    answer: Answer
    failure: Failure | None = None

    @cached_property
    def row(self) -> Keys:
        settings = self.case.settings
        row = settings | {name: value for name, value in self.answer.columns().items() if name not in settings}
        return row if self.failure is None else row | {"error": self.failure.message}


class CaseStudy(Study[Model], Generic[Model, OwnCase, Answer]):
    """Each answer is stored as it is found, beside its row, from which an unfinished run is read."""

    answer_type: type[Answer]

    @abstractmethod
    def all_cases(self) -> Iterator[OwnCase]: ...

    @abstractmethod
    def outlook(self) -> str:
        """What a dry run can say of the exact searches."""

    @abstractmethod
    def solve_simulated(self, cases: list[OwnCase], store: Store) -> Iterator[Answer | Failure]: ...

    @abstractmethod
    def findings(self, games: list[Solved[OwnCase, Answer]]) -> Findings: ...

    @property
    def sources(self) -> set[ErrorSource]:
        """Where the errors come from, at the points of the sweep."""
        return {choice("errors", source, ErrorSource) for source in self.values_of("errors")}

    def subject(self) -> str:
        return super().subject() + (" on exact errors" if self.sources == {ErrorSource.EXACT} else "")

    def remedy(self, key: str) -> str:
        return " (to simulate, add errors=measured)" if key in SIMULATION else ""

    def prepare(self) -> None:
        self.cases: dict[str, OwnCase] = {}
        # Two points of a sweep may be one game. It is solved once, and each keeps its row.
        self._rows: dict[tuple[str, ...], OwnCase] = {}
        for case in self.all_cases():
            self.cases.setdefault(case.key, case)
            self._rows.setdefault((case.key, *map(setting_text, case.settings.values())), case)

    def preview(self, store: Store | None) -> Findings:
        if jobs := [job for case in self.cases.values() for job in case.first_jobs()]:
            from sim.studies.shared.preview import simulation_preview

            return simulation_preview(jobs, store, self.execution, self.config.report)
        solved = sum(store.recall(key) is not None for key in self.cases) if store else 0
        size = f"{counted(len(self.cases), 'game')}, of which {solved:,} are already solved."
        return Findings("Dry run", [size, self.outlook()])

    def run(self, store: Store) -> Findings:
        store.save_plan({}, pd.DataFrame({"key": list(self.cases)}))
        solved = {
            key: Solved(case, decode(self.answer_type, stored["answer"]))
            for key, case in self.cases.items()
            if (stored := _recalled(case, store))
        }
        for case, result in self._solve([case for key, case in self.cases.items() if key not in solved], store):
            if isinstance(result, Failure):
                solved[case.key] = Solved(case, self.answer_type(), result)
            else:
                solved[case.key] = Solved(case, result)
                store.remember(case.key, {"row": solved[case.key].row, "answer": encode(result)})
        games = [Solved(case, solved[case.key].answer, solved[case.key].failure) for case in self._rows.values()]
        findings = self.findings(games)
        failures = [FailedPart(game.failure, game.case.replay()) for game in games if game.failure]
        record_failures(findings, failures, len(games), "games")
        return findings

    @classmethod
    def table_so_far(cls, store: Store) -> pd.DataFrame:
        saved = store.plan()
        if saved is None:
            return pd.DataFrame()
        _, planned = saved
        return pd.DataFrame([stored["row"] for stored in map(store.recall, planned["key"]) if stored])

    def _solve(self, unsolved: list[OwnCase], store: Store) -> Iterator[tuple[OwnCase, Answer | Failure]]:
        exact = [case for case in unsolved if not case.is_simulated]
        is_long = len(exact) > 1 and sum(case.effort for case in exact) > 1
        results = each(attempt, [case.work for case in exact], self.execution, is_long, "Solving")
        yield from zip(exact, results, strict=True)
        if simulated := [case for case in unsolved if case.is_simulated]:
            yield from zip(simulated, self.solve_simulated(simulated, store), strict=True)


def attempt(work: Callable[[], Answer], faults: tuple[type[Exception], ...] = (Exception,)) -> Answer | Failure:
    try:
        return work()
    except faults as error:
        return Failure.of(error)


def _recalled(case: Case, store: Store) -> Keys | None:
    """What is stored of a case, if it still holds. One that rests on users' code must give the same probe as then."""
    if case.is_simulated:
        # It is solved again from its summaries, which the engine checks.
        return None
    if holds_users_code(case.work):
        try:
            store.verify(case.key, Probe(1, case.probe()))
        except InputError:
            # Nothing confirms this answer, now or later. Working it out says what is wrong.
            store.verify(case.key, Probe(1, np.empty(0)))
            return None
    stored: Keys | None = store.recall(case.key)
    return stored


def methods_at(point: Point[ModelConfig]) -> Iterator[tuple[object, Method]]:
    """Each method, as the user gave it and as it is called."""
    entries = with_settings("method", point.config.method, point.config.by_method)
    return zip(entries, told_apart(map(resolve_method, entries)), strict=True)


def simulation_keys(point: Point[ModelConfig]) -> Keys:
    config = point.config
    return {"learner": point.learner, "replicates": config.replicates, "seed": config.seed, "pilot": config.pilot}


def model_columns(point: Point[ModelConfig], method: Method) -> Keys:
    return {
        "task": point.task.name,
        "dim": point.task.dim,
        "r": point.scale.r,
        "sigma2": float(point.scale.sigma2),
        "mu_e": float(point.scale.mu_e),
        "sizes": sizes_label(point.sizes),
        "method": method.full_name,
        **method_columns(method),
    }


def tabulate(title: str, games: list[Solved[OwnCase, Answer]], count: str, without: str) -> Findings:
    """The table and the summary. The column `count` counts what is stable, and `without` the games with nothing so."""
    table = pd.DataFrame([game.row for game in games])
    counts = [game.row[count] for game in games]
    # A count over many equal players can be past 64 bits.
    fit = all(number is None or number < 2**63 for number in counts)
    table[count] = pd.Series(counts, dtype="Int64") if fit else pd.Series(counts, dtype=object).astype(float)
    summary = {
        "games": len(games),
        without: counts.count(0),
        "largest_price_of_anarchy": table["price_of_anarchy"].astype(float).max(),
    }
    if len(games) == 1 and games[0].failure is None:
        summary["game"] = games[0].row
    return Findings(title, [], table, summary)


def warn_of_fits(findings: Findings, games: list[Solved[OwnCase, Answer]], unit: str) -> None:
    """Warn of fits that failed or did not converge, in any `unit` of the measured games."""
    measured = [repeats for game in games if (repeats := game.answer.repeats) and repeats.replicates]
    failed = max((repeats.failed / repeats.replicates for repeats in measured), default=0)
    if failed:
        findings.warn(f"up to {failed:.2%} of a {unit}'s fits failed and were left out (column `failed`).", alert=True)
    unconverged = max((repeats.unconverged / repeats.replicates for repeats in measured), default=0)
    if unconverged:
        findings.warn(f"up to {unconverged:.2%} of a {unit}'s fits did not converge (column `unconverged`).")
