"""study=strategy: equilibria and optima of the players' choices over a grid, on exact or measured errors."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.store import Store
from sim.studies.game.shell import CaseStudy, attempt, tabulate, warn_of_fits
from sim.studies.game.terms import ErrorSource
from sim.studies.shared.setups import setup_labels
from sim.studies.strategy import figures, keys, words
from sim.studies.strategy.answers import Asked, StrategyAnswer
from sim.studies.strategy.cases import SolvedCase, StrategyCase, cases, not_on_offer
from sim.support.checks import Failure, InputError

_BRIEF = ["worst_equilibrium", "optimal", "equilibria", "price_of_anarchy", "given_status"]


class StrategyStudy(CaseStudy[keys.StrategyConfig, StrategyCase, StrategyAnswer]):
    answer_type = StrategyAnswer

    def keys(self) -> Sequence[str]:
        others = keys.IF_MEASURED if ErrorSource.MEASURED in self.sources else keys.IF_EXACT
        return list(dict.fromkeys([*keys.ALWAYS, *others]))

    def all_cases(self) -> Iterator[StrategyCase]:
        if self.config.actions is None:
            raise InputError("study=strategy needs actions, the values that a player may pick, as in actions=[0,10,20]")
        return cases(self.design)

    def outlook(self) -> str:
        choices = sum(case.contest.searched for case in self.cases.values())
        return f"In all, that is {counted(choices, 'different choice')} to search."

    def solve_simulated(self, cases: list[StrategyCase], store: Store) -> Iterator[StrategyAnswer | Failure]:
        for case in cases:
            # The work writes to the store, and a full disk is no failure of one game.
            yield attempt(partial(case.work, self.execution, store), faults=(InputError, RuntimeError))

    def findings(self, games: list[SolvedCase]) -> Findings:
        findings = tabulate("What will the players choose?", games, "equilibria", "without_equilibrium")
        table = findings.table
        _warn(findings, games)
        axis = _axis(table[list(games[0].case.settings)])
        others = [name for name in games[0].case.settings if name not in (axis, "sigma2", "mu_e")]
        rows = table.assign(setup=setup_labels(table, others, axis), x=table[axis])
        rows["game"] = _labels(rows, axis)
        rows = rows[[game.failure is None for game in games]]
        if len(games) == 1 and len(rows):
            findings.text = list(words.game_text(games[0]))
        elif len(rows):
            findings.text = words.sweep_text(games, rows, axis)
            findings.brief = rows[["game", *(name for name in _BRIEF if rows[name].replace("", None).notna().any())]]
        if len(rows):
            findings.items = list(figures.items(games, figures.sweep_of(table, self.design.keys), rows))
        return findings

    def cautions(self) -> list[str]:
        is_trusted = True in self.values_of("alike") and ErrorSource.MEASURED in self.sources
        trust = ["alike=true is taken on trust, as a measured game cannot check it."] if is_trusted else []
        return super().cautions() + trust


def _axis(settings: pd.DataFrame) -> str:
    """The swept number that the words run along. r follows from σ² and μ_e, and stands for μ_e if σ² is 1."""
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
    warn_of_fits(findings, games, "choice")
