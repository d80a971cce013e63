"""The outcomes of claims in words, tables and a figure."""

import json
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from sim.claims.claim import Outcome
from sim.report.findings import Chart, Findings, Item, Layer, Mark
from sim.report.words import counted, names, number

_COLUMNS = [
    "id",
    "instances",
    "status",
    "witness",
    "expected",
    "counterexamples",
    "replay",
    "statement",
    "evidence",
    "proof",
]
_EVIDENCE = {
    "proved": "proved",
    "witness": "shown by a witness",
    "simulated": "simulated",
    "sampled": "only sampled, which is evidence and not a proof",
}


def approaches(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    rows = [
        (f"{outcome.id} {name}".strip(), value, bound, value / bound if bound else None, json.dumps(sizes), float(r))
        for outcome in outcomes
        for name, value, bound, sizes, r in outcome.closest
    ]
    return pd.DataFrame(rows, columns=["claim", "value", "bound", "share_of_bound", "sizes", "r"])


def claim_findings(outcomes: Sequence[Outcome]) -> Findings:
    table = pd.DataFrame([{name: getattr(outcome, name) for name in _COLUMNS} for outcome in outcomes])
    table["closest"] = [
        "; ".join(f"{a.name} {number(a.value, 7)} of {number(a.bound, 7)}".strip() for a in outcome.closest)
        for outcome in outcomes
    ]
    by_status = {
        status: [o for o in outcomes if o.status == status] for status in ("holds", "refuted", "untested", "fault")
    }
    held, refuted, surprises = by_status["holds"], by_status["refuted"], [o.id for o in outcomes if o.surprising]
    untested = f"; untested, as no game met the premise: {names([o.id for o in by_status['untested']])}" * bool(
        by_status["untested"]
    )
    which = f" ({names([outcome.id for outcome in refuted], 4)})" * bool(refuted)
    text = [f"Of {counted(len(outcomes), 'claim')}, {len(held)} held and {len(refuted)} did not{which}{untested}."]
    for outcome in sorted(refuted, key=lambda outcome: not outcome.surprising):
        lead = "is refuted, as expected" if outcome.expected == "refuted" else "is REFUTED"
        text.append(f"{outcome.id} {lead}, by {outcome.witness}. Replay it with\n  {outcome.replay}")
    kinds = Counter(outcome.evidence for outcome in held)
    if held:
        text.append(
            "Of those that held, "
            + names([f"{kinds[kind]} {words}" for kind, words in _EVIDENCE.items() if kinds[kind]])
            + "."
        )
    if kinds["proved"]:
        text.append(
            "In a proof, z3 checks the inequalities for any number of players, and not the argument that joins them."
        )
    errors = [f"Not as stated: {names(surprises)}."] * bool(surprises)
    errors += [f"The proof of {outcome.id} fails: {outcome.proof}." for outcome in outcomes if outcome.broken_proof]
    errors += [
        f"This is a fault in sharesim, not in your input; please report it. {outcome.id}, for {outcome.witness}."
        for outcome in by_status["fault"]
    ]
    summary = {
        "claims": len(outcomes),
        "holds": len(held),
        "refuted": [outcome.id for outcome in refuted],
        "unexpected": surprises,
        "proved": [outcome.id for outcome in held if outcome.evidence == "proved"],
        "untested": [outcome.id for outcome in by_status["untested"]],
    }
    caption = "The games tried are the distinct ones that met the premise. Counterexamples are confirmed in fractions."
    shown = table[["id", "status", "evidence", "instances", "statement", "witness", "proof"]]
    items = [
        Item(
            "claims",
            "Claims",
            caption,
            shown.sort_values("status", key=lambda status: status == "holds", kind="stable"),
        )
    ]
    if len(near := approaches(outcomes)):
        layers = [Layer(Mark.POINTS, "share_of_bound", "claim")]
        caption = "A claim holds while its value is at most its bound. For a floor, the value is the floor itself."
        chart = Chart("value as a share of its bound", "", layers)
        items.append(Item("closest", "The closest approach to each bound", caption, near, chart))
        items.append(Item("closest_games", "Where each bound was approached", "With σ² = 1.", near))
    brief = table[["id", "instances", "status", "evidence"]].assign(
        **{"closest to a bound": [_closest(outcome) for outcome in outcomes]}
    )
    return Findings(
        "The papers' claims", text, table, summary, items, brief, _warnings(outcomes), errors, alarm=bool(refuted)
    )


def _closest(outcome: Outcome) -> str:
    near = max(outcome.closest, key=lambda a: a.value / (a.bound or 1), default=None)
    return "" if near is None else f"{number(near.value, 7)} of {number(near.bound, 7)}"


def _warnings(outcomes: Sequence[Outcome]) -> list[str]:
    return [
        f"{counted(outcome.instances, 'game')} met the premise of {outcome.id}, fewer than were asked for."
        for outcome in outcomes
        if outcome.short
    ] + [f"{outcome.id} is not proved here: {outcome.proof}." for outcome in outcomes if "out of time" in outcome.proof]
