"""study=search: look for the largest price of anarchy, or for a game with no stable partition."""

import json
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import pandas as pd

from sim.claims.games import Instance, name_of
from sim.claims.search.search import (
    ChainRecords,
    Disagreement,
    Found,
    Goal,
    SearchProblem,
    best_of,
    confirmed,
    make_problem,
    run_chains,
)
from sim.game.concepts.answers import NO_RATIO, Question
from sim.game.errors.function import Loss
from sim.learning.methods.catalogue import resolve_method
from sim.model.partition import partition_label
from sim.report.findings import Chart, ExitStatus, Findings, Item, Layer, Mark
from sim.report.style import Plot
from sim.report.sweep_figure import figure_if_any
from sim.report.words import faithful
from sim.runtime.store import Store
from sim.studies.game.terms import STABLE, coalition_tiles
from sim.studies.search.keys import OF_THE_GAME, SearchConfig
from sim.studies.shared.design import Setting
from sim.studies.shared.grid import label_of, method_columns, swept_labels, with_settings
from sim.studies.shared.keys import Keys, root
from sim.studies.shared.replay import command, escaped_values
from sim.studies.shared.study import Study
from sim.studies.shared.sweeps import sweep_of_run

_ALWAYS_SHOWN = ("sizes", "r", "price_of_anarchy", "stable_count")
_TOO_LONG_TO_SHOW = ("replay", "partition", "optimal")
_SUMMARISED = ("sizes", "r", "partition", "price_of_anarchy", "optimal", "stable_count")
_MOST_PLAYERS_DRAWN = 40
_CAVEAT = "A search is evidence, not proof."


class SearchStudy(Study[SearchConfig]):
    def prepare(self) -> None:
        self.games = [
            (setting, method, _problem(setting.config, method))
            for setting in self.design.settings()
            for method in with_settings("method", setting.config.method, setting.config.by_method)
        ]

    def preview(self, store: Store | None) -> Findings:
        games = sum(problem.budget for _, _, problem in self.games)
        return Findings("Dry run", [f"Up to {games:,} games to solve, for {len(self.games):,} settings."])

    def run(self, store: Store) -> Findings:
        searches = []
        faults = []
        for setting, method, problem in self.games:
            chains = run_chains(problem, self.execution, store)
            try:
                found = confirmed(problem, chains)
            except Disagreement as error:
                found = error.found
                faults.append(f"{str(error).capitalize()}.")
            keys = {key: value for key, value in setting.given.items() if root(key) in OF_THE_GAME}
            replay = _replay(keys | {"method": method}, problem, found)
            searches.append(FinishedSearch(problem, chains, found, replay, _labels(setting, problem)))
        findings = search_findings(searches, confirmed=not faults)
        if faults:
            findings.errors = faults
            findings.status = ExitStatus.DISAGREES
        return findings


def _problem(config: SearchConfig, method: object) -> SearchProblem:
    return make_problem(
        players=config.players,
        goal=config.goal,
        method=method,
        loss=config.loss or None,
        stability=config.stability,
        cost=config.cost,
        task=config.task,
        budget=config.budget,
        seed=config.seed,
        kinds=config.kinds,
    )


def _labels(setting: Setting[SearchConfig], problem: SearchProblem) -> Keys:
    """The swept keys, and the settings of the method or the loss."""
    if isinstance(problem.method, Loss):
        settings = {f"loss.{name}": label_of(value) for name, value in problem.method.settings.items()}
    else:
        settings = method_columns(resolve_method(problem.method))
    return swept_labels(setting) | settings


def _replay(of_the_game: Keys, problem: SearchProblem, found: Found) -> str:
    """The command that solves the game that was found."""
    keys = {"study": "game", "sizes": found.sizes, "r": found.r} | of_the_game
    if isinstance(problem.method, Loss):
        del keys["method"]
        if not problem.method.names("r"):
            del keys["r"]
    if problem.goal == Goal.PAYMENTS:
        keys["questions"] = [Question.PAYMENTS]
    return command(escaped_values(keys))


class FinishedSearch(NamedTuple):
    """`replay` is the command that solves the game that was found."""

    problem: SearchProblem
    chains: Sequence[ChainRecords]
    found: Found
    replay: str
    labels: Keys


def search_findings(searches: Sequence[FinishedSearch], confirmed: bool) -> Findings:
    table = pd.DataFrame(map(_row, searches))
    best = _best(searches)
    text = []
    for goal in dict.fromkeys(search.problem.goal for search in searches):
        text += _paragraphs([search for search in searches if search.problem.goal == goal], confirmed)
    telling = [name for name in table if name in _ALWAYS_SHOWN or table[name].nunique() > 1]
    brief = table[[name for name in telling if name not in _TOO_LONG_TO_SHOW]]
    items = [
        Item("best", "The best game of each search", "results.csv has the commands that solve them.", brief, leads=True)
    ]
    if best.problem.goal == Goal.ANARCHY:
        items += _along_the_sweep(table)
        items.append(_progress(best.chains))
    items.append(_coalitions(best.found))
    summary = {"best": _summary(best.found), "games": int(table["games"].sum())}
    return Findings("The search for a worst case", text, table, summary, items, brief if len(table) > 1 else None)


def _best(searches: Sequence[FinishedSearch]) -> FinishedSearch:
    return max(searches, key=lambda search: best_of(search.chains).score)


def _summary(found: Found) -> dict[str, object]:
    exact = None if found.exact is None else str(found.exact)
    return {name: getattr(found, name) for name in _SUMMARISED} | {"exact": exact}


def _row(search: FinishedSearch) -> dict[str, object]:
    problem, _, found, replay, labels = search
    row: dict[str, object] = {
        "players": problem.players,
        "goal": problem.goal.value,
        "task": problem.task.name,
        "method": name_of(problem.method),
        "stability": problem.notion.value,
        "cost": problem.cost.name,
        "seed": problem.seed,
        "games": found.games,
        "sizes": json.dumps(found.sizes),
        "r": found.r,
        "price_of_anarchy": math.nan if found.price_of_anarchy is None else found.price_of_anarchy,
        "stable_count": found.stable_count,
        "partition": partition_label(found.partition) if found.partition else "",
        "optimal": partition_label(found.optimal),
        "replay": replay,
    }
    if problem.kinds is not None:
        row["kinds"] = problem.kinds
    if found.epsilon is not None:
        row["epsilon"] = found.epsilon
    return row | {name: value for name, value in labels.items() if name not in row}


def _paragraphs(searches: Sequence[FinishedSearch], confirmed: bool) -> list[str]:
    """What came of the searches for one goal."""
    problem, _, best, replay, _ = _best(searches)
    games = sum(search.found.games for search in searches)
    game = Instance(best.sizes, Fraction(best.r))
    stable = STABLE[problem.notion]
    if best.epsilon is not None and best.epsilon <= 0:
        return [f"Of {games:,} games tried, none was found that side payments cannot hold together. {_CAVEAT}"]
    if best.epsilon is not None:
        lead = (
            f"Found a game that no side payments hold together, after {games:,} games: {game}, "
            f"with ε = {best.epsilon:.6g}."
        )
    elif best.partition is None:
        lead = f"Found a game in which no partition is {stable}, after {games:,} games: {game}."
    elif problem.goal == Goal.ANARCHY and best.price_of_anarchy is None:
        return [f"None of the {games:,} games tried has a price of anarchy: {NO_RATIO}."]
    elif problem.goal == Goal.NO_STABLE:
        return [f"Every one of the {games:,} games tried had a partition that is {stable}. {_CAVEAT}"]
    else:
        lead = (
            f"The largest price of anarchy in {games:,} games is {faithful(best.price_of_anarchy or 0)}, for {game}: "
            f"{partition_label(best.partition)} is {stable}, and {partition_label(best.optimal)} is optimal. "
            "That price is the mean error of the first over that of the second. "
            "A worse game may exist, as a search is evidence, not proof."
        )
    confirmation = "The game was confirmed in exact fractions. " if confirmed else ""
    return [lead, f"{confirmation}To see it:\n  {replay}"]


def _along_the_sweep(table: pd.DataFrame) -> list[Item]:
    sweep = sweep_of_run("search", table)
    if not sweep.axes:
        return []
    title = f"The largest price of anarchy found, against {sweep.x}"
    return figure_if_any(sweep, Plot(), f"price_vs_{sweep.x}", title)


def _progress(chains: Sequence[ChainRecords]) -> Item:
    scores = sorted((record.games, record.score) for records in chains for record in records if record.score > 0)
    records = pd.DataFrame(scores, columns=["games", "record"])
    records["best"] = records["record"].cummax()
    line = pd.concat([records.drop_duplicates("best"), records.tail(1)])[["games", "best"]]
    ends = pd.DataFrame([(chain[-1].games, chain[-1].score) for chain in chains], columns=["games", "chain_best"])
    layers = [
        Layer(Mark.LINE, "games", "best", label="best of all chains"),
        Layer(Mark.POINTS, "games", "chain_best", label="each chain's best", dashed=True),
    ]
    caption = "The chains are independent. If many end near the top, a larger budget is unlikely to find more."
    chart = Chart("games solved by each chain", "price of anarchy", layers, "x")
    return Item("progress", "How the search went", caption, pd.concat([line, ends], ignore_index=True), chart)


def _coalitions(found: Found) -> Item:
    partitions = {"optimal": found.optimal}
    if found.partition:
        partitions["worst stable"] = found.partition
    tiles = pd.concat(
        coalition_tiles(found.sizes, partition).assign(arrangement=name) for name, partition in partitions.items()
    )
    chart = None
    if len(found.sizes) <= _MOST_PLAYERS_DRAWN:
        chart = Chart("arrangement", "player", [Layer(Mark.TILES, "arrangement", "player", "coalition")])
    return Item("coalitions", f"The game found, at r = {found.r:,}", "Each player's coalition.", tiles, chart)
