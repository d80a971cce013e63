"""The exact game's questions at scale, beside the tests' brute force on as many players as it can manage."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import sim
from benchmarks.timing import header, process, race, row, seconds, target
from tests.game.brute import Brute


class Question(NamedTuple):
    text: str
    players: int
    limit: int
    fast: Callable[[int], Any]
    brute_players: int
    brute: Callable[[int], Any]


def geometric(players: int) -> list[int]:
    sizes: list[int] = np.geomspace(1, 40, players).round().astype(int).tolist()
    return sizes


def distinct(players: int) -> list[int]:
    """No two are interchangeable, which is the hard case."""
    return list(range(1, players + 1))


def two_sizes(players: int) -> list[int]:
    return [5] * (players - players // 11) + [25] * (players // 11)


def brute_anarchy(players: int) -> float:
    game = Brute(geometric(players), 10)
    return float(max(map(game.cost, game.stable("individual"))) / game.least_cost())


def optimum(sizes: list[int], **settings: Any) -> Any:
    game = sim.Game(sizes, r=10, **settings)
    return game.cost(game.optimal(), exact=True)


def settled(players: int) -> list[int]:
    return [1 + i % 4 for i in range(players // 2)] + [100 + i for i in range(players - players // 2)]


def small_together(sizes: list[int]) -> tuple[tuple[int, ...], ...]:
    """The players below r in one coalition, and the rest alone. It is stable, so that no move goes untried."""
    small = sum(n < 10 for n in sizes)
    return (tuple(range(small)), *((i,) for i in range(small, len(sizes))))


FINE = {"method": "fine", "cost": "unweighted"}
QUESTIONS = [
    Question(
        "Price of anarchy, sizes geometric from 1 to 40",
        *(20, 10, lambda m: sim.Game(geometric(m), r=10).price_of_anarchy()),
        *(9, brute_anarchy),
    ),
    Question(
        "All core-stable partitions, sizes 1, 2, …",
        *(12, 60, lambda m: sorted(sim.Game(distinct(m), r=10).stable("core"))),
        *(9, lambda m: sorted(Brute(distinct(m), 10).stable("core"))),
    ),
    Question(
        "Optimum by subsets, unweighted cost, sizes 1, 2, …",
        *(18, 60, lambda m: optimum(distinct(m), cost="unweighted")),
        *(9, lambda m: Brute(distinct(m), 10, cost="unweighted").least_cost()),
    ),
    Question(
        "The same under fine federation",
        *(18, 60, lambda m: optimum(distinct(m), **FINE)),
        *(9, lambda m: Brute(distinct(m), 10, **FINE).least_cost()),
    ),
    Question(
        "Greedy optimum, sizes geometric from 1 to 40",
        *(10**6, 3, lambda m: sim.Game(geometric(m), r=10).optimal()),
        *(9, lambda m: Brute(geometric(m), 10).optimal()),
    ),
    Question(
        "Is it individually stable? Half are small and together, half large and alone",
        *(10_000, 10, lambda m: sim.Game(settled(m), r=10).deviation(small_together(settled(m))) is None),
        *(300, lambda m: Brute(settled(m), 10).is_stable(small_together(settled(m)), "individual")),
    ),
    Question(
        "Is it in the core? Sizes 5 together, and sizes 25 alone",
        *(77, 1, lambda m: sim.Game(two_sizes(m), r=10).deviation(small_together(two_sizes(m)), "core") is None),
        *(12, lambda m: Brute(two_sizes(m), 10).is_stable(small_together(two_sizes(m)), "core")),
    ),
]


def ask(question: Question) -> None:
    few, answers = question.brute_players, []
    brute = seconds(lambda: answers.append(question.brute(few)))
    if question.fast(few) != answers[0] or answers[0] is False:
        raise SystemExit(f"{question.text}: the brute force gives {answers[0]}, and sharesim {question.fast(few)}")
    small, large = race(lambda: question.fast(few), lambda: question.fast(question.players), rounds=3)
    times = f"{few} players: {brute:.2g} s against {1000 * small:.2g} ms"
    row(
        question.text,
        f"{question.players:,}",
        f"{large:.2g} s",
        target(f"{question.limit} s", large < question.limit),
        times,
    )


def other_games() -> None:
    """Each in a new process, whose time includes start-up and, for a table, making and reading it."""
    header("Question", "Time", "Memory", "The papers' game of these sizes", "Target")
    game = "sim.Game(range(1, {players} + 1), r=10{rules})"
    cases = [
        ("Price of anarchy, 16 players, from a table", 16, "", "sim.Game.from_table({}.to_table()).prices()", 30),
        ("The same with a fee", 16, ", fee=0.01", "{}.prices()", 30),
        ("The same with altruism", 16, ", preference=sim.Altruism(0.5)", "{}.prices()", 30),
        ("The same with your own preference", 16, ", preference=lambda j, e: e[j] * (9 + len(e))", "{}.prices()", 30),
        ("Shapley shares and least core, 12 players", 12, "", "g = {}; g.shapley(); g.least_core()", 10),
    ]
    plain = {m: process(f"import sim; {game.format(players=m, rules='')}.prices()") for m in (16, 12)}
    for name, players, rules, call, limit in cases:
        usage = process("import sim; " + call.format(game.format(players=players, rules=rules)))
        cells = f"{usage.seconds:.1f} s", f"{usage.megabytes:.0f} MB", f"{plain[players].seconds:.1f} s"
        row(name, *cells, target(f"{limit} s and 1 GB", usage.seconds < limit and usage.megabytes < 1000))


def main() -> None:
    header("Question", "Players", "Time", "Target", "Brute force against sharesim")
    for question in QUESTIONS:
        ask(question)
    usage = process(f"import sim; sim.Game({geometric(20)}, r=10).price_of_anarchy()")
    verdict = target("10 s and 1 GB", usage.seconds < 10 and usage.megabytes < 1000)
    print(f"\nThe first question in a new process: {usage.seconds:.1f} s and {usage.megabytes:.0f} MB ({verdict}).")
    other_games()
