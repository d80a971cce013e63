"""The table of a `strategy` run, with its words, warnings and figures."""

import pandas as pd

from sim.report.findings import Findings
from sim.report.words import counted
from sim.studies.shared.game_terms import counts_column, warn_of_fits
from sim.studies.shared.setups import setup_labels
from sim.studies.strategy import figures, words
from sim.studies.strategy.cases import Asked, not_on_offer
from sim.studies.strategy.results import SolvedCase

_BRIEF = ["worst_equilibrium", "optimal", "equilibria", "price_of_anarchy", "given_status"]


def strategy_findings(games: list[SolvedCase]) -> Findings:
    table = pd.DataFrame([game.row for game in games])
    table["equilibria"] = counts_column([game.row["equilibria"] for game in games])
    summary = {
        "games": len(games),
        "without_equilibrium": sum(game.row["equilibria"] == 0 for game in games),
        "largest_price_of_anarchy": table["price_of_anarchy"].max(),
    }
    findings = Findings("What will the players choose?", [], table, summary)
    _warn(findings, games)
    axis = _axis(table[list(games[0].case.settings)])
    others = [name for name in games[0].case.settings if name not in (axis, "sigma2", "mu_e")]
    rows = table.assign(setup=setup_labels(table, others, axis), x=table[axis])
    rows["game"] = _labels(rows, axis)
    rows = rows[[game.failure is None for game in games]]
    if len(games) == 1 and len(rows):
        summary["game"] = games[0].row
        findings.text = list(words.game_text(games[0]))
    elif len(rows):
        findings.text = list(words.sweep_text(games, rows, axis))
        findings.brief = rows[["game", *(name for name in _BRIEF if rows[name].replace("", None).notna().any())]]
    if len(rows):
        findings.items = list(figures.items(games, rows, axis))
    return findings


def _axis(settings: pd.DataFrame) -> str:
    """The swept number that the figures run along. r follows from σ² and μ_e, and stands for μ_e if σ² is 1."""
    numbers = settings.select_dtypes("number")
    swept = [name for name in numbers if numbers[name].nunique() > 1]
    first = ["r"] if (settings["sigma2"] == 1).all() else ["sigma2", "mu_e"]
    return next((name for name in (*first, *swept) if name in swept), "r")


def _labels(rows: pd.DataFrame, axis: str) -> list[str]:
    """What tells each game from the others."""
    parts = []
    if rows["setup"].nunique() > 1:
        parts.append(rows["setup"])
    if rows["x"].nunique() > 1:
        parts.append([words.at(axis, x) for x in rows["x"]])
    return [", ".join(each) for each in zip(*parts, strict=True)] or [""] * len(rows)


def _warn(findings: Findings, games: list[SolvedCase]) -> None:
    contests = [game.case.contest for game in games]
    if unexamined := [each for each in contests if each.given is None and each.asked != {Asked.EQUILIBRIA}]:
        findings.warn(f"{not_on_offer(unexamined[0].menu)}, so the given choice was not examined. Add it to them.")
    if undecided := sum(game.answer.is_undecided for game in games):
        findings.warn(
            f"some answers of {counted(undecided, 'game')} are undecided. More replicates settle a near tie; nothing "
            "settles a true tie, or a choice whose errors have too heavy a tail."
        )
    warn_of_fits(findings, [game.answer.repeats for game in games if game.answer.repeats], "choice")
