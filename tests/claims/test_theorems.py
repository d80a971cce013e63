"""The Coq theorems are about this product, and say what the claims that cite them say."""

import random
import re
import shutil
from fractions import Fraction

import pytest

import sim
from proofs import check
from sim.claims.catalogue import CLAIMS
from sim.claims.proving.theorems import THEOREMS
from sim.claims.statements import anarchy
from sim.game.errors import by_size
from sim.model.partition import all_partitions

needs_coq = pytest.mark.skipif(shutil.which("coqc") is None, reason="Coq is not installed")
STATEMENTS = (check.PROOFS / "Statements.v").read_text(encoding="utf-8")
DEFINITIONS = dict(re.findall(r"^Definition (\w+) :=\s+(.*?)\.$", STATEMENTS, re.MULTILINE | re.DOTALL))


def stated(theorem, pattern):
    (found,) = re.findall(pattern, DEFINITIONS[theorem])
    return found


def test_every_theorem_is_cited_and_every_citation_has_a_proof():
    check.check_text(check.PROOFS, check.cited_theorems())
    assert check.cited_theorems() == set(check.stated_theorems(check.PROOFS))
    assert set(THEOREMS) <= set(CLAIMS)


@pytest.mark.parametrize("name", ["anarchy.nine", "anarchy.three_halves", "anarchy.core_three_halves"])
def test_a_bound_on_the_price_is_its_theorems(name):
    claim = CLAIMS[name]
    notion, written = stated(THEOREMS[name][0], r"price_at_most (\w+) \((.*)\)")
    # The two notions give this game different prices.
    game = sim.Game([1, 10, 10, 10], 10)
    assert game.prices("core").anarchy != game.prices("individual").anarchy
    price = game.prices({"individually_stable": "individual", "core_stable": "core"}[notion]).anarchy
    assert claim.check(game) == (price, Fraction(written))
    assert f"at most {written}" in claim.statement


def test_the_bound_that_is_approached_is_its_theorems():
    for name, theorem in (("anarchy.tight", "tight"), ("anarchy.core_three_halves", "core_tight")):
        written = stated(theorem, r"price_approaches \w+ \((.*)\)")
        assert Fraction(written) == anarchy.THREE_HALVES
        assert written in CLAIMS[name].statement


@pytest.mark.parametrize("theorem", ["large_core", "small_core", "third_r"])
def test_a_threshold_is_its_theorems(theorem):
    claim = CLAIMS[f"stability.{theorem}"]
    relation, factor = stated(theorem, r"Forall \(fun n => n (>|<=) (?:\((.*?)\) \* )?r\)")
    share = Fraction(factor or 1)
    threshold = 10**9
    for n in (threshold - 1, threshold, threshold + 1):
        is_covered = n > threshold if relation == ">" else n <= threshold
        assert claim.premise(sim.Game([n, n], threshold / share)) == is_covered
    divisor = "" if share == 1 else f"/{1 / share}"
    assert f"all n {relation.replace('<=', '≤')} r{divisor}," in claim.statement


@pytest.mark.parametrize("name", ["fairness.egalitarian", "fairness.tight"])
def test_the_egalitarian_bound_is_its_theorems(name):
    slope, constant = map(int, stated(THEOREMS[name][0], r"bound c := (\d+) \* c \+ (\d+) in"))
    for method in ("uniform", "fine"):
        for c in (1, 7):
            _, bound = CLAIMS["fairness.egalitarian"].check(sim.Game([1, 10 * c], 10, method=method))[method]
            assert bound == slope * c + constant
    assert f"{slope}c + {constant}" in CLAIMS[name].statement


def test_the_example_outside_the_core_is_its_theorems():
    r, sizes = stated("coarse_grand", r"core_stable \(coarse (\d+)\) \[\[(.*)\]\]")
    assert CLAIMS["stability.coarse_grand"].examples == ((tuple(map(int, sizes.split(";"))), int(r)),)


def listing(items):
    return f"[{'; '.join(map(str, items))}]"


def answers(sizes, r, method, partitions):
    """What sim.Game says of these partitions, in the words of Statements.v."""
    game = sim.Game(sizes, r, method=method)
    error = f"({method} ({r}))"
    for partition in partitions:
        coalitions = [listing(sizes[i] for i in coalition) for coalition in partition]
        written = listing(coalitions)
        errors = game.errors(partition, exact=True)
        for members, coalition in zip(partition, coalitions, strict=True):
            yield from (f"{error} {sizes[i]} {coalition} = {errors[i]}" for i in members)
        if method == "uniform":
            yield f"cost ({r}) {written} = {game.cost(partition, exact=True) * sum(sizes)}"
        notions = {
            "rational": f"Forall (rational {error})",
            "individual": f"individually_stable {error}",
            "core": f"core_stable {error}",
        }
        for notion, is_stable in notions.items():
            yield f"{'' if game.deviation(partition, notion) is None else '~ '}{is_stable} {written}"


def optimum(sizes, r):
    game = sim.Game(sorted(sizes), r)
    players = listing(game.sizes)
    yield f"cost ({r}) (greedy ({r}) {players}) = {game.cost(game.optimal(), exact=True) * sum(sizes)}"
    for i, amount in enumerate(game.charges().amounts):
        yield f"nth {i} (map snd (charges ({r}) {players})) 0 = {amount}"


def what_the_product_says():
    """On seeded games, and on games with the ties that tell a strict comparison from a weak one."""
    rng = random.Random(0)
    for method in ("local", "uniform", "uniform", "uniform", "coarse", "fine"):
        r = Fraction(rng.randint(10, 40), rng.choice([1, 3]))
        sizes = [rng.randint(1, 2 * int(r)) for _ in range(3)]
        yield from answers(sizes, r, method, all_partitions(3))
        yield from optimum([*sizes, rng.randint(1, 9)], r)
    yield from answers([4, 4, 4], 4, "uniform", all_partitions(3))
    # The smaller gains by joining, and its host neither gains nor loses.
    yield from answers([3, 6], 6, "uniform", all_partitions(2))
    yield from answers([3, 7, 9], 10, "uniform", all_partitions(3))
    yield from answers([1, 2, 3, 14], 7, "uniform", rng.sample(all_partitions(4), 4))


def confirm(build, statements):
    goals = "".join(f"Goal {statement}. confirm. Qed.\n" for statement in statements)
    (build / "Games.v").write_text(f"Require Import Instances.\n{goals}")
    check.run_in(build, "coqc", "Games.v")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coq")
    check.compile_files(check.PROOFS, folder, ["Instances.v"])
    return folder


@needs_coq
@pytest.mark.slow
def test_coq_confirms_what_the_product_says_and_not_its_opposite(build):
    statements = sorted(set(what_the_product_says()))
    for notion in ("Forall (rational", "individually_stable", "core_stable"):
        assert any(statement.startswith(notion) for statement in statements)
        assert any(statement.startswith(f"~ {notion}") for statement in statements)
    confirm(build, statements)
    for false in ("uniform 10 1 [1; 8] = 2", "core_stable (uniform 10) [[1]; [8]]", "~ core_stable (fine 10) [[1; 8]]"):
        with pytest.raises(check.CheckFailed):
            confirm(build, [false])


@needs_coq
@pytest.mark.slow
@pytest.mark.parametrize("method", ["local", "uniform", "coarse", "fine"])
def test_a_wrong_constant_in_one_of_the_products_closed_forms_is_caught(build, monkeypatch, method):
    right = by_size.member_error

    def wrong(weighting, *rest):
        return right(weighting, *rest) * (Fraction(1001, 1000) if weighting.name == method else 1)

    confirm(build, answers([2, 5], 7, method, all_partitions(2)))
    monkeypatch.setattr(by_size, "member_error", wrong)
    with pytest.raises(check.CheckFailed):
        confirm(build, answers([2, 5], 7, method, all_partitions(2)))


def edited(tmp_path, file, old, new):
    folder = shutil.copytree(check.PROOFS, tmp_path / "proofs")
    text = (folder / file).read_text(encoding="utf-8")
    assert text.count(old) == 1
    (folder / file).write_text(text.replace(old, new), encoding="utf-8")
    return folder


@needs_coq
@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(C : coalition) := r / n.", "(C : coalition) := 2 * r / n."),
        ("r / mass C + (squares", "2 * r / mass C + (squares"),
        ("let T := 1 + ", "let T := 2 + "),
        ("fun m => 1 / (1 + r / m)", "fun m => 1 / (2 + r / m)"),
        ("error m (n :: B) <= error m B", "error m (n :: B) < error m B"),
        ("error n (map fst S) < error n C", "error n (map fst S) <= error n C"),
    ],
)
def test_a_changed_definition_is_caught(tmp_path, old, new):
    folder = edited(tmp_path, "Statements.v", old, new)
    with pytest.raises(check.CheckFailed):
        check.compile_files(folder, tmp_path, ["Instances.v"])
        confirm(tmp_path, what_the_product_says())


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("Statements.v", "Definition nine := price_at_most individually_stable (9).", "", "cites the theorem nine"),
        ("Anarchy.v", "Theorem nine_proof", "Theorem other", "nine has no proof"),
        ("Fairness.v", "modular_approaches, modular_proof. Qed.", "modular_approaches. Admitted.", "has Admitted"),
    ],
)
def test_a_deleted_theorem_or_proof_is_caught(tmp_path, file, old, new, message):
    with pytest.raises(check.CheckFailed, match=message):
        check.check(edited(tmp_path, file, old, new), check.cited_theorems())


@needs_coq
@pytest.mark.parametrize(
    ("proof", "message"),
    [
        ("Theorem small_proof : True. easy. Qed.", "Audit.v failed"),
        ("Theorem small_proof : small. apply deleted_lemma. Qed.", "Small.v failed"),
        ("Hypothesis wish : small. Theorem small_proof : small. exact wish. Qed.", "assume .*wish"),
    ],
)
def test_only_a_whole_proof_of_the_statement_itself_passes(tmp_path, proof, message):
    (tmp_path / "Statements.v").write_text(f"{check.THEOREMS_HEADING}\nDefinition small := 2 < 1.\n")
    (tmp_path / "Small.v").write_text(f"Require Import Statements.\n{proof}\n")
    with pytest.raises(check.CheckFailed, match=message):
        check.check(tmp_path, ["small"])
