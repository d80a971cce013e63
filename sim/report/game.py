"""A table of games in words and figures."""

from typing import Any

import numpy as np
import pandas as pd

from sim.game.enquiry import COLUMNS, Answer
from sim.report.findings import Chart, Findings, Item, Layer
from sim.report.game_words import STABLE, game_text
from sim.report.setups import R_LABEL, first_panels, setup_labels
from sim.report.words import counted, number

_ARRANGEMENTS = ("local", "grand", "optimal", "worst_stable")
_MOST_TILED = 40
_LISTS = {
    "stable": ("Stable partitions", "Up to 200, with the cost of each."),
    "path": ("Dynamics", "Each move, and the partition after it."),
    "pairs": (
        "Proportional fairness",
        "A pair is super-proportional if the smaller player's error exceeds the larger's by more than the "
        "ratio of their sizes.",
    ),
}


def game_findings(answers: list[Answer]) -> Findings:
    """Each answer has the game's `sizes` too."""
    table = pd.DataFrame([found["row"] for found in answers])
    table["stable_count"] = _counts([found["row"]["stable_count"] for found in answers])
    leading = list(table.columns[: table.columns.get_loc(COLUMNS[0])])
    setups = [name for name in leading if name not in ("r", "sigma2", "mu_e")]
    rows = table.assign(setup=setup_labels(table, ["profile", *setups]))
    solved = rows.dropna(subset="local_cost") if "local_cost" in rows else rows.iloc[:0]
    prices = rows["price_of_anarchy"].astype(float)
    summary: dict[str, Any] = {
        "games": len(table),
        "without_stable_partition": int((rows["stable_count"] == 0).sum()),
        "largest_price_of_anarchy": prices.max(),
    }
    findings = Findings("Stable, optimal and fair arrangements", [], table, summary, warnings=_warnings(rows))
    if len(table) == 1 and len(solved):
        summary["game"] = answers[0]["row"]
        findings.text, findings.items = game_text(answers[0]["row"]), _one_game(answers[0])
    elif len(solved):
        shown = ["setup", "r", "optimal", *COLUMNS, "grand_status", "undecided"]
        brief = rows[[name for name in shown if name in rows and rows[name].notna().any()]]
        findings.text, findings.brief = _sweep_text(rows, prices), brief
        drawn = [_optima(solved, answers), _costs(solved), _where_stable(solved)]
        findings.items = [*filter(None, drawn), Item("games", "Games", "results.csv has every column.", brief)]
    return findings


def _counts(counts: list[int | None]) -> pd.Series:
    """Whole numbers, unless one is past 64 bits: many equal players can have that many stable partitions."""
    if all(count is None or count < 2**63 for count in counts):
        return pd.Series(counts, dtype="Int64")
    return pd.Series(counts, dtype=object).astype(float)


def _sweep_text(rows: pd.DataFrame, prices: pd.Series) -> list[str]:
    games, text = counted(len(rows), "game"), []
    if prices.notna().any():
        worst = rows.loc[prices.idxmax()]
        where = f" ({worst['setup']}, r = {number(worst['r'])}): {worst['worst_stable']} is stable, and "
        ending = f"{where}{worst['optimal']} is best." if prices.max() > 1 else ": stability costs nothing."
        text.append(f"Over {games}, the largest price of anarchy is {number(prices.max(), 7)}{ending}")
    if "grand_status" in rows:
        notion = STABLE[rows["stability"].iloc[0]] if rows["stability"].nunique() == 1 else "stable"
        grand, local = ((rows[f"{name}_status"] == "stable").sum() for name in ("grand", "local"))
        text.append(f"The grand coalition is {notion} in {grand:,} of {games}, and local learning in {local:,}.")
    if empty := int((rows["stable_count"] == 0).sum()):
        text.append(f"No partition is stable in {counted(empty, 'game')}.")
    return text or [f"{games} solved; the answers are in results.csv."]


def _warnings(rows: pd.DataFrame) -> list[str]:
    warnings = []
    if "undecided" in rows and (count := int((rows["undecided"].fillna("") != "").sum())):
        warnings.append(
            f"some answers of {counted(count, 'game')} are undecided (column `undecided`). More replicates "
            "settle a near tie; nothing settles a true tie, or a game with too heavy a tail."
        )
    for column, what in (("failed", "failed and were left out"), ("unconverged", "did not converge")):
        if column in rows and (share := (rows[column] / rows["replicates"]).max()) > 0:
            warnings.append(f"up to {share:.2%} of a coalition's fits {what} (column `{column}`).")
    return warnings


def coalition_tiles(sizes: Any, partition: Any) -> pd.DataFrame:
    """Each player with its coalition's name."""
    groups = [coalition for coalition in partition if len(coalition) > 1]
    homes = {i: f"coalition {k + 1}" for k, coalition in enumerate(groups) for i in coalition}
    return pd.DataFrame(
        {
            "player": [f"{i}: n = {n:,}" for i, n in enumerate(sizes)],
            "coalition": [homes.get(i, "alone") for i in range(len(sizes))],
        }
    )


def _one_game(found: Answer) -> list[Item]:
    row, items = found["row"], []
    named = [
        name
        for name in ("local", "grand", "optimal", "best_stable", "worst_stable", "partition")
        if f"{name}_cost" in row and row[f"{name}_cost"] is not None
    ]
    costs = pd.DataFrame(
        {
            "arrangement": [name.replace("_", " ") for name in named],
            "partition": [row.get(name, name) for name in named],
            "cost": [row[f"{name}_cost"] for name in named],
            "stability": ["stable" if "_" in name else row.get(f"{name}_status", "") for name in named],
            "witness": [row.get(f"{name}_deviation", "") for name in named],
        }
    )
    items.append(Item("arrangements", "Arrangements", "An unstable one comes with a move that pays.", costs))
    if "arrangements" in found:
        data = pd.concat(
            coalition_tiles(found["sizes"], entry["partition"]).assign(
                arrangement=name.replace("_", " "), n=found["sizes"], error=entry["errors"]
            )
            for name, entry in found["arrangements"].items()
        )
        chart = Chart("arrangement", "player", [Layer("tiles", "arrangement", "player", "coalition")])
        items.append(Item("coalitions", "Who is with whom", "In a column, one colour is one coalition.", data, chart))
        data = data[data["arrangement"].isin([name.replace("_", " ") for name in _ARRANGEMENTS])]
        layers = [Layer("line", "n", "error", "arrangement"), Layer("points", "n", "error", "arrangement", dashed=True)]
        caption = "Each player's error. Give r a list of values to see the costs and stability against r."
        items.append(Item("errors", "Errors", caption, data, Chart("player's size n (records)", "error", layers, "xy")))
    return items + [Item(key, *words, pd.DataFrame(found[key])) for key, words in _LISTS.items() if found.get(key)]


def _tiled(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows that fit in a figure of tiles, in ascending r."""
    rows, note = first_panels(rows)
    values = np.sort(rows["r"].unique())
    kept = values[:: -(-len(values) // _MOST_TILED)]
    note += f" {len(kept)} of the {len(values):,} values of r are shown." if len(kept) < len(values) else ""
    rows = rows[rows["r"].isin(kept)].sort_values("r", kind="stable")
    return rows.assign(at=rows["r"].map(lambda r: number(r, 6))), note


def _optima(rows: pd.DataFrame, answers: list[Answer]) -> Item | None:
    rows, note = _tiled(rows)
    parts = [
        coalition_tiles(answers[k]["sizes"], entry["partition"]).assign(setup=row["setup"], r=row["at"])
        for k, row in rows.iterrows()
        if (entry := answers[k].get("arrangements", {}).get("optimal"))
    ]
    chart = Chart("r", "player", [Layer("tiles", "r", "player", "coalition")], panel="setup", shared=False)
    caption = "In a column, one colour is one coalition. The larger r, the more there is to gain by federating."
    return Item("coalitions", "The optimal coalitions", caption + note, pd.concat(parts), chart) if parts else None


def _costs(rows: pd.DataFrame) -> Item | None:
    rows, note = first_panels(rows[np.isfinite(rows["r"])])
    columns = {f"{name}_cost": name.replace("_", " ") for name in _ARRANGEMENTS if f"{name}_cost" in rows}
    data = rows[["setup", "r", *columns]].rename(columns=columns)
    data = data.melt(["setup", "r"], var_name="arrangement", value_name="cost").astype({"cost": float})
    layers = [Layer("line", "r", "cost", "arrangement"), Layer("points", "r", "cost", "arrangement", dashed=True)]
    caption = "The gap from optimal up to worst stable is the price of anarchy. Arrangements often coincide."
    chart = Chart(R_LABEL, "cost", layers if rows["r"].nunique() <= 25 else layers[:1], "xy", "setup")
    return Item("cost_vs_r", "Cost against r", caption + note, data, chart) if len(data) else None


def _where_stable(rows: pd.DataFrame) -> Item | None:
    columns = {f"{name}_status": name for name in _ARRANGEMENTS[:3] if f"{name}_status" in rows}
    rows, note = _tiled(rows)
    data = rows[["setup", "at", *columns]].rename(columns=columns | {"at": "r"})
    data = data.melt(["setup", "r"], var_name="arrangement", value_name="status").dropna()
    chart = Chart("r", "arrangement", [Layer("tiles", "r", "arrangement", "status")], panel="setup")
    caption = "Where no one would leave. results.csv names who would move wherever it is unstable."
    return Item("where_stable", "Where each is stable", caption + note, data, chart) if len(data) else None
