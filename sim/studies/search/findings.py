"""A search's findings in words and a figure."""

import json
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import pandas as pd

from sim.claims.games import Instance
from sim.claims.search.annealing import Step
from sim.claims.search.search import Found, Hunt
from sim.model.partition import partition_label
from sim.report.findings import Chart, Findings, Item, Layer, Mark
from sim.studies.shared.partitions import STABLE, coalition_tiles

_RESULT = ("sizes", "r", "price_of_anarchy", "stable_count")
Searched = tuple[Hunt, Sequence[Sequence[Step]], Found, str]


def search_findings(searches: Sequence[Searched], confirmed: bool) -> Findings:
    """Each search comes with its chains, its best game, and the command that solves that game."""
    table = pd.DataFrame([_row(hunt, found, replay) for hunt, _, found, replay in searches])
    hunt, chains, best, _ = _best(searches)
    names = ("sizes", "r", "partition", "price_of_anarchy", "optimal", "stable_count")
    summary: dict[str, Any] = {
        "best": {name: getattr(best, name) for name in names},
        "games": int(table["games"].sum()),
    }
    summary["best"]["exact"] = None if best.exact is None else str(best.exact)
    brief = table[[name for name in table if name in _RESULT or table[name].nunique() > 1]].drop(
        columns=["replay", "partition", "optimal"], errors="ignore"
    )
    goals = ([entry for entry in searches if entry[0].goal == goal] for goal in table["goal"].unique())
    text = [words for some in goals for words in _text(_best(some), sum(entry[2].games for entry in some), confirmed)]
    items = [Item("best", "The best game of each search", "results.csv has the commands that solve them.", brief)]
    items += [_progress(chains)] if hunt.goal == "anarchy" else []
    named = {"optimal": best.optimal} | ({"worst stable": best.partition} if best.partition else {})
    tiles = pd.concat(coalition_tiles(best.sizes, p).assign(arrangement=name) for name, p in named.items())
    chart = Chart("arrangement", "player", [Layer(Mark.TILES, "arrangement", "player", "coalition")])
    title, drawn = f"The game found, at r = {best.r:,}", len(best.sizes) <= 40
    items.append(Item("coalitions", title, "Each player's coalition.", tiles, chart if drawn else None))
    return Findings("The search for a worst case", text, table, summary, items, brief if len(table) > 1 else None)


def _best(searches: Sequence[Searched]) -> Searched:
    return max(searches, key=lambda entry: max(steps[-1].score for steps in entry[1]))


def _row(hunt: Hunt, found: Found, replay: str) -> dict[str, Any]:
    return {
        "players": hunt.players,
        "goal": hunt.goal,
        "task": hunt.task.name,
        "method": hunt.method,
        "stability": hunt.notion,
        "cost": hunt.cost.name,
        "seed": hunt.seed,
        "games": found.games,
        "sizes": json.dumps(found.sizes),
        "r": found.r,
        "price_of_anarchy": math.nan if found.price_of_anarchy is None else found.price_of_anarchy,
        "stable_count": found.stable_count,
        "partition": partition_label(found.partition) if found.partition else "",
        "optimal": partition_label(found.optimal),
        "replay": replay,
    } | {name: value for name, value in (("kinds", hunt.kinds), ("epsilon", found.epsilon)) if value is not None}


def _text(searched: Searched, games: int, confirmed: bool) -> list[str]:
    hunt, _, best, replay = searched
    game, stable = str(Instance(best.sizes, Fraction(best.r))), STABLE[hunt.notion]
    caveat = "A search is evidence, not proof."
    if best.epsilon is not None and best.epsilon <= 0:
        return [f"Of {games:,} games tried, none was found that side payments cannot hold together. {caveat}"]
    if best.epsilon is not None:
        lead = (
            f"Found a game that no side payments hold together, after {games:,} games: {game}, "
            f"with ε = {best.epsilon:.6g}."
        )
    elif best.partition is None:
        lead = f"Found a game in which no partition is {stable}, after {games:,} games: {game}."
    elif hunt.goal == "no_stable":
        return [f"Every one of the {games:,} games tried had a partition that is {stable}. {caveat}"]
    else:
        lead = (
            f"The largest price of anarchy in {games:,} games is {best.price_of_anarchy:.10g}, for {game}: "
            f"{partition_label(best.partition)} is {stable}, and {partition_label(best.optimal)} is optimal. "
            f"A worse game may exist. {caveat}"
        )
    return [lead, "The game was confirmed in exact fractions. " * confirmed + f"To see it:\n  {replay}"]


def _progress(chains: Sequence[Sequence[Step]]) -> Item:
    starts = sorted((step.games, step.score) for steps in chains for step in steps if step.score > 0)
    data = pd.DataFrame(starts, columns=["games", "record"])
    data["best"] = data["record"].cummax()
    data = pd.concat([data.drop_duplicates("best"), data.tail(1)])[["games", "best"]]
    ends = pd.DataFrame([(s[-1].games, s[-1].score) for s in chains], columns=["games", "chain_best"])
    layers = [
        Layer(Mark.LINE, "games", "best", label="best of all chains"),
        Layer(Mark.POINTS, "games", "chain_best", label="each chain's best", dashed=True),
    ]
    caption = "The chains are independent. If many end near the top, a larger budget is unlikely to find more."
    chart = Chart("games solved by each chain", "price of anarchy", layers, "x")
    return Item("progress", "How the search went", caption, pd.concat([data, ends], ignore_index=True), chart)
