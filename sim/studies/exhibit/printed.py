"""The papers' printed numbers, beside our theory and our simulation."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sim.claims.published import TOLERANCE, PrintedAltruism, PrintedErrors, PrintedGame, published, task_of
from sim.game.errors.preferences import Altruism
from sim.game.game import Game
from sim.model.partition import check_partition, partition_label
from sim.montecarlo.statistics.verdicts import Verdict
from sim.report.findings import Item
from sim.studies.exhibit.exhibit_run import ExhibitRun

_MEASURED = ["printed", "theory", "matches", "measured", "se", "verdict"]
_CREDIT = "The printed numbers are from Donahue and Kleinberg's notebooks."


def _beside_printed(run: ExhibitRun, table: pd.DataFrame, printed: Sequence[float]) -> pd.DataFrame:
    """The table with the printed numbers, and whether its column `theory` matches them."""
    table = table.assign(printed=np.array(printed, dtype=float))
    table["matches"] = np.isclose(table["theory"], table["printed"], rtol=TOLERANCE, atol=0)
    run.expect(table["matches"].all(), "our theory does not give a printed number")
    return table


def _how_many(holds: pd.Series) -> str:
    return f"all {len(holds)}" if holds.all() else f"{holds.sum()} of the {len(holds)}"


def _answers(run: ExhibitRun, entries: Sequence[PrintedGame]) -> pd.DataFrame:
    """Each printed answer about these games, beside ours."""
    rows = []
    for entry in entries:
        game = Game(entry["sizes"], entry["r"], method=entry["method"])
        setting = entry["source"], json.dumps(entry["sizes"]), entry["r"], entry["method"]
        answers = (
            ("the optimal partition", entry.get("optimal"), game.optimal()),
            ("core-stable partitions", entry.get("core"), list(game.stable("core"))),
            ("individually stable partitions", entry.get("individual"), list(game.stable())),
            ("price of anarchy", entry.get("price_of_anarchy"), round(game.price_of_anarchy() or 0, 6)),
        )
        for question, printed, ours in answers:
            if printed is not None:
                rows.append((*setting, question, json.dumps(printed), json.dumps(ours)))
    table = pd.DataFrame(rows, columns=["source", "sizes", "r", "method", "question", "printed", "ours"])
    table["matches"] = table["printed"] == table["ours"]
    run.expect(table["matches"].all(), "our game does not give a printed answer")
    return table


def _games(topic: str) -> list[PrintedGame]:
    return [entry for entry in published()["games"] if entry["topic"] == topic]


def stability_tables(run: ExhibitRun, replicates: object) -> Iterator[Item]:
    entries = published()["errors"]
    jobs = [
        run.job(
            entry["sizes"],
            entry["r"],
            entry["method"],
            replicates,
            task_of(entry),
            w=entry.get("w"),
            v=entry.get("v"),
            source=entry["source"],
        )
        for entry in entries
    ]
    table = _beside_printed(run, run.simulate(jobs), [error for entry in entries for error in entry["errors"]])
    table["weights"] = [_weights(entry, player) for entry in entries for player in range(len(entry["sizes"]))]
    table["σ²"] = [json.dumps(entry.get("variances", 1)) for entry in entries for _ in entry["sizes"]]
    caption = (
        f"Our theory gives {_how_many(table['matches'])} printed errors, and our simulation agrees with it on "
        f"{_how_many(table['verdict'] == Verdict.AGREE)}. Each is a player's error in the coalition of all these "
        "sizes, where the noise in a record has variance r.\nThe regression has two independent standard normal "
        "features, and its σ² lists each coefficient's variance between players. Of a given v, the player's own row "
        f"is shown. {_CREDIT}"
    )
    shown = table[["source", "task", "method", "player", "n", "sizes", "r", "σ²", "weights", *_MEASURED]]
    yield Item("errors", "The tables of errors", caption, shown, columns=list(shown.columns.drop("n")))
    caption = "Under coarse federation at the best weights, the three small players do better without the large one."
    yield Item("core", "A grand coalition outside the core", caption, _answers(run, _games("stability")))


def _weights(entry: PrintedErrors, player: int) -> str:
    if "w" in entry:
        return f"w = {entry['w'][player]}"
    if "v" in entry:
        return f"v = {entry['v'][player]}"
    return "best" if entry["method"] in ("coarse", "fine") else ""


def two_sizes(run: ExhibitRun, replicates: object) -> Iterator[Item]:
    entries = published()["two_sizes"]
    small = entries[0]["small"]
    large = entries[0]["large"]
    r = entries[0]["r"]
    jobs = [
        run.job(
            [small] * smalls + [large] * larges, r, "uniform", replicates, small_players=smalls, large_players=larges
        )
        for smalls, larges in (entry["counts"] for entry in entries)
    ]
    table = run.simulate(jobs).drop_duplicates(["cell", "n"])
    table = _beside_printed(run, table, [error for entry in entries for error in entry["errors"] if error is not None])
    run.expect(_is_stable_but_blocked(Game([small] * 70 + [large] * 7, r)), "the two-size example is not as printed")
    caption = (
        f"Uniform coalitions of players of sizes {small} and {large}, for the mean task at r = {r} and σ² = 1. "
        "Among 70 small and 7 large players, the coalition of 70 and 3 is individually stable but not in the core: "
        f"68 small players and the 4 lone large ones would all gain by leaving together. {_CREDIT}"
    )
    shown = table[["small_players", "large_players", "n", *_MEASURED]]
    yield Item("errors", "The two-size example", caption, shown)


def _is_stable_but_blocked(game: Game) -> bool:
    """What the paper says of 70 small players with 3 large ones, beside 4 large ones alone."""
    partition = _with_the_rest_alone(range(73), game)
    blockers = [*range(68), *range(73, 77)]
    now = game.errors(partition, exact=True)
    after = game.errors(_with_the_rest_alone(blockers, game), exact=True)
    all_gain = bool((after < now)[blockers].all())
    return all_gain and game.deviation(partition, "core") is not None and game.deviation(partition) is None


def _with_the_rest_alone(members: Sequence[int], game: Game) -> list[Sequence[int]]:
    return [members, *([player] for player in range(len(game.sizes)) if player not in members)]


def cost_table(run: ExhibitRun) -> Iterator[Item]:
    games = _games("optimality")
    (entry,) = [entry for entry in games if "costs" in entry]
    game = Game(entry["sizes"], entry["r"])
    partitions = [check_partition(partition, len(game.sizes)) for partition, _ in entry["costs"]]
    rows = [(partition_label(partition), game.cost(partition)) for partition in partitions]
    table = pd.DataFrame(rows, columns=["partition", "theory"])
    table = _beside_printed(run, table, [cost for _, cost in entry["costs"]])
    table["individually stable"] = [str(game.deviation(partition) or "yes") for partition in partitions]
    caption = (
        f"The weighted cost for sizes {entry['sizes']}, under uniform federation of the mean task at r = {entry['r']} "
        f"and σ² = 1. The cheapest partition is not stable. {_CREDIT}"
    )
    yield Item("costs", "The cost of every partition", caption, table)
    caption = (
        "The optimum, the stable partitions and the price of anarchy under the weighted cost, found by exact search."
    )
    yield Item("answers", "Optimal and stable partitions", caption, _answers(run, games))


def three_players(run: ExhibitRun) -> Iterator[Item]:
    entry = published()["three_players"]
    rows = []
    printed = []
    for cost, listed in entry["above_one"].items():
        above_one = {tuple(sizes): price for sizes, price in listed}
        for sizes in itertools.combinations_with_replacement(entry["from_sizes"], 3):
            rows.append((json.dumps(sizes), cost, Game(sizes, entry["r"], cost=cost).price_of_anarchy()))
            printed.append(above_one.get(sizes, 1))
    table = _beside_printed(run, pd.DataFrame(rows, columns=["game", "cost", "theory"]), printed)
    caption = (
        f"Our game gives {_how_many(table['matches'])} printed prices of anarchy, of which "
        f"{(table['theory'] > 1).sum()} are above 1. The games have three sizes from {entry['from_sizes']}, under "
        f"uniform federation of the mean task at r = {entry['r']}, with individual stability. {_CREDIT}"
    )
    highest_first = table.sort_values("theory", ascending=False, kind="stable", ignore_index=True)
    yield Item("prices", "The price of anarchy with three players", caption, highest_first)


def altruism_table(run: ExhibitRun) -> Iterator[Item]:
    (entry,) = published()["altruism"]
    selfish = Game(entry["sizes"], entry["r"])
    altruistic = Game(entry["sizes"], entry["r"], preference=Altruism())
    values = pd.DataFrame(
        _altruism_rows(entry, selfish), columns=["coalition", "player", "minimises", "printed", "ours", "matches"]
    )
    rows = [
        ("selfish", json.dumps(entry["selfish_core"]), json.dumps(list(selfish.stable("core")))),
        ("altruistic", json.dumps(entry["altruistic_core"]), json.dumps(list(altruistic.stable("core")))),
    ]
    cores = pd.DataFrame(rows, columns=["players", "printed", "ours"])
    cores["matches"] = cores["printed"] == cores["ours"]
    run.expect(values["matches"].all() and cores["matches"].all(), "our game does not give a printed number")
    caption = (
        f"Our game gives {_how_many(values['matches'])} printed values, for sizes {entry['sizes']} at "
        f"r = {entry['r']} and σ² = 1, under uniform federation of the mean task, where everyone is a friend and w is "
        f"1/2. They are from {entry['source']}"
    )
    yield Item("values", "Errors, and what altruists minimise", caption, values)
    yield Item("cores", "The core of each game", "The core-stable partitions, by exact search.", cores)


def _altruism_rows(entry: PrintedAltruism, selfish: Game) -> Iterator[tuple[str, int, str, float, float, bool]]:
    for coalition in entry["coalitions"]:
        members = coalition["coalition"]
        errors = selfish.errors(_with_the_rest_alone(members, selfish), exact=True)
        for place, player in enumerate(members):
            altruistic = Altruism()(player, {member: errors[member] for member in members})
            values = (
                ("error", coalition["errors"][place], errors[player]),
                ("altruistic", coalition["altruistic"][place], altruistic),
            )
            for name, printed, ours in values:
                # The paper cuts its figures to three decimals.
                matches = math.floor(1000 * ours) == round(1000 * printed)
                yield json.dumps(members), player, name, printed, float(ours), matches
