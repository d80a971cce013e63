"""The outcomes of claims in words, tables and a figure."""

import json
from collections.abc import Sequence

import pandas as pd

from sim.claims.claim import Outcome
from sim.report.findings import Chart, Findings, Item, Layer
from sim.report.words import counted, names, number

_COLUMNS = ["id", "instances", "status", "witness", "expected", "counterexamples", "replay", "statement"]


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
    refuted = [outcome for outcome in outcomes if outcome.status == "refuted"]
    surprises = [outcome.id for outcome in outcomes if outcome.surprising]
    text = [f"Of {counted(len(outcomes), 'claim')}, {len(outcomes) - len(refuted)} held and {len(refuted)} did not."]
    for outcome in refuted:
        lead = "is refuted, as expected" if outcome.expected == "refuted" else "is REFUTED"
        text.append(f"{outcome.id} {lead}, by {outcome.witness}. Replay it with\n  {outcome.replay}")
    if surprises:
        text.append(f"Not as stated: {names(surprises)}.")
    if len(refuted) < len(outcomes):
        text.append("A claim that holds on every game tried has evidence, not a proof.")
    summary = {
        "claims": len(outcomes),
        "holds": len(outcomes) - len(refuted),
        "refuted": [outcome.id for outcome in refuted],
        "unexpected": surprises,
    }
    caption = "Instances are the distinct games that met the premise. Counterexamples are confirmed in fractions."
    items = [Item("claims", "Claims", caption, table[["id", "statement", "instances", "status", "witness"]])]
    if len(near := approaches(outcomes)):
        layers = [Layer("points", "share_of_bound", "claim")]
        caption = "A claim holds while its value is at most its bound. For a floor, the value is the floor itself."
        chart = Chart("value as a share of its bound", "", layers)
        items.append(Item("closest", "The closest approach to each bound", caption, near, chart))
        items.append(Item("closest_games", "Where each bound was approached", "With σ² = 1.", near))
    brief = table[["id", "instances", "status"]].assign(
        **{"closest to a bound": [_closest(outcome) for outcome in outcomes]}
    )
    return Findings("The papers' claims", text, table, summary, items, brief, _warnings(outcomes))


def _closest(outcome: Outcome) -> str:
    near = max(outcome.closest, key=lambda a: a.value / (a.bound or 1), default=None)
    return "" if near is None else f"{number(near.value, 7)} of {number(near.bound, 7)}"


def _warnings(outcomes: Sequence[Outcome]) -> list[str]:
    return [
        f"{counted(outcome.instances, 'game')} met the premise of {outcome.id}, fewer than were asked for."
        for outcome in outcomes
        if outcome.short
    ]
