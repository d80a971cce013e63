"""The papers' printed numbers, beside our theory and our simulation."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.claims.published import TOLERANCE, published, task_of
from sim.game.errors.preferences import Altruism
from sim.game.game import Game
from sim.model.partition import partition_label
from sim.report.findings import Item
from sim.studies.exhibit.lab import REPRODUCES, Lab

_MEASURED = ["printed", "theory", "matches", "measured", "se", "verdict"]
_CREDIT = "The printed numbers are from Donahue and Kleinberg's notebooks; σ² = 1."


def _beside(lab: Lab, table: pd.DataFrame, printed: Any) -> pd.DataFrame:
    table = table.assign(printed=np.array(printed, dtype=float))
    table["matches"] = np.isclose(table["theory"], table["printed"], rtol=TOLERANCE, atol=0)
    lab.expect(table["matches"].all(), "our theory does not give a printed number")
    return table


def _answers(lab: Lab, optimality: bool) -> pd.DataFrame:
    rows = []
    for entry in published("games"):
        game = Game(entry["sizes"], entry["r"], method=entry["method"])
        ours = {
            "optimal": ("the optimal partition", game.optimal()),
            "core": ("core-stable partitions", list(game.stable("core"))),
            "individual": ("individually stable partitions", list(game.stable())),
            "price_of_anarchy": ("price of anarchy", round(game.price_of_anarchy() or 0, 6)),
        }
        rows += [
            (
                entry["source"],
                json.dumps(entry["sizes"]),
                entry["r"],
                entry["method"],
                question,
                *map(json.dumps, (entry[key], value)),
            )
            for key, (question, value) in ours.items()
            if key in entry and entry["source"].startswith("Stability") != optimality
        ]
    table = pd.DataFrame(rows, columns=["source", "sizes", "r", "method", "question", "printed", "ours"])
    table["matches"] = table["printed"] == table["ours"]
    lab.expect(table["matches"].all(), "our game does not give a printed answer")
    return table


def stability_tables(lab: Lab, replicates: Any) -> Iterator[Item]:
    entries = published("errors")
    jobs = [
        lab.job(e["sizes"], e["r"], e["method"], replicates, task_of(e), w=e.get("w"), v=e.get("v"), source=e["source"])
        for e in entries
    ]
    table = _beside(lab, lab.simulate(jobs), [error for entry in entries for error in entry["errors"]])
    table["method"] = (table["method"] + " " + table["method_settings"]).str.strip()
    caption = (
        "Each player's error in one coalition at r = 10. Our theory matches every printed digit where "
        f"the column matches says yes, and the verdict sets our simulation against that theory. {_CREDIT}"
    )
    shown = table[["source", "task", "sizes", "method", "n", *_MEASURED]]
    yield Item("errors", "The tables of errors", caption, shown, kind=REPRODUCES)
    caption = "Under coarse federation the three small players do better without the large one."
    yield Item("core", "A grand coalition outside the core", caption, _answers(lab, False), kind=REPRODUCES)


def two_sizes(lab: Lab, replicates: Any) -> Iterator[Item]:
    entries = published("two_sizes")
    small, large, r = (entries[0][key] for key in ("small", "large", "r"))
    jobs = [
        lab.job([small] * a + [large] * b, r, "uniform", replicates, small_players=a, large_players=b)
        for a, b in (entry["counts"] for entry in entries)
    ]
    table = lab.simulate(jobs).drop_duplicates(["cell", "n"])
    table = _beside(lab, table, [error for entry in entries for error in entry["errors"] if error is not None])
    game, partition = Game([small] * 70 + [large] * 7, r), [range(73), *zip(range(73, 77))]
    blockers, now = [*range(68), *range(73, 77)], game.errors(partition, exact=True)
    after = game.errors([blockers, *zip(range(68, 73))], exact=True)
    blocked = (after < now)[blockers].all() and game.deviation(partition, "core") is not None
    lab.expect(blocked and game.deviation(partition) is None, "the two-size example is not as printed")
    caption = (
        f"Uniform coalitions of players of sizes {small} and {large}, at r = {r}. Among 70 small and 7 large "
        "players, the coalition of 70 and 3 is individually stable but not in the core: 68 small players and "
        f"the 4 lone large ones would all gain by leaving together. {_CREDIT}"
    )
    shown = table[["small_players", "large_players", "n", *_MEASURED]]
    yield Item("errors", "The two-size example", caption, shown, kind=REPRODUCES)


def cost_table(lab: Lab) -> Iterator[Item]:
    (entry,) = [entry for entry in published("games") if "costs" in entry]
    game, partitions = Game(entry["sizes"], entry["r"]), [partition for partition, _ in entry["costs"]]
    table = pd.DataFrame(
        {"partition": list(map(partition_label, partitions)), "theory": list(map(game.cost, partitions))}
    )
    table = _beside(lab, table, [cost for _, cost in entry["costs"]])
    table["individually stable"] = [str(game.deviation(partition) or "yes") for partition in partitions]
    caption = f"Sizes {entry['sizes']} at r = {entry['r']}. The cheapest partition is not stable. {_CREDIT}"
    yield Item("costs", "The cost of every partition", caption, table, kind=REPRODUCES)
    caption = "The optimum, the stable partitions and the price of anarchy, found by exact search."
    yield Item("answers", "Optimal and stable partitions", caption, _answers(lab, True), kind=REPRODUCES)


def altruism_table(lab: Lab) -> Iterator[Item]:
    (entry,), preference = published("altruism"), Altruism()
    selfish, kind = (Game(entry["sizes"], entry["r"], preference=p) for p in (None, preference))
    rows = []
    for printed in entry["coalitions"]:
        members = printed["coalition"]
        errors = selfish.errors([members, *([i] for i in range(len(entry["sizes"])) if i not in members)], exact=True)
        for k, i in enumerate(members):
            values = {"errors": errors[i], "altruistic": preference(i, {j: errors[j] for j in members})}
            for name, ours in values.items():
                matches = math.floor(1000 * ours) == round(1000 * printed[name][k])
                rows.append((json.dumps(members), i, name.removesuffix("s"), printed[name][k], float(ours), matches))
    table = pd.DataFrame(rows, columns=["coalition", "player", "minimises", "printed", "ours", "matches"])
    cores = pd.DataFrame(
        (name, json.dumps(entry[f"{name}_core"]), json.dumps(list(game.stable("core"))))
        for name, game in (("selfish", selfish), ("altruistic", kind))
    ).set_axis(["players", "printed", "ours"], axis=1)
    cores["matches"] = cores["printed"] == cores["ours"]
    lab.expect(table["matches"].all() and cores["matches"].all(), "our game does not give a printed number")
    caption = f"Sizes {entry['sizes']} at r = {entry['r']}. Everyone is a friend, and w is 1/2. From {entry['source']}"
    yield Item("values", "Errors, and what altruists minimise", caption, table, kind=REPRODUCES)
    yield Item("cores", "The core of each game", "The core-stable partitions, by exact search.", cores, kind=REPRODUCES)
