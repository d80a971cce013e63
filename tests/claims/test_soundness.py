"""Whatever is proved holds in the game that `sim.Game` plays, and whatever is refuted fails there."""

import contextlib
import math
import operator
import random
import shlex
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import z3

import sim
from sim.claims.proving import deciding, symbols
from sim.claims.proving.prover import ProofCheck, ProofStatus
from sim.cli import main


def with_theory(theory):
    def method(members):
        return members.estimates

    method.theory = theory
    return method


def has_others(c):
    return c.total > c.n[0]


@pytest.mark.parametrize(
    ("claim", "premise", "why"),
    [
        (lambda c: z3.Sqrt(c.total - 1234 * c.r) >= 0, None, "the claim takes a root of a negative number"),
        (lambda c: (1 / (c.r - 1234 * c.n[0])) ** 2 >= 0, None, "the claim divides by 0"),
        (lambda c: (c.r - 1234) ** -2 >= 0, None, "the claim divides by 0"),
        (lambda c: c.r > 0, lambda c: 1 / (c.r - 1234) > 0, "the premise divides by 0"),
    ],
)
def test_what_has_no_value_in_some_game_is_not_proved(claim, premise, why):
    found = sim.prove(claim, premise)
    assert found.status == "unknown" and why in found.reason


def test_roots_and_quotients_that_exist_are_proved():
    for claim, premise in [
        (lambda c: z3.Sqrt(c.r - c.n[0]) ** 2 == c.r - c.n[0], lambda c: c.r >= c.n[0]),
        (lambda c: z3.Sqrt(c.squares) <= c.total, None),
        (lambda c: z3.If(c.r == 2, 1, 1 / (c.r - 2) ** 2) > 0, None),
        (lambda c: z3.Implies(c.r > 2, 1 / (c.r - 2) > 0), None),
        (lambda c: c.r > 2, lambda c: [c.r != 2, 1 / (c.r - 2) > 0]),
        (lambda c: z3.Sum([c.n[0] > 0, c.r < 0]) / 2 == 0.5, None),
        (lambda c: z3.Sum([c.n[0] > 0, c.r < 0]) * Fraction(1, 3) < 0.4, None),
    ]:
        assert sim.prove(claim, premise).status == "proved"
    assert sim.prove(lambda c: c.r + 1e-14 * c.r <= c.r).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "name"),
    [
        (lambda c: z3.ToInt(c.r) >= 0, "z3.ToInt"),
        (lambda c: z3.IsInt(c.n[0]), "z3.IsInt"),
        (lambda c: z3.Real("r") > 0, "the symbol r"),
        (lambda c: z3.ForAll([z3.Real("x")], c.r > 0), "a quantifier"),
        (lambda c: c.r ** c.n[0] > 0, "only a constant"),
    ],
)
def test_what_is_not_real_arithmetic_is_refused_by_name(claim, name):
    with pytest.raises(sim.InputError, match=name):
        sim.prove(claim)


@pytest.mark.parametrize("rounded", [math.sqrt(2), np.sqrt(3), math.pi / 1e9, math.log(2) * 1e6])
def test_a_rounded_number_is_refused_wherever_it_stands(rounded):
    def loss(coalition, sizes):
        return [rounded] * len(coalition)

    for arguments in (
        {"claim": lambda c: c.total < rounded * z3.Sqrt(c.squares), "players": 2},
        {"claim": lambda c: z3.If(c.r > 1, rounded, 1) > 0},
        {"claim": has_others, "premise": lambda c: c.r == rounded},
        {"claim": lambda c: c.error(0) > 0, "method": with_theory(lambda sizes, e, b: e + b * rounded)},
        {"claim": lambda c: c.error(0) > 0, "loss": loss, "players": 2},
    ):
        with pytest.raises(sim.InputError, match=r"neither a short decimal nor a simple fraction.*z3\.Sqrt\(2\)"):
            sim.prove(**arguments)


def test_an_exact_root_decides_a_tie():
    found = sim.prove(lambda c: c.total < z3.Sqrt(2) * z3.Sqrt(c.squares), players=2)
    assert found.status == "refuted" and found.game.sizes == (1, 1)
    assert sim.prove(lambda c: c.total <= z3.Sqrt(3) * z3.Sqrt(c.squares), players=3).status == "proved"


@pytest.mark.parametrize("method", ["fine", with_theory(lambda sizes, e, b: e + b)])
def test_members_keep_their_numbers_when_one_leaves(method):
    def claim(c):
        return [
            c.without(0).n[1] == c.n[1],
            c.without(0).alone(1) == c.alone(1),
            c.without(0).without(2).error(1) == c.alone(1),
            z3.Sum(c.without(1).n) == c.n[0] + c.without(1).n[-1],
        ]

    assert sim.prove(claim, members=3, players=3, method=method).status == "proved"


@pytest.mark.parametrize(
    "ask", [lambda c, i: c.n[i], lambda c, i: c.error(i), lambda c, i: c.alone(i), lambda c, i: c.without(i).total]
)
def test_a_member_who_has_left_or_is_not_named_is_refused(ask):
    with pytest.raises(sim.InputError, match=r"member 0 in c\.without\(0\)"):
        sim.prove(lambda c: ask(c.without(0), 0) > 0, members=2)
    with pytest.raises(sim.InputError, match="member 2, but members=2"):
        sim.prove(lambda c: ask(c, 2) > 0, members=2)


def test_a_real_game_must_meet_the_premise():
    for premise, method in [(lambda c: 5 * c.error(0) * c.total < c.r, "fine"), (lambda c: c.total < 1, "uniform")]:
        with pytest.raises(sim.InputError, match="no coalition meets the premise"):
            sim.prove(lambda c: c.r > 0, premise, method=method, timeout=1)
    assert sim.prove(lambda c: c.r > 0, lambda c: c.total**2 > 70 * c.squares).status == "proved"


def test_a_lone_player_keeps_its_own_estimate():
    method = with_theory(lambda sizes, e, b: e + 2 * b)
    # Only a lone player of this size refutes it, so the small games do not.
    found = sim.prove(lambda c: c.without(0).cost > c.r, lambda c: c.without(0).total == 77, method=method)
    assert found.status == "refuted" and found.game.sizes[1:] == (77,)


def test_a_theorem_means_what_it_does_on_numbers():
    def in_place(sizes, e, b):
        shares = sizes
        shares /= shares.sum()
        return e + sizes

    def thirds(sizes, e, b):
        return e + (b - b / 3) + 0.1 * b * 3

    assert sim.prove(lambda c: c.error(0) <= c.alone(0) + 1, method=with_theory(in_place)).status == "proved"
    found = sim.prove(lambda c: c.error(0) == c.alone(0) + 2 / 3 + 0.3, has_others, method=with_theory(thirds))
    assert found.status == "proved"


def test_a_theorem_that_goes_another_way_on_numbers_is_not_proved():
    def hides_its_length(sizes, e, b):
        with contextlib.suppress(BaseException):
            e = e * (1 + len(sizes) // 50)
        return e

    def asks_for_a_type(sizes, e, b):
        return 2 * e if isinstance(sizes, np.ndarray) and len(sizes) > 50 else e

    def hides_a_quotient(sizes, e, b):
        try:
            1 / (sizes.sum() - 1234)
        except ZeroDivisionError:
            return 2 * e
        return e

    def hides_a_comparison(sizes, e, b):
        with contextlib.suppress(BaseException):
            e = 2 * e if sizes.sum() > 1234 else e
        return e

    def same(c):
        return c.error(0) == c.alone(0)

    for theory in (hides_its_length, asks_for_a_type):
        assert "See `players`" in sim.prove(same, method=with_theory(theory)).reason
    assert sim.prove(same, method=with_theory(hides_a_quotient)).status != "proved"
    with pytest.raises(sim.InputError, match="A proof follows only"):
        sim.prove(same, method=with_theory(hides_a_comparison), players=2)


def test_the_games_catch_a_fault_in_the_first_path(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(deciding, "check", lambda *_: ProofCheck(ProofStatus.PROVED, 1))
        assert sim.prove(lambda c: c.error(0) <= c.alone(0)).status == "refuted"
    monkeypatch.setattr(symbols.SymbolicCoalition, "squares", property(lambda self: self.total * self.total))
    assert "not those of the game" in sim.prove(lambda c: c.squares > 0, method="fine").reason


def test_a_limit_on_the_players_is_reported_everywhere():
    inequality = sim.Inequality(lambda c: 2 * c.squares >= c.total**2, players=2)
    assert sim.prove(inequality.claim, players=2).players == 2
    claims = [sim.Claim("mine.pair", inequality), sim.Claim("mine.argued", lambda game: True, proof=inequality)]
    result = sim.run(study="claims", claims=claims, games=20, jobs=1, report=False)
    assert "mine.pair is proved for up to 2 players only" in result.text and "any number" not in result.text
    assert all("up to 2 players" in proof for proof in result.table["proof"])
    assert result.summary["up_to_players"] == {"mine.pair": 2, "mine.argued": 2}


@pytest.mark.parametrize("name", ["mine, v2.py", "mine ${r}.py"])
def test_a_replay_runs_with_any_name_of_a_file_and_a_lone_player(tmp_path, name):
    file = tmp_path / name
    file.write_text("import sim\nclaim = sim.Claim('mine', sim.Inequality(lambda c: c.total > c.n[0]))\n")
    (outcome,) = sim.check_claims(f"{file}:claim", games=5, jobs=1)
    assert len(outcome.sizes) == 1
    assert main([*shlex.split(outcome.replay)[1:], f"out={tmp_path / 'out'}", "report=false", "jobs=1"]) == 3


class Numbers:
    """A plain twin of what a statement is handed."""

    def __init__(self, game, members=None):
        self._game = game
        self._members = list(range(len(game.sizes))) if members is None else members
        self.n = [Fraction(game.sizes[i]) for i in self._members]
        self.r, self.total = Fraction(game.exact_r), sum(self.n, Fraction(0))

    def error(self, member):
        apart = [[i] for i in range(len(self._game.sizes)) if i not in self._members]
        return self._game.errors([self._members, *apart], exact=True)[self._members[member]]

    def alone(self, member):
        return Numbers(self._game, [self._members[member]]).error(0)

    def without(self, member):
        return Numbers(self._game, self._members[:member] + self._members[member + 1 :])

    @property
    def cost(self):
        return sum((n * self.error(k) for k, n in enumerate(self.n)), Fraction(0))


def squared_root(c, x):
    """√x·√x, which is rational."""
    if not isinstance(c, Numbers):
        return z3.Sqrt(x) * z3.Sqrt(x)
    if x < 0:
        raise ArithmeticError
    return x


def count(c, *truths):
    return Fraction(sum(truths)) if isinstance(c, Numbers) else z3.Sum(truths)


def literal(c, value):
    return value if isinstance(c, Numbers) else float(value)


QUANTITIES = [
    lambda c: c.n[0],
    lambda c: c.r,
    lambda c: c.total,
    lambda c: c.error(0),
    lambda c: c.alone(0),
    lambda c: c.without(0).total,
    lambda c: c.without(0).cost,
]


def random_term(rng):
    x, y = rng.choices(QUANTITIES, k=2)
    k = rng.choice([Fraction(2, 3), Fraction(1, 10), Fraction(37)])
    terms = [
        x,
        x,
        lambda c: 0 * c.r,
        lambda c: x(c) + literal(c, k),
        lambda c: (1 / (x(c) - literal(c, k) * y(c))) ** 2,
        lambda c: x(c) / y(c),
        lambda c: squared_root(c, x(c) + literal(c, k) - y(c)),
        lambda c: count(c, x(c) > y(c), c.r > 0) / 2,
    ]
    return rng.choice(terms)


def random_statement(rng):
    left, compare = random_term(rng), rng.choice([operator.ge, operator.ge, operator.gt, operator.eq, operator.ne])
    right = rng.choice([random_term(rng), lambda c: 0])
    return lambda c: compare(left(c), right(c))


def shifted_in_place(sizes, e, b):
    errors = e
    errors += sizes / sizes.sum()
    return errors + e


def catching(sizes, e, b):
    try:
        return e + b / (sizes.sum() - 4) ** 2
    except ZeroDivisionError:
        return e / 2


THEOREMS = [
    lambda sizes, e, b: e + b,
    lambda sizes, e, b: e * (2 / 3) + 0.1 * b,
    lambda sizes, e, b: e.mean() + b / (sizes + 1),
    shifted_in_place,
    catching,
]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))])
def test_whatever_is_proved_holds_and_whatever_is_refuted_fails(seed):
    rng = random.Random(seed)
    statuses = Counter()
    for _ in range(40):
        claim = random_statement(rng)
        premise = rng.choice([lambda c: True, has_others, random_statement(rng)])
        method = rng.choice(["uniform", *map(with_theory, THEOREMS)])
        players = rng.choice([None, None, 2])
        try:
            found = sim.prove(claim, premise, method=method, players=players, timeout=0.1)
        except deciding.NoGameMeetsThePremise:
            continue
        statuses[found.status] += 1
        if found.status == "refuted":
            assert premise(Numbers(found.game)) and not claim(Numbers(found.game))
        if found.status == "proved":
            for _ in range(25):
                sizes = rng.choices([1, 2, 3, 4, 10, 37], k=rng.randint(1, players or 4))
                c = Numbers(sim.Game(sizes, rng.choice(["1/10", "2/3", 1, 3, 37, 370]), method=method))
                assert not premise(c) or claim(c)
    assert min(statuses["proved"], statuses["refuted"]) >= 5


def test_a_loss_gets_its_settings_as_fractions():
    def loss(coalition, sizes, fee=0.1):
        return [1 / sizes[i] + 3 * fee for i in coalition]

    assert sim.prove(lambda c: c.error(0) == 1 / c.n[0] + 0.3, loss=loss, players=2).status == "proved"
