"""The claims about the price of anarchy, and the open questions."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from gmpy2 import mpq

from sim.claims.claim import AnyClaim, Claim, Construction, Witness, formulas
from sim.claims.families import (
    ArrangedPrice,
    coarse_price,
    crowd_and_giant,
    one_left_out,
    separate_courts,
    three_and_giant,
)
from sim.claims.games import Instance, at_least_r, at_most_half_r, at_most_r, instance
from sim.claims.outcome import Bounded, Expectation, Refutation
from sim.claims.statements.shared import Ruling, label, only_stable, optimal, price_at_most, some_stable, stable
from sim.claims.statements.three_halves_lemmas import lemmas
from sim.game.game import Game, PlainGame
from sim.model.partition import Coalition, all_coalitions
from sim.support.labels import Word

THREE_HALVES = Fraction(3, 2)
SIX_FIFTHS = Fraction(6, 5)
COARSE_BOUND = 2
# Random games seldom meet the premises of Lemma 3, of Lemma 6, or of Lemma 7 with a cheap coalition.
_RARE_CASES = tuple(
    instance(sizes, 100) for sizes in ([50] * 6 + [1] + [100] * 5, [50, 50] + [1] * 80, [250, 27] + [1] * 52)
)


def large(game: Game) -> Ruling:
    price = price_at_most(game, 1)
    if isinstance(price, Refutation):
        return price
    return _optimal_and_stable(game, "local")


def _optimal_and_stable(game: Game, arrangement: str) -> Ruling:
    prices = game.prices()
    if prices.stability == 1 and prices.best == game.checked(arrangement):
        return True
    return optimal(game, arrangement) and stable(game, arrangement)


def small(game: Game) -> Ruling:
    ruling = _optimal_and_stable(game, "grand")
    price = game.prices().stability
    return ruling and (price == 1 or Refutation(f"the price of stability is {price}"))


def above_one() -> Iterator[Witness]:
    game = instance([1, 8, 15], 10)
    price = PlainGame(*game).prices().stability
    yield Witness(game, price is not None and price > 1, f"the price of stability is {price}")


class PlayerType(Word):
    """The four types of player in the paper's proof of the bound 9."""

    LARGE = "T0"
    MIDDLING = "T1"
    SMALL_IN_COMPANY = "T2"
    SMALL_AND_LONELY = "T3"


def player_type(n: int, partners: int, r: mpq) -> PlayerType:
    """`partners` is the total size of the coalition's other members."""
    if 2 * n >= r + 1:
        return PlayerType.LARGE
    if 9 * n >= r:
        return PlayerType.MIDDLING
    if 3 * partners >= r:
        return PlayerType.SMALL_IN_COMPANY
    return PlayerType.SMALL_AND_LONELY


def _types_in(coalition: Coalition, sizes: Sequence[int], r: mpq) -> dict[int, PlayerType]:
    total = sum(sizes[i] for i in coalition)
    return {i: player_type(sizes[i], total - sizes[i], r) for i in coalition}


def types(game: Game) -> dict[str, Bounded | Ruling]:
    """Each type's bound on its error when stable, and the floor under its error in any coalition. σ² is 1."""
    sizes = game.sizes
    r = formulas(game).mu_e
    errors = {members: formulas(game).coalition([sizes[i] for i in members]) for members in all_coalitions(len(sizes))}
    least = {n: min(by_size[n] for by_size in errors.values() if n in by_size) for n in set(sizes)}
    closest: dict[str, tuple[mpq, mpq]] = {}

    def keep_if_closest(name: str, value: mpq, bound: mpq) -> None:
        if name not in closest or value / bound > closest[name][0] / closest[name][1]:
            closest[name] = value, bound

    lonely_are_together: Ruling = True
    for partition in game.stable():
        homes_of_the_lonely = set()
        for coalition in partition:
            for i, kind in _types_in(coalition, sizes, r).items():
                n = sizes[i]
                floor = r / (2 * n) if kind == PlayerType.LARGE else 1
                keep_if_closest(f"{kind} floor", floor, least[n])
                if kind == PlayerType.SMALL_AND_LONELY:
                    homes_of_the_lonely.add(coalition)
                else:
                    ceiling = mpq(29, 4) if kind == PlayerType.SMALL_IN_COMPANY else r / n
                    keep_if_closest(f"{kind} ceiling", errors[coalition][n], ceiling)
        if len(homes_of_the_lonely) > 1:
            lonely_are_together = Refutation(f"they are apart in {label(game, partition)}, which is stable")
    return {**closest, "T3 players share one coalition": lonely_are_together}


def _near(bound: Fraction | int, gap: Fraction, game: Instance, price: ArrangedPrice) -> Witness:
    """Whether a partition is stable, with a price that is below the bound by less than the gap."""
    if price.deviation is not None:
        return Witness(game, False, str(price.deviation))
    at_least = "" if price.is_exact else "at least "
    shows = f"a stable partition costs {at_least}{float(price.ratio):.6f} times the optimum"
    return Witness(game, bound - gap < price.ratio < bound, shows, (price.ratio, bound))


def tight() -> Iterator[Witness]:
    for k in (3, 10, 30, 100):
        arranged = separate_courts(k)
        yield _near(THREE_HALVES, Fraction(1, k), arranged.game, arranged.price("individual"))


def core_tight() -> Iterator[Witness]:
    for crowd in (10, 30, 100, 1000):
        arranged = one_left_out(crowd)
        yield _near(THREE_HALVES, Fraction(1, crowd), arranged.game, arranged.price("core"))


def coarse_tight() -> Iterator[Witness]:
    for r in (10, 30, 100, 1000):
        yield _near(COARSE_BOUND, Fraction(5, r), crowd_and_giant(r), coarse_price(r))


def stability_price() -> Iterator[Witness]:
    for quarter in (25, 250):
        game = three_and_giant(quarter)
        price = PlainGame(*game).prices().stability or 0
        is_near = SIX_FIFTHS - Fraction(1, 4 * quarter) < price < SIX_FIFTHS
        yield Witness(game, is_near, f"the price of stability is {float(price):.6g}")


def _all_small(game: Game) -> bool:
    return max(game.sizes) <= game.exact_r


CLAIMS: list[AnyClaim] = [
    Claim(
        "anarchy.large",
        large,
        lambda game: min(game.sizes) >= game.exact_r,
        "If all n ≥ r, local learning is optimal and stable, and the price of anarchy is 1. "
        "(Our reading of “sufficiently large” in the authors' talk.)",
        draw=at_least_r,
        many=True,
    ),
    Claim(
        "anarchy.small",
        small,
        _all_small,
        "If all n ≤ r, the grand coalition is optimal and stable: the price of stability is 1. "
        "(Our reading of “sufficiently small” in the authors' talk.)",
        draw=at_most_r,
        many=True,
    ),
    Claim(
        "anarchy.small_literal",
        lambda game: price_at_most(game, 1),
        _all_small,
        "If all n ≤ r, the price of anarchy is 1. (Our reading of “sufficiently small” in the authors' talk. The "
        "threshold r is ours, and their own notebook has prices above 1 there, so this shows no error in the paper.)",
        draw=at_most_r,
        expected=Expectation.REFUTED,
    ),
    Construction("anarchy.above_one", above_one, "In some games no optimal partition is stable."),
    Claim(
        "anarchy.nine",
        lambda game: price_at_most(game, 9),
        statement="The price of anarchy is at most 9.",
        many=True,
    ),
    Claim(
        "anarchy.three_halves",
        lambda game: price_at_most(game, THREE_HALVES),
        statement="The price of anarchy is at most 3/2, for any number of players. (Not in the papers.)",
        many=True,
    ),
    Claim(
        "anarchy.three_halves_lemmas",
        lemmas,
        statement="Each lemma in the proof of the bound 3/2 holds wherever its premises do. (Not in the papers.)",
        examples=_RARE_CASES,
        many=True,
        share=0.3,
    ),
    Construction("anarchy.tight", tight, "No bound below 3/2 holds for the price of anarchy. (Not in the papers.)"),
    Claim(
        "anarchy.core_three_halves",
        lambda game: price_at_most(game, THREE_HALVES, "core"),
        statement="A core-stable partition costs at most 3/2 times the optimum, and no smaller bound holds. "
        "(Not in the papers.)",
        witnesses=core_tight,
        many=True,
        share=0.3,
    ),
    Claim(
        "anarchy.coarse_two",
        lambda game: price_at_most(game, COARSE_BOUND, strictly=True),
        statement="Under coarse federation the price of anarchy is below 2, and no smaller bound holds. "
        "(Not in the papers.)",
        methods=("coarse",),
        witnesses=coarse_tight,
        many=True,
        share=0.3,
    ),
    Construction(
        "anarchy.stability_price",
        stability_price,
        "The price of stability comes within 0.001 of 6/5. (Not in the papers.)",
    ),
    Claim(
        "anarchy.types",
        types,
        statement="The errors of player types T0 to T3 keep within their bounds, and all T3 players share one "
        "coalition. (The last part is our reading.)",
    ),
]

CONJECTURES: list[AnyClaim] = [
    Claim(
        "conjecture.anarchy_three_halves",
        lambda game: price_at_most(game, THREE_HALVES, strictly=True),
        statement="Our conjecture: the price of anarchy stays below 3/2.",
        expected=Expectation.OPEN,
        many=True,
    ),
    Claim(
        "conjecture.half_r",
        lambda game: only_stable(game, "grand", "individual"),
        lambda game: 2 * max(game.sizes) <= game.exact_r,
        "Our conjecture: if all n ≤ r/2, only the grand coalition is individually stable. (False with many players.)",
        draw=at_most_half_r,
        expected=Expectation.REFUTED,
        many=True,
    ),
    Claim(
        "conjecture.stable_exists",
        some_stable,
        statement="Our conjecture: an individually stable partition always exists.",
        expected=Expectation.OPEN,
        many=True,
    ),
]
