"""study=strategy: equilibria and optima of the players' choices over a grid, on exact or measured errors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sim.game.probes import choices_probe
from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.execution import each
from sim.runtime.store import Store
from sim.studies.game.terms import ErrorSource, counts_column, warn_of_fits
from sim.studies.shared.keys import names
from sim.studies.shared.setups import setup_labels
from sim.studies.shared.study import FailedPart, Study, checked_answer, record_failures, remembered_rows
from sim.studies.strategy import figures, keys, words
from sim.studies.strategy.answers import StrategyAnswer, answer, from_json, to_json
from sim.studies.strategy.cases import Asked, Contest, StrategyCase, cases, not_on_offer
from sim.studies.strategy.results import SolvedCase
from sim.support.checks import Failure, InputError, choice
from sim.support.identity import holds_users_code
from sim.support.numeric import Floats

_WORTH_PROCESSES = 2_000_000

Tried = tuple[StrategyAnswer, Failure | None]


class StrategyStudy(Study):
    sweepable = True

    def keys(self) -> Sequence[str]:
        sources = {choice("errors", source, ErrorSource) for source in self.values_of("errors")}
        return names(*keys.ALWAYS, *(keys.IF_MEASURED if ErrorSource.MEASURED in sources else keys.IF_EXACT))

    def subject(self) -> str:
        if self.values_of("errors") == [ErrorSource.EXACT]:
            return "study=strategy on exact errors"
        return "study=strategy"

    def remedy(self, key: str) -> str:
        return " (to simulate, add errors=measured)" if key in names(*keys.IF_MEASURED) else ""

    def prepare(self) -> None:
        if self.config.actions is None:
            raise InputError("study=strategy needs actions, the values that a player may pick, as in actions=[0,10,20]")
        self.cases: dict[str, StrategyCase] = {}
        for case in cases(self.design):
            self.cases.setdefault(case.key, case)

    def preview(self, store: Store | None) -> Findings:
        contests = [case.contest for case in self.cases.values()]
        jobs = [
            job
            for contest in contests
            if contest.jobs
            for choice in _first_choices(contest)
            if (job := contest.jobs.job(tuple(choice)))
        ]
        if jobs:
            from sim.studies.shared.preview import simulation_preview

            return simulation_preview(jobs, store, self.execution, self.config.report)
        solved = sum(store.recall(key) is not None for key in self.cases) if store else 0
        choices = counted(sum(map(_searched, contests)), "different choice")
        return Findings("Dry run", [f"{counted(len(contests), 'game')} with {choices} to search; {solved:,} solved."])

    def run(self, store: Store) -> Findings:
        store.save_plan({}, pd.DataFrame({"key": list(self.cases)}))
        stored = {key: _recalled(case, store) for key, case in self.cases.items()}
        solved = {key: SolvedCase(self.cases[key], from_json(found)) for key, found in stored.items() if found}
        for game in self._solve([case for key, case in self.cases.items() if key not in solved], store):
            solved[game.case.key] = game
            if game.failure is None:
                store.remember(game.case.key, to_json(game.answer, game.row))
        games = [solved[key] for key in self.cases]
        findings = strategy_findings(games)
        failures = [FailedPart(game.failure, game.case.replay()) for game in games if game.failure]
        record_failures(findings, failures, len(games), "games")
        return findings

    def cautions(self) -> list[str]:
        is_trusted = True in self.values_of("alike") and ErrorSource.MEASURED in self.values_of("errors")
        trust = ["alike=true is taken on trust, as a measured game cannot check it."] if is_trusted else []
        return super().cautions() + trust

    @classmethod
    def table_so_far(cls, store: Store) -> pd.DataFrame:
        return remembered_rows(store)

    def _solve(self, unsolved: list[StrategyCase], store: Store) -> Iterator[SolvedCase]:
        exact = [case for case in unsolved if case.contest.jobs is None]
        contests = [case.contest for case in exact]
        is_long = len(exact) > 1 and sum(map(_searched, contests)) > _WORTH_PROCESSES
        for case, tried in zip(exact, each(_try_exact, contests, self.execution, is_long, "Solving"), strict=True):
            yield SolvedCase(case, *tried)
        for case in unsolved:
            if case.contest.jobs is not None:
                yield SolvedCase(case, *self._try_measured(case.contest, store))

    def _try_measured(self, contest: Contest, store: Store) -> Tried:
        from sim.game.strategy.simulated import ChoiceMeasurer

        assert contest.jobs is not None
        measurer = ChoiceMeasurer(contest.jobs, self.execution, store)
        try:
            found = answer(contest, contest.solver(measurer))
        except (InputError, RuntimeError) as error:
            return StrategyAnswer(), Failure.of(error)
        return replace(found, repeats=measurer.repeats), None


def _recalled(case: StrategyCase, store: Store) -> Any:
    """A measured game is solved again from its summaries, which the engine checks."""
    formulas = case.contest.formulas
    if formulas is None:
        return None

    def probe() -> Floats:
        return choices_probe(formulas(), case.contest.space.counts)

    return checked_answer(store, case.key, probe if holds_users_code(formulas) else None)


def _try_exact(contest: Contest) -> Tried:
    try:
        return answer(contest, contest.solver()), None
    except Exception as error:
        return StrategyAnswer(), Failure.of(error)


def _searched(contest: Contest) -> int:
    return contest.space.size if Asked.EQUILIBRIA in contest.asked else 0


def _first_choices(contest: Contest) -> list[list[int]]:
    """Those that are sure to be simulated. Where the dynamics lead cannot be foreseen."""
    if _searched(contest) or contest.given is None:
        return list(contest.space.enumerate().tolist())
    return list(contest.solver().neighbours(contest.given).tolist())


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
