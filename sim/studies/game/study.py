"""study=game: stability, optimum, dynamics, fairness and payments over a grid, on exact, tabled or measured errors."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from sim.game.concepts.answers import Question
from sim.game.errors.function import resolve_loss
from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.store import Store
from sim.studies.game import figures, keys
from sim.studies.game.answers import COLUMNS, GameAnswer, Role
from sim.studies.game.cases import GameCase, SolvedGame, StableRanges, cases
from sim.studies.game.shell import CaseStudy, attempt, tabulate, warn_of_fits
from sim.studies.game.terms import ErrorSource
from sim.studies.game.words import game_text, ranges_text, sweep_text
from sim.studies.shared.setups import setup_labels
from sim.support.checks import Failure

if TYPE_CHECKING:
    pass

_MEASURED_AT_ONCE = 64
_MOST_RANGES = 9
_MOST_RANGES_IN_WORDS = 2


class GameStudy(CaseStudy[keys.GameConfig, GameCase, GameAnswer]):
    answer_type = GameAnswer

    def keys(self) -> Sequence[str]:
        if self.config.table is not None:
            return keys.ON_A_TABLE
        if self.config.loss:
            return [*keys.ON_A_LOSS, *(["r"] if self._has_r else [])]
        exact = keys.IF_EXACT if ErrorSource.EXACT in self.sources else ()
        measured = keys.IF_MEASURED if ErrorSource.MEASURED in self.sources else ()
        return list(dict.fromkeys([*keys.ON_A_MODEL, *exact, *measured]))

    @property
    def _has_r(self) -> bool:
        """Whether a user's loss is handed r. One that has a default of its own keeps that, unless r is given."""
        return "r" in self.design.keys or resolve_loss(self.config.loss).needs_r

    def subject(self) -> str:
        if self.config.table is not None:
            return "study=game on a table"
        if self.config.loss:
            return "study=game on a loss of your own"
        return super().subject()

    def remedy(self, key: str) -> str:
        is_on_a_model = self.config.table is None and not self.config.loss
        return super().remedy(key) if is_on_a_model else ""

    def all_cases(self) -> Iterator[GameCase]:
        return cases(self.design)

    def outlook(self) -> str:
        return "An exact search's time cannot be foreseen; `budget` bounds each."

    def solve_simulated(self, cases: list[GameCase], store: Store) -> Iterator[GameAnswer | Failure]:
        from sim.montecarlo.engine import measure

        for start in range(0, len(cases), _MEASURED_AT_ONCE):
            some = cases[start : start + _MEASURED_AT_ONCE]
            tallies = measure([job for case in some for job in case.first_jobs()], self.execution, store)
            for case, tally in zip(some, tallies, strict=True):
                yield attempt(partial(case.work, tally))

    def findings(self, games: list[SolvedGame]) -> Findings:
        uniform_games = dict.fromkeys(game.case.uniform_game for game in games if game.case.uniform_game)
        ranges = [StableRanges.of(game) for game in list(uniform_games)[:_MOST_RANGES]]
        return _findings(games, ranges, self.design.keys)


def _findings(games: list[SolvedGame], ranges: list[StableRanges], given: list[str]) -> Findings:
    findings = tabulate("Stable, optimal and fair arrangements", games, "stable_count", "without_stable_partition")
    table = findings.table
    # The words run along r; or, if that is fixed, along a fee, a largest size, a trait or a loss's setting.
    extras = table[list(games[0].case.extras)].select_dtypes("number")
    axis = next((name for name in (*figures.AXES, *extras) if name in table and table[name].nunique() > 1), "r")
    settings = table.columns[: table.columns.get_loc(COLUMNS[0])]
    setup = setup_labels(table, ["profile", *(name for name in settings if name not in (axis, "sigma2", "mu_e"))], axis)
    rows = table.assign(setup=setup, x=pd.to_numeric(table[axis], errors="coerce"))
    _warn(findings, games)
    # The thresholds are those of the papers' game, and must not be read as those of any other in the run.
    are_told = len(ranges) <= _MOST_RANGES_IN_WORDS and all(game.case.uniform_game for game in games)
    thresholds = list(map(ranges_text, ranges)) if are_told else []
    solved = [game.failure is None for game in games]
    if solved == [True]:
        findings.text = [*game_text(games[0]), *thresholds]
        findings.items = list(figures.of_one_game(games[0]))
    elif any(solved):
        nothing_to_say = f"{counted(len(games), 'game')} solved; the answers are in results.csv."
        findings.text = list(sweep_text(games, rows, axis, thresholds)) or [nothing_to_say]
        brief = ["setup", axis, "optimal", "stable_count", "price_of_anarchy", "grand_status"]
        findings.brief = figures.filled_columns(rows, brief)
        findings.items = list(figures.of_a_sweep(games, figures.sweep_of(table, given), rows, axis))
    findings.items += figures.member_lists(games, rows)
    if ranges:
        findings.items.append(figures.ranges_table(ranges))
    return findings


def _has_nothing_to_examine(game: SolvedGame) -> bool:
    is_asked = game.case.asked.any_of(Question.PARTITION, Question.FAIRNESS)
    return is_asked and game.failure is None and Role.GIVEN not in game.answer.arrangements


def _warn(findings: Findings, games: list[SolvedGame]) -> None:
    undecided = sum(any(game.answer.undecided_columns()) for game in games)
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
    warn_of_fits(findings, games, "coalition")
