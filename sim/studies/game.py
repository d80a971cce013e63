"""study=game: stability, optimum, dynamics and fairness over a grid, on exact or on measured errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sim.game import game as exact
from sim.game.answers import LimitError, check_notion
from sim.game.costs import Cost, resolve_cost
from sim.game.enquiry import COLUMNS, QUESTIONS, Answer, Enquiry, answer
from sim.game.fairness import resolve_measure
from sim.game.shapes import DEFAULT_BUDGET
from sim.model.checks import choice, listed, proportion
from sim.model.identity import digest
from sim.model.methods import resolve_method
from sim.model.partition import check_partition
from sim.model.sizes import sizes_label
from sim.montecarlo.engine import measure
from sim.montecarlo.execution import each
from sim.montecarlo.job import Job
from sim.montecarlo.measured_game import game_job, measured_game
from sim.montecarlo.store import Store
from sim.montecarlo.table import method_settings
from sim.report.findings import Findings
from sim.report.game import game_findings
from sim.report.words import counted
from sim.studies.grid import Point, points, with_fedavg
from sim.studies.preview import simulation_preview
from sim.studies.schema import GRID_KEYS, SIMULATION_KEYS
from sim.studies.study import Failure, Study, describe_error, record_failures
from sim.version import __version__

KEYS = (*GRID_KEYS, "method", "stability", "cost", "errors", "questions", "partition", "start", "fairness")
_WORTH_PROCESSES = 2000
_MEASURED_AT_ONCE = 64


@dataclass(frozen=True)
class _Case:
    """One game to solve: the arguments of an exact game, or the job that measures one."""

    source: dict[str, Any] | Job
    cost: Cost
    enquiry: Enquiry
    alpha: float | None = None

    @property
    def key(self) -> str:
        job = self.source
        source = [job.keys, job.length] if isinstance(job, Job) else job | {"budget": None}
        return digest([__version__, source, self.cost, self.enquiry, self.alpha])


class Game(Study):
    sweepable = True

    def keys(self) -> Sequence[str]:
        kinds = {choice("errors", setting.config.errors, ("exact", "measured")) for setting in self.settings}
        return (*KEYS, *["budget"] * ("exact" in kinds), *SIMULATION_KEYS * ("measured" in kinds))

    def subject(self) -> str:
        exact_only = all(setting.config.errors == "exact" for setting in self.settings)
        return "study=game" + " on exact errors (to simulate, add errors=measured)" * exact_only

    def prepare(self) -> None:
        self.cases: dict[str, tuple[Point, Any, _Case]] = {}
        for point in points(self.settings):
            for method in with_fedavg("method", point.config.method, point.config.fedavg):
                case = _case(point, method)
                self.cases.setdefault(case.key, (point, method, case))

    def preview(self, store: Store | None) -> Findings:
        jobs = [case.source for _, _, case in self.cases.values() if isinstance(case.source, Job)]
        if jobs:
            return simulation_preview(jobs, store, self.execution)
        solved = sum(store.recall(key) is not None for key in self.cases) if store else 0
        text = f"{counted(len(self.cases), 'game')}, of which {solved:,} are already solved."
        return Findings("Dry run", [text, "An exact search's time cannot be foreseen; `budget` bounds each."])

    def run(self, store: Store) -> Findings:
        store.save_plan({}, pd.DataFrame({"key": list(self.cases)}))
        answers = {key: store.recall(key) for key in self.cases}
        failures = []
        for key, found in self._solve([key for key, known in answers.items() if known is None], store):
            point, method, _ = self.cases[key]
            if isinstance(found, dict):
                answers[key] = found
                store.remember(key, found | {"row": self._row(key, found)})
            else:
                failures.append(Failure(found[0], point.replay(method=_typed(method, point)), found[1]))
                answers[key] = {"row": dict.fromkeys(COLUMNS) | {"error": found[0]}}
        findings = game_findings(
            [
                found | {"row": self._row(key, found), "sizes": self.cases[key][0].sizes}
                for key, found in answers.items()
            ]
        )
        record_failures(findings, failures, len(answers), "games")
        return findings

    def _solve(self, keys: list[str], store: Store) -> Iterator[tuple[str, Answer | tuple[str, bool]]]:
        measured = [key for key in keys if isinstance(self.cases[key][2].source, Job)]
        rest = [key for key in keys if not isinstance(self.cases[key][2].source, Job)]
        work = sum(2 ** max(min(len(self.cases[key][0].sizes), 20) - 6, 0) for key in rest)
        long = len(rest) > 1 and work > _WORTH_PROCESSES
        cases = [self.cases[key][2] for key in rest]
        yield from zip(rest, each(_solve_exactly, cases, self.execution, long, "Solving"), strict=True)
        for at in range(0, len(measured), _MEASURED_AT_ONCE):
            cases = [self.cases[key][2] for key in measured[at : at + _MEASURED_AT_ONCE]]
            tallies = measure([c.source for c in cases if isinstance(c.source, Job)], self.execution, store)
            for key, case, tally in zip(measured[at:], cases, tallies, strict=False):
                try:
                    assert case.alpha is not None
                    yield key, answer(measured_game(tally, case.cost, case.alpha), case.enquiry)
                except Exception as error:
                    yield key, describe_error(error)

    def _row(self, key: str, found: Answer) -> dict[str, Any]:
        point, method, case = self.cases[key]
        chosen = resolve_method(method)
        columns = {
            "task": point.task.name,
            "dim": point.task.dim,
            "r": point.scale.r,
            "sigma2": float(point.scale.sigma2),
            "mu_e": float(point.scale.mu_e),
            "sizes": sizes_label(point.sizes),
            "method": f"{chosen.name} {method_settings(chosen)}".strip(),
            "stability": case.enquiry.notion,
            "cost": case.cost.name,
            "errors": point.config.errors,
        }
        taken = {"partition", "start", *columns}
        labels = {name: value for name, value in point.labels.items() if name not in taken}
        known = columns | labels
        return known | {name: value for name, value in found["row"].items() if name not in known}


def _typed(method: Any, point: Point) -> Any:
    return method if isinstance(method, str) else point.config.method


def _case(point: Point, method: Any) -> _Case:
    config, players = point.config, len(point.sizes)
    questions = {choice("questions", name, QUESTIONS) for name in listed("questions", config.questions)}
    partition, start = (p if p == "optimal" else check_partition(p, players) for p in (config.partition, config.start))
    own_measure = None if config.fairness is None else resolve_measure(config.fairness)
    enquiry = Enquiry(tuple(sorted(questions)), check_notion(config.stability), partition, start, own_measure)
    cost = resolve_cost(config.cost)
    if config.errors == "measured":
        job = game_job(
            point.cell(), [resolve_method(method)], point.learner, config.replicates, config.seed, config.pilot
        )
        return _Case(job, cost, enquiry, proportion("alpha", config.alpha))
    budget = DEFAULT_BUDGET if config.budget is None else config.budget
    arguments = {"sizes": point.sizes, "r": point.scale, "method": method, "task": point.task, "budget": budget}
    game = exact.Game(**arguments, cost=cost)
    try:
        exact.check_limits(game, enquiry.needs, enquiry.notion)
    except LimitError as error:
        reachable = [name for name in QUESTIONS if _within_limits(game, name, enquiry.notion)]
        raise LimitError(f"{error}. For this game, ask questions=[{','.join(reachable)}]") from None
    return _Case(arguments, cost, enquiry)


def _within_limits(game: exact.Game, question: str, notion: str) -> bool:
    try:
        exact.check_limits(game, [question], notion)
    except LimitError:
        return False
    return True


def _solve_exactly(case: _Case) -> Answer | tuple[str, bool]:
    assert isinstance(case.source, dict)
    try:
        return answer(exact.Game(**case.source, cost=case.cost), case.enquiry)
    except Exception as error:
        return describe_error(error)
