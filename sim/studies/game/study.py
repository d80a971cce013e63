"""study=game: stability, optimum, dynamics, fairness and payments over a grid, on exact, tabled or measured errors."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sim.game.concepts.answers import Question
from sim.game.errors.function import losses_of
from sim.game.probes import game_probe
from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.execution import each
from sim.runtime.store import Store
from sim.studies.game import figures, keys
from sim.studies.game.answering import answer
from sim.studies.game.answers import MOST_NAMED, GameAnswer, Role
from sim.studies.game.cases import Case, Problem, cases
from sim.studies.game.results import SolvedGame, StableRanges
from sim.studies.game.stored import COLUMNS, from_json, to_json, undecided_columns
from sim.studies.game.terms import ErrorSource, counts_column, warn_of_fits
from sim.studies.game.words import game_text, ranges_text, sweep_text
from sim.studies.shared.keys import R, names
from sim.studies.shared.setups import setup_labels
from sim.studies.shared.study import FailedPart, Study, checked_answer, record_failures, remembered_rows
from sim.support.checks import Failure, choice
from sim.support.identity import holds_users_code
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from sim.montecarlo.tally import Tally

_WORTH_PROCESSES = 2000
_MEASURED_AT_ONCE = 64
_MOST_RANGES = 9

Attempt = tuple[GameAnswer, Failure | None]


class GameStudy(Study):
    sweepable = True

    def keys(self) -> Sequence[str]:
        if self.config.table is not None:
            return names(*keys.ON_A_TABLE)
        if self.config.loss:
            return names(*keys.ON_A_LOSS, *([R] if self._has_r else []))
        sources = {choice("errors", source, ErrorSource) for source in self.values_of("errors")}
        exact = keys.IF_EXACT if ErrorSource.EXACT in sources else ()
        measured = keys.IF_MEASURED if ErrorSource.MEASURED in sources else ()
        return names(*keys.ON_A_MODEL, *exact, *measured)

    @property
    def _has_r(self) -> bool:
        """Whether a user's loss is handed r. One that has a default of its own keeps that, unless r is given."""
        return "r" in self.design.keys or any(loss.needs_r for _, loss in losses_of(self.config.loss))

    def subject(self) -> str:
        if self.config.table is not None:
            return "study=game on a table"
        if self.config.loss:
            return "study=game on a loss of your own"
        if self.values_of("errors") == [ErrorSource.EXACT]:
            return "study=game on exact errors"
        return "study=game"

    def remedy(self, key: str) -> str:
        is_on_a_model = self.config.table is None and not self.config.loss
        return " (to simulate, add errors=measured)" if is_on_a_model and key in names(*keys.IF_MEASURED) else ""

    def prepare(self) -> None:
        self.cases: dict[str, Case] = {}
        for case in cases(self.design):
            self.cases.setdefault(case.key, case)

    def preview(self, store: Store | None) -> Findings:
        jobs = [case.job for case in self.cases.values() if case.job]
        if jobs:
            from sim.studies.shared.preview import simulation_preview

            return simulation_preview(jobs, store, self.execution, self.config.report)
        solved = sum(store.recall(key) is not None for key in self.cases) if store else 0
        text = f"{counted(len(self.cases), 'game')}, of which {solved:,} are already solved."
        return Findings("Dry run", [text, "An exact search's time cannot be foreseen; `budget` bounds each."])

    def run(self, store: Store) -> Findings:
        store.save_plan({}, pd.DataFrame({"key": list(self.cases)}))
        solved = {key: game for key, case in self.cases.items() if (game := _recalled(case, store))}
        for game in self._solve([case for key, case in self.cases.items() if key not in solved], store):
            solved[game.case.key] = game
            if game.failure is None:
                store.remember(game.case.key, to_json(game.answer, game.row))
        games = [solved[key] for key in self.cases]
        uniform_games = dict.fromkeys(case.uniform_game for case in self.cases.values() if case.uniform_game)
        findings = game_findings(games, [StableRanges.of(game) for game in list(uniform_games)[:_MOST_RANGES]])
        failures = [FailedPart(game.failure, game.case.replay()) for game in games if game.failure]
        record_failures(findings, failures, len(games), "games")
        return findings

    @classmethod
    def table_so_far(cls, store: Store) -> pd.DataFrame:
        return remembered_rows(store)

    def _solve(self, unsolved: list[Case], store: Store) -> Iterator[SolvedGame]:
        known = [case for case in unsolved if case.job is None]
        is_long = len(known) > 1 and sum(case.effort for case in known) > _WORTH_PROCESSES
        attempts = each(_attempt, [case.problem for case in known], self.execution, is_long, "Solving")
        for case, attempt in zip(known, attempts, strict=True):
            yield SolvedGame(case, *attempt)
        measured = [(case, case.job) for case in unsolved if case.job is not None]
        for start in range(0, len(measured), _MEASURED_AT_ONCE):
            from sim.montecarlo.engine import measure

            some = measured[start : start + _MEASURED_AT_ONCE]
            tallies = measure([job for _, job in some], self.execution, store)
            for (case, _), tally in zip(some, tallies, strict=True):
                yield SolvedGame(case, *_attempt(case.problem, tally))


def _recalled(case: Case, store: Store) -> SolvedGame | None:
    """A measured game is solved again from its summaries, which the engine checks."""
    if case.job is not None:
        return None
    stored = checked_answer(store, case.key, partial(_probe, case.problem) if holds_users_code(case.problem) else None)
    # Answers of sharesim 0.1 lack the members of large games, and are solved again.
    if stored is None or ("arrangements" not in stored and len(case.sizes) <= MOST_NAMED):
        return None
    return SolvedGame(case, from_json(stored))


def _probe(problem: Problem) -> Floats:
    game = problem.make_game()
    measure = problem.asked.measure
    if measure is None:
        return game_probe(game)
    largest = next(count for count in range(len(game.sizes), 0, -1) if game.source.can_form(tuple(range(count))))
    return np.append(game_probe(game), game.fairness(range(largest)).measure(measure))


def _attempt(problem: Problem, *measured: "Tally") -> Attempt:
    try:
        return answer(problem.make_game(*measured), problem.asked), None
    except Exception as error:
        return GameAnswer(), Failure.of(error)


_MOST_RANGES_IN_WORDS = 2


def game_findings(games: list[SolvedGame], ranges: list[StableRanges]) -> Findings:
    table = pd.DataFrame([game.row for game in games])
    table["stable_count"] = counts_column([game.answer.prices.stable_count for game in games])
    # The figures run along r; or, if that is fixed, along a fee, a largest size, a trait or a loss's setting.
    extras = table[list(games[0].case.extras)].select_dtypes("number")
    axis = next((name for name in (*figures.AXES, *extras) if name in table and table[name].nunique() > 1), "r")
    settings = table.columns[: table.columns.get_loc(COLUMNS[0])]
    setup = setup_labels(table, ["profile", *(name for name in settings if name not in (axis, "sigma2", "mu_e"))], axis)
    rows = table.assign(setup=setup, x=pd.to_numeric(table[axis], errors="coerce"))
    summary = {
        "games": len(games),
        "without_stable_partition": sum(game.answer.prices.stable_count == 0 for game in games),
        "largest_price_of_anarchy": table["price_of_anarchy"].astype(float).max(),
    }
    findings = Findings("Stable, optimal and fair arrangements", [], table, summary)
    _warn(findings, games)
    solved = [game.failure is None for game in games]
    if solved == [True]:
        summary["game"] = games[0].row
        findings.text = list(game_text(games[0]))
        findings.items = list(figures.of_one_game(games[0]))
    elif any(solved):
        nothing_to_say = f"{counted(len(games), 'game')} solved; the answers are in results.csv."
        findings.text = list(sweep_text(games, rows, axis)) or [nothing_to_say]
        brief = ["setup", axis, "optimal", "stable_count", "price_of_anarchy", "grand_status"]
        findings.brief = figures.filled_columns(rows, brief)
        findings.items = list(figures.of_a_sweep(games, rows, axis))
    findings.items += figures.member_lists(games, rows)
    if ranges:
        findings.items.append(figures.ranges_table(ranges))
    # The thresholds are those of the papers' game, and must not be read as those of any other in the run.
    if len(ranges) <= _MOST_RANGES_IN_WORDS and all(game.case.uniform_game for game in games):
        findings.text += map(ranges_text, ranges)
    return findings


def _has_nothing_to_examine(game: SolvedGame) -> bool:
    is_asked = game.case.problem.asked.any_of(Question.PARTITION, Question.FAIRNESS)
    return is_asked and game.failure is None and Role.GIVEN not in game.answer.arrangements


def _warn(findings: Findings, games: list[SolvedGame]) -> None:
    undecided = sum(any(undecided_columns(game.answer)) for game in games)
    if undecided:
        findings.warn(
            f"some answers of {counted(undecided, 'game')} are undecided (column `undecided`). More replicates "
            "settle a near tie; nothing settles a true tie, or a game with too heavy a tail."
        )
    if any(_has_nothing_to_examine(game) for game in games):
        findings.warn(
            "all together cannot form, and the optimum is past the limit, so only all alone was examined. "
            "Name another with partition=."
        )
    warn_of_fits(findings, [game.answer.repeats for game in games if game.answer.repeats], "coalition")
