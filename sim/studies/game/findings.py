"""The table of a `game` run, with its words, warnings and figures."""

import pandas as pd

from sim.game.concepts.answers import Question
from sim.report.findings import Findings
from sim.report.words import counted
from sim.studies.game import figures
from sim.studies.game.answers import Role
from sim.studies.game.results import SolvedGame, StableRanges
from sim.studies.game.stored import COLUMNS, undecided_columns
from sim.studies.game.words import game_text, ranges_text, sweep_text
from sim.studies.shared.game_terms import counts_column, warn_of_fits
from sim.studies.shared.setups import setup_labels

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
