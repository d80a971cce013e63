"""study=claims: test the papers' claims on seeded games, or on one given game."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from sim.claims.catalogue import select
from sim.claims.checking import check_games, outcomes
from sim.claims.claim import Claim, Construction
from sim.claims.games import FEW_PLAYERS, MOST_PLAYERS, Instance, tally
from sim.claims.outcome import Approach, ClaimStatus, Evidence, Expectation, Outcome
from sim.claims.proving.inequality import Inequality
from sim.claims.proving.theorems import THEOREMS
from sim.model.scale import resolve_scale
from sim.model.sizes import Sizes, check_sizes
from sim.report.findings import Chart, ExitStatus, Findings, Item, Layer, Mark
from sim.report.words import counted, faithful, number
from sim.runtime.store import Store
from sim.studies.claims.keys import ClaimsConfig
from sim.studies.shared.study import Study
from sim.support.checks import InputError
from sim.support.lists import names

_EVIDENCE = {
    Evidence.PROVED: "proved",
    Evidence.ARGUED: "argued",
    Evidence.WITNESS: "shown by a witness",
    Evidence.SIMULATED: "simulated",
    Evidence.SAMPLED: "only sampled, which is evidence and not a proof",
}


class ClaimsStudy(Study[ClaimsConfig]):
    def keys(self) -> Sequence[str]:
        return ("claims", "games") if self.config.sizes is None else ("claims", "sizes", "r")

    def subject(self) -> str:
        return "study=claims " + ("without sizes" if self.config.sizes is None else "on one game")

    def prepare(self) -> None:
        self.chosen = select(self.config.claims)
        self.games = check_games(self.config.games)
        self.only = None
        if self.config.sizes is None:
            return
        self.only = Instance(check_sizes(self.config.sizes), resolve_scale(self.config.r).mu_e)
        # An inequality is also about a lone player, who may be its counterexample.
        inequalities = [isinstance(claim, Claim) and isinstance(claim.check, Inequality) for claim, _ in self.chosen]
        fewest = 1 if all(inequalities) else 2
        if not fewest <= len(self.only.sizes) <= MOST_PLAYERS:
            raise InputError(f"sizes must have from {fewest} to {MOST_PLAYERS} players for a claim to be tried on it")
        self.chosen = [entry for entry in self.chosen if not isinstance(entry.claim, Construction)]
        if not self.chosen:
            raise InputError('a "there exists" claim builds its own game, so it takes no sizes')

    def preview(self, store: Store | None) -> Findings:
        games = str(self.only) if self.only else f"{self.games:,} games each"
        ids = ", ".join(claim.id for claim, _ in self.chosen)
        return Findings("Dry run", [f"{counted(len(self.chosen), 'claim')}, on {games}: {ids}."])

    def run(self, store: Store) -> Findings:
        return claim_findings(outcomes(self.chosen, self.games, self.config.seed, self.execution, self.only))


def claim_findings(outcomes: Sequence[Outcome]) -> Findings:
    table = pd.DataFrame(map(_row, outcomes))
    brief = table[["id", "instances", "status", "evidence"]].copy()
    brief["evidence"] = [_with_limit(outcome.evidence, outcome.players) for outcome in outcomes]
    brief["closest to a bound"] = [_closest(outcome) for outcome in outcomes]
    is_surprising = any(outcome.surprising for outcome in outcomes)
    return Findings(
        "The papers' claims",
        list(_paragraphs(outcomes)),
        table,
        _summary(outcomes),
        [_claims_item(table), *_approach_items(outcomes)],
        brief,
        list(_warnings(outcomes)),
        list(_errors(outcomes)),
        status=ExitStatus.DISAGREES if is_surprising else ExitStatus.DONE,
        alarm=not all(map(_was_expected, _having(ClaimStatus.REFUTED, outcomes))),
    )


def _having(status: ClaimStatus, outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.status == status]


def _was_expected(refuted: Outcome) -> bool:
    return refuted.expected == Expectation.REFUTED


def _ids(status: ClaimStatus, outcomes: Sequence[Outcome]) -> list[str]:
    return [outcome.id for outcome in _having(status, outcomes)]


def _row(outcome: Outcome) -> dict[str, object]:
    return {
        "id": outcome.id,
        "instances": outcome.instances,
        "status": str(outcome.status),
        "witness": outcome.witness,
        "expected": str(outcome.expected),
        "counterexamples": outcome.counterexamples,
        "replay": outcome.replay,
        "statement": outcome.statement,
        "evidence": str(outcome.evidence),
        "proof": outcome.proof,
        "closest": "; ".join(f"{near.name} {_value_of_bound(near)}".strip() for near in outcome.closest),
    }


def _with_limit(evidence: str, players: int | None) -> str:
    return str(evidence) if players is None else f"{evidence} for up to {counted(players, 'player')}"


def _value_of_bound(approach: Approach) -> str:
    return f"{number(approach.value, 7)} of {number(approach.bound, 7)}"


def _closest(outcome: Outcome) -> str:
    if not outcome.closest:
        return ""
    nearest = max(outcome.closest, key=lambda approach: approach.value / (approach.bound or 1))
    return f"{faithful(nearest.value)} of {faithful(nearest.bound)}"


def _summary(outcomes: Sequence[Outcome]) -> dict[str, object]:
    return {
        "claims": len(outcomes),
        "holds": len(_having(ClaimStatus.HOLDS, outcomes)),
        "refuted": _ids(ClaimStatus.REFUTED, outcomes),
        "unexpected": [outcome.id for outcome in outcomes if outcome.surprising],
        "proved": [outcome.id for outcome in outcomes if outcome.evidence == Evidence.PROVED],
        "argued": [outcome.id for outcome in outcomes if outcome.evidence == Evidence.ARGUED],
        "up_to_players": {outcome.id: outcome.players for outcome in outcomes if outcome.players is not None},
        "untested": _ids(ClaimStatus.UNTESTED, outcomes),
    }


def _paragraphs(outcomes: Sequence[Outcome]) -> Iterator[str]:
    counts = Counter((outcome.evidence, outcome.players) for outcome in _having(ClaimStatus.HOLDS, outcomes))
    kinds = [
        f"{count} {'is' if count == 1 else 'are'} {_with_limit(words, players)}"
        for kind, words in _EVIDENCE.items()
        for (evidence, players), count in counts.items()
        if evidence == kind
    ]
    lead = [_tally(outcomes), *_our_own(_having(ClaimStatus.REFUTED, outcomes))]
    if kinds:
        lead.append(f"Of those that held, {names(kinds)}.")
    if any(outcome.id in THEOREMS and outcome.evidence == Evidence.PROVED for outcome in outcomes):
        lead.append("The proofs of the built-in claims cover the mean task only, not regression.")
    yield " ".join(lead)
    if any("our reading" in outcome.statement.lower() for outcome in outcomes):
        yield (
            "The statements are in our words. Where one is marked “our reading”, we supplied a threshold or a detail "
            "that our sources leave open, so refuting it shows no error in a paper."
        )
    surprises_first = sorted(_having(ClaimStatus.REFUTED, outcomes), key=lambda outcome: not outcome.surprising)
    for outcome in surprises_first:
        ruling = "is refuted, as expected" if _was_expected(outcome) else "is REFUTED"
        says = f" It says: {outcome.statement}\n" if outcome.statement else " "
        yield f"{outcome.id} {ruling}, by {outcome.witness}.{says}Replay it with\n  {outcome.replay}"
    for outcome in outcomes:
        if outcome.players is not None:
            yield f"{outcome.id} is {_with_limit(outcome.evidence, outcome.players)} only, and may be false for more."
    if counts[Evidence.PROVED, None]:
        yield (
            "Proved means that a machine checked the statement itself, for any real sizes and, where no limit is "
            "given, any number of players. The column proof says which machine, and how to run it."
        )
    if any(outcome.evidence == Evidence.ARGUED for outcome in outcomes):
        yield (
            "An argued claim is not proved. z3 checked an inequality, and no machine checked that it implies the claim."
        )


def _tally(outcomes: Sequence[Outcome]) -> str:
    held = _ids(ClaimStatus.HOLDS, outcomes)
    refuted = _ids(ClaimStatus.REFUTED, outcomes)
    untested = _ids(ClaimStatus.UNTESTED, outcomes)
    sentence = f"Of {counted(len(outcomes), 'claim')}, {len(held)} held and {len(refuted)} did not"
    surprises = [outcome.id for outcome in _having(ClaimStatus.REFUTED, outcomes) if not _was_expected(outcome)]
    if surprises and len(surprises) < len(refuted):
        sentence += f" ({names(surprises, 4)}, and {len(refuted) - len(surprises)} as expected)"
    elif surprises:
        sentence += f" ({names(surprises, 4)})"
    elif refuted:
        sentence += f", as expected ({names(refuted, 4)})"
    if untested:
        sentence += f"; untested, as no game met the premise: {names(untested)}"
    return f"{sentence}."


def _our_own(refuted: Sequence[Outcome]) -> Iterator[str]:
    """Which of the refuted statements no paper makes."""
    ours = [outcome.id for outcome in refuted if re.search(r"\bour (reading|conjecture)", outcome.statement.lower())]
    if not ours:
        return
    which = "What did not hold" if len(ours) == len(refuted) else f"What failed in {names(ours)}"
    yield f"{which} is our own reading or conjecture, and shows no error in a paper."


def _warnings(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        if outcome.short:
            yield f"{counted(outcome.instances, 'game')} met the premise of {outcome.id}, fewer than were asked for."
    for outcome in outcomes:
        if outcome.proof and outcome.evidence == Evidence.SAMPLED and not outcome.broken_proof:
            yield f"{outcome.id} is not proved here: {outcome.proof}."


def _errors(outcomes: Sequence[Outcome]) -> Iterator[str]:
    surprises = [outcome.id for outcome in outcomes if outcome.surprising]
    if surprises:
        yield f"Not as stated: {names(surprises)}."
    for outcome in outcomes:
        if outcome.broken_proof:
            yield f"The proof of {outcome.id} fails: {outcome.proof}."
    for outcome in _having(ClaimStatus.FAULT, outcomes):
        yield f"This is a fault in sharesim, not in your input; please report it. {outcome.id}, for {outcome.witness}."


def _claims_item(table: pd.DataFrame) -> Item:
    shown = table[["id", "status", "evidence", "instances", "statement", "witness", "proof"]]
    columns = ["id", "status", "evidence", "witness", "statement", "instances", "proof"]
    held_last = shown.sort_values("status", key=lambda status: status == ClaimStatus.HOLDS, kind="stable")
    as_expected = (table["status"] == ClaimStatus.REFUTED) & (table["expected"] == Expectation.REFUTED)
    held_last.loc[as_expected, "status"] = "refuted, as expected"
    caption = "The games tried are the distinct ones that met the premise. Counterexamples are confirmed in fractions."
    return Item("claims", "Claims", caption, held_last, columns=columns)


def _sizes_text(sizes: Sizes) -> str:
    return json.dumps(sizes) if len(sizes) <= FEW_PLAYERS else tally(sizes)


def _approach_items(outcomes: Sequence[Outcome]) -> Iterator[Item]:
    rows = [
        (f"{outcome.id} {name}".strip(), value, bound, value / bound if bound else None, _sizes_text(sizes), float(r))
        for outcome in outcomes
        for name, value, bound, sizes, r in outcome.closest
    ]
    if not rows:
        return
    table = pd.DataFrame(rows, columns=["claim", "value", "bound", "share_of_bound", "sizes", "r"])
    caption = "A claim holds while its value is at most its bound. For a floor, the value is the floor itself."
    chart = Chart("value as a share of its bound", "", [Layer(Mark.POINTS, "share_of_bound", "claim")])
    yield Item("closest", "The closest approach to each bound", caption, table, chart)
    caption = "With σ² = 1. Where a claim's example costs “at least” so much, the value is that lower bound."
    yield Item("closest_games", "Where each bound was approached", caption, table)
