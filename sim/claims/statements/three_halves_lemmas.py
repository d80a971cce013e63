"""The lemmas behind the bound 3/2, tried on a real game's own errors. Sizes are in units of r."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gmpy2 import mpq

from sim.claims.claim import formulas
from sim.game.errors.by_size import ErrorsBySize
from sim.game.game import Game

Results = Iterator[tuple[str, bool]]


class _Group(NamedTuple):
    """A coalition's sizes in ascending order, with the quantities that docs/proofs.md defines under these letters.

    N is its mass, q = Σn²/N, c its cost by the formulas, and W = Σ min(n, 1), a floor under any cost.
    """

    sizes: tuple[int, ...]
    N: mpq
    q: mpq
    c: mpq
    W: mpq

    @property
    def d(self) -> mpq:
        return self.c - self.W

    @property
    def X(self) -> mpq:
        return self.c - 3 * self.W / 2

    @property
    def light(self) -> bool:
        return bool(self.N + 2 * self.q < 2)


def _group(errors: ErrorsBySize, sizes: Sequence[int]) -> _Group:
    r = errors.mu_e
    total = sum(sizes)
    q = sum(n * n for n in sizes) / (r * total)
    floor = sum(min(n, r) for n in sizes) / r
    return _Group(tuple(sorted(sizes)), total / r, q, errors.total(sizes, True) / r, floor)


def lemmas(game: Game) -> dict[str, bool]:
    """Only the lemmas whose premises this game meets are in the result."""
    errors = formulas(game)
    trials: list[tuple[str, bool]] = []
    for split in {1, len(game.sizes) // 2}:
        first = _group(errors, game.sizes[:split])
        second = _group(errors, game.sizes[split:])
        trials += _of_a_pair(errors, first, second)
        trials += _of_a_pair(errors, second, first)
    trials += _of_the_game(game, errors)
    results: dict[str, bool] = {}
    for name, holds in trials:
        results[name] = results.get(name, True) and holds
    return results


def _gains(errors: ErrorsBySize, n: int, home: _Group, other: _Group) -> bool:
    return bool(errors.coalition([*other.sizes, n])[n] < errors.coalition(home.sizes)[n])


def _of_a_pair(errors: ErrorsBySize, a: _Group, b: _Group) -> Results:
    r, n = errors.mu_e, b.sizes[0]
    t = n / r
    before = errors.coalition(a.sizes)
    after = errors.coalition([*a.sizes, n])
    welcome = all(after[size] <= error for size, error in before.items())
    yield "1(a)", welcome == (a.N * (t - a.q) / (a.N + t) <= 1 + a.q - 2 * a.sizes[-1] / r)
    yield "1(b)", _group(errors, [*a.sizes, n]).c - a.c == t * (a.N + a.q) / (a.N + t)
    lean = a.N * (1 + b.q - 2 * t) - b.N * (1 + a.q - 2 * t)
    yield "1(c)", _gains(errors, n, b, a) == (lean + t * (1 + b.q - 2 * t) + b.N * t * (a.q - t) / (a.N + t) > 0)
    cases = {
        "a": a.N - a.q + 2 * t <= 1,
        "b": a.N + 2 * a.q + t <= 2,
        "c": a.light and t <= a.q,
        "d": a.light and 4 * t <= 1 + 3 * a.X,
        "e": a.light and 4 * a.sizes[0] >= r and 3 * t <= 2,
    }
    yield from ((f"2({name})", welcome) for name, applies in cases.items() if applies)
    if a.q <= b.q <= 1 and a.q < 1 and not _gains(errors, a.sizes[0], a, b) and not _gains(errors, n, b, a):
        yield "3", not b.light and a.N + 2 * a.q + b.N - b.q > 1
    if all(error <= errors.alone(size) for size, error in before.items()):
        yield "5(a)", all(_group(errors, a.sizes[:k]).d >= a.d for k in range(1, len(a.sizes) + 1))
        if not a.light:
            yield "5(b)", a.X <= 0


def _of_the_game(game: Game, errors: ErrorsBySize) -> Results:
    everyone = _group(errors, game.sizes)
    prices = game.prices()
    least = sum(_group(errors, [game.sizes[i] for i in c]).c for c in prices.optimal)
    segment = _group(errors, everyone.sizes[: max(map(len, prices.optimal))])
    yield "4", least >= everyone.W + segment.d
    first_apart = ((0,), tuple(range(1, len(game.sizes))))
    stable = [prices.worst or ()]
    if game.deviation(first_apart) is None:
        stable.append(first_apart)
    for partition in stable:
        yield from _of_a_stable_partition([_group(errors, [game.sizes[i] for i in c]) for c in partition], segment)


def _of_a_stable_partition(groups: list[_Group], segment: _Group) -> Results:
    lights = [group for group in groups if group.light]
    if len(lights) >= 2:
        star = min(groups, key=lambda group: group.d)
        yield "6", len(lights) == 2 and sum(group.X for group in lights if group is not star) <= star.c / 2
    elif lights:
        cheap = any(group.c / 2 < lights[0].X for group in groups if not group.light)
        yield "7, with a cheap coalition" if cheap else "7", sum(group.X for group in groups) <= 3 * segment.d / 2
