"""study=game: stability, optimum, dynamics, fairness and payments over a grid, on exact, tabled or measured errors."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.execution import each
from sim.runtime.store import Store
from sim.studies.game.answering import COLUMNS, MOST_NAMED, Answer, answer
from sim.studies.game.cases import Case, Solved, cases
from sim.studies.game.figures import game_findings
from sim.studies.shared.keys import (
    ALPHA,
    BUDGET,
    FILE_FORMAT,
    GAME_RULES,
    GRID,
    METHOD,
    NOISE_SPREAD,
    SIMULATION,
    TABLE,
    names,
)
from sim.studies.shared.study import Failure, Study, describe_error, record_failures
from sim.support.checks import choice

_WORTH_PROCESSES = 2000
_MEASURED_AT_ONCE = 64


class Game(Study):
    sweepable = True

    def keys(self) -> Sequence[str]:
        if self.config.table is not None:
            return names(TABLE, *GAME_RULES, BUDGET, ALPHA, *FILE_FORMAT)
        kinds = {choice("errors", kind, ("exact", "measured")) for kind in self.values_of("errors")}
        own = (BUDGET, NOISE_SPREAD) * ("exact" in kinds) + SIMULATION * ("measured" in kinds)
        return (*names(*GRID, METHOD, *GAME_RULES), "errors", *names(*own))

    def subject(self) -> str:
        if self.config.table is not None:
            return "study=game on a table"
        return "study=game" + " on exact errors (to simulate, add errors=measured)" * (
            self.values_of("errors") == ["exact"]
        )

    def prepare(self) -> None:
        self.cases: dict[str, Case] = {}
        for case in cases(self.design.settings()):
            self.cases.setdefault(case.key, case)

    def preview(self, store: Store | None) -> Findings:
        if jobs := [case.job for case in self.cases.values() if case.job]:
            from sim.studies.shared.preview import simulation_preview

            return simulation_preview(jobs, store, self.execution, self.config.report)
        solved = sum(store.recall(key) is not None for key in self.cases) if store else 0
        text = f"{counted(len(self.cases), 'game')}, of which {solved:,} are already solved."
        return Findings("Dry run", [text, "An exact search's time cannot be foreseen; `budget` bounds each."])

    def run(self, store: Store) -> Findings:
        store.save_plan({}, pd.DataFrame({"key": list(self.cases)}))
        answers = {key: store.recall(key) for key in self.cases}
        # Answers of sharesim 0.1 lack the members of large games.
        open_keys = [
            key
            for key, known in answers.items()
            if known is None or ("arrangements" not in known and len(self.cases[key].sizes) <= MOST_NAMED)
        ]
        failures = []
        for key, found in self._solve(open_keys, store):
            if isinstance(found, dict):
                answers[key] = found
                store.remember(key, found | {"row": self.cases[key].row(found)})
            else:
                failures.append(Failure(found[0], self.cases[key].replay(), found[1]))
                answers[key] = {"row": dict.fromkeys(COLUMNS) | {"error": found[0]}}
        findings = game_findings([self._shown(key, found) for key, found in answers.items()], self._thresholds())
        record_failures(findings, failures, len(answers), "games")
        return findings

    def refits(self) -> bool:
        return any(case.job.changed_since_0_1 for case in self.cases.values() if case.job)

    def _shown(self, key: str, found: Answer) -> Answer:
        case = self.cases[key]
        return found | {"row": case.row(found), "sizes": case.sizes, "names": case.names}

    def _thresholds(self) -> list[dict[str, Any]]:
        """For the first few different sizes, tasks and notions among the papers' uniform games."""
        found: dict[Any, dict[str, Any]] = {}
        for case in self.cases.values():
            if len(found) < 9 and (mark := case.threshold_mark) is not None and mark not in found:
                found[mark] = case.thresholds()
        return list(found.values())

    def _solve(self, keys: list[str], store: Store) -> Iterator[tuple[str, Solved]]:
        measured, rest = ([key for key in keys if bool(self.cases[key].job) == wanted] for wanted in (True, False))
        work = sum(self.cases[key].effort for key in rest)
        long, problems = len(rest) > 1 and work > _WORTH_PROCESSES, [self.cases[key].problem for key in rest]
        yield from zip(rest, each(_solved, problems, self.execution, long, "Solving"), strict=True)
        for at in range(0, len(measured), _MEASURED_AT_ONCE):
            from sim.montecarlo.engine import measure

            some = measured[at : at + _MEASURED_AT_ONCE]
            tallies = measure([job for key in some if (job := self.cases[key].job)], self.execution, store)
            yield from (
                (key, _solved(self.cases[key].problem, tally)) for key, tally in zip(some, tallies, strict=True)
            )


def _solved(problem: Any, *measurements: Any) -> Solved:
    try:
        return answer(problem.game(*measurements), problem.enquiry)
    except Exception as error:
        return describe_error(error)
