"""A table of games in words and figures."""

import json
from typing import Any

import numpy as np
import pandas as pd

from sim.report.findings import MOST_ROWS, Chart, Findings, Item, Layer
from sim.report.words import counted, number
from sim.studies.game.answering import COLUMNS, MOST_DETAILED, Answer
from sim.studies.game.words import STABLE, game_text, payments_text, threshold_text
from sim.studies.shared.setups import R_LABEL, first_panels, setup_labels

_ARRANGEMENTS = ("local", "grand", "optimal", "worst_stable")
_MOST_TILED, _MOST_LABELLED, _MOST_MEMBERS = 40, 20, 200_000
_AXES = {"r": R_LABEL, "fee": "fee for each partner", "max_size": "largest coalition allowed"}
_LISTS = {
    "stable": ("Stable partitions", "Up to 200, with the cost of each."),
    "path": ("Dynamics", "Each move, and the partition after it."),
    "payments": (
        "Side payments",
        "Shares of the saving, in Σ n·error. A player ends with its least-core share if it receives the last column.",
    ),
    "pairs": (
        "Proportional fairness",
        "A pair is super-proportional if the smaller player's error exceeds the larger's by more than the "
        "ratio of their sizes.",
    ),
}


def game_findings(answers: list[Answer], thresholds: list[dict[str, Any]]) -> Findings:
    """Each answer has the game's `sizes` and `names` too."""
    table = pd.DataFrame([found["row"] for found in answers])
    table["stable_count"] = _counts([found["row"]["stable_count"] for found in answers])
    leading = list(table.columns[: table.columns.get_loc(COLUMNS[0])])
    # The figures run along r; or, if that is fixed, along a fee or a largest size.
    axis = next((name for name in _AXES if name in table and table[name].nunique() > 1), "r")
    setups = [name for name in leading if name not in (axis, "sigma2", "mu_e")]
    rows = table.assign(
        setup=setup_labels(table, ["profile", *setups], axis), x=pd.to_numeric(table[axis], errors="coerce")
    )
    solved = rows.dropna(subset="local_cost") if "local_cost" in rows else rows.iloc[:0]
    prices = rows["price_of_anarchy"].astype(float)
    summary: dict[str, Any] = {
        "games": len(table),
        "without_stable_partition": int((rows["stable_count"] == 0).sum()),
        "largest_price_of_anarchy": prices.max(),
    }
    findings = Findings("Stable, optimal and fair arrangements", [], table, summary, warnings=_warnings(rows))
    findings.alerts = [words for words in findings.warnings if "failed" in words]
    if len(table) == 1 and len(solved):
        summary["game"] = answers[0]["row"]
        findings.text, findings.items = game_text(answers[0]["row"]) + payments_text(answers[0]), _one_game(answers[0])
    elif len(solved):
        findings.text, findings.brief = (
            _sweep_text(rows, prices, axis),
            _some(rows, ["setup", axis, "optimal", *COLUMNS[1:3], "grand_status"]),
        )
        along = solved.dropna(subset="x")
        drawn = (
            [_optima(along, answers, axis), _costs(along, axis), _prices(along, axis), _where_stable(along, axis)]
            if len(along)
            else []
        )
        moves = ["grand_status", "grand_deviation", "optimal_deviation", "payments_hold", "undecided", "error"]
        # Where rows are cut, the dearest stable partitions are the ones to keep.
        order = (
            prices.fillna(np.inf).sort_values(ascending=False, kind="stable").index
            if len(rows) > MOST_ROWS
            else rows.index
        )
        games = _some(rows.loc[order], ["setup", axis, "optimal", *COLUMNS, *moves])
        findings.items = [*filter(None, drawn), Item("games", "Games", "results.csv has every column.", games)]
    findings.items += _members(rows, answers) + _thresholds(thresholds)
    findings.text += list(map(threshold_text, thresholds)) if len(thresholds) <= 2 else []
    return findings


def _some(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return rows[[name for name in columns if name in rows and rows[name].notna().any()]]


def _thresholds(found: list[dict[str, Any]]) -> list[Item]:
    table = pd.DataFrame(found).rename(
        columns={"grand": "all together is stable for", "local": "all alone is stable for"}
    )
    caption = "Exact values of r, under uniform federation. `sim.stable_range` gives them for any partition."
    return [Item("thresholds", "For which r is it stable?", caption, table)] if found else []


def _members(rows: pd.DataFrame, answers: list[Answer]) -> list[Item]:
    """The coalitions of the games that are too large for a partition to be written out in a cell."""
    listed, total = [], 0
    for k, found in enumerate(answers):
        for name, entry in found.get("arrangements", {}).items() if len(found["sizes"]) > _MOST_LABELLED else ():
            if name not in ("local", "grand") and (total := total + len(found["sizes"])) <= _MOST_MEMBERS:
                groups = [coalition for coalition in entry["partition"] if len(coalition) > 1]
                alone = [coalition[0] for coalition in entry["partition"] if len(coalition) == 1]
                named = [(f"coalition {at + 1}", group) for at, group in enumerate(groups)] + [
                    ("each alone", alone)
                ] * bool(alone)
                listed += [
                    (rows["setup"][k], rows["r"][k], name, label, len(group), json.dumps(list(group)))
                    for label, group in named
                ]
    table = pd.DataFrame(listed, columns=["setup", "r", "arrangement", "coalition", "size", "members"])
    caption = "Players count from 0." + " Later games are left out." * (total > _MOST_MEMBERS)
    return [Item("members", "The coalitions' members", caption, table)] if listed else []


def _counts(counts: list[int | None]) -> pd.Series:
    """Whole numbers, unless one is past 64 bits: many equal players can have that many stable partitions."""
    if all(count is None or count < 2**63 for count in counts):
        return pd.Series(counts, dtype="Int64")
    return pd.Series(counts, dtype=object).astype(float)


def _sweep_text(rows: pd.DataFrame, prices: pd.Series, axis: str) -> list[str]:
    games, text = counted(len(rows), "game"), []
    if prices.notna().any():
        worst = rows.loc[prices.idxmax()]
        where = f" ({worst['setup']}, {axis} = {number(worst['x'])}): {worst['worst_stable']} is stable, and "
        ending = f"{where}{worst['optimal']} is best." if prices.max() > 1 else ": stability costs nothing."
        text.append(f"Over {games}, the largest price of anarchy is {number(prices.max(), 7)}{ending}")
    if "grand_status" in rows and "local_status" in rows:
        notion = STABLE[rows["stability"].iloc[0]] if rows["stability"].nunique() == 1 else "stable"
        grand, local = ((rows[f"{name}_status"] == "stable").sum() for name in ("grand", "local"))
        text.append(f"The grand coalition is {notion} in {grand:,} of {games}, and local learning in {local:,}.")
    shown = None
    for name, subject in (("optimal", "The optimum"), ("grand", "The grand coalition")):
        if f"{name}_status" in rows and len(left := rows[rows[f"{name}_status"] == "unstable"]):
            row = left.iloc[-1]
            move = f"at {axis} = {number(row['x'])} ({row['setup']}), {row[f'{name}_deviation']}"
            example = ", that one among them" if move == shown else f"; {move}"
            text.append(f"{subject} is unstable in {counted(len(left), 'game')}{example}.")
            shown = move
    if "payments_hold" in rows:
        text.append(
            "Side payments can hold the best arrangement together in "
            f"{(rows['payments_hold'] == 'yes').sum():,} of {games}."
        )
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


def coalition_tiles(sizes: Any, partition: Any, names: Any = None) -> pd.DataFrame:
    """Each player with its coalition's name."""
    groups = [coalition for coalition in partition if len(coalition) > 1]
    homes = {i: f"coalition {k + 1}" for k, coalition in enumerate(groups) for i in coalition}
    return pd.DataFrame(
        {
            "player": [f"{names[i] if names else i}: n = {n:,}" for i, n in enumerate(sizes)],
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
    if len(found["sizes"]) <= MOST_DETAILED:
        data = pd.concat(
            coalition_tiles(found["sizes"], entry["partition"], found["names"]).assign(
                arrangement=name.replace("_", " "), n=found["sizes"], error=entry["errors"]
            )
            for name, entry in found["arrangements"].items()
        )
        chart = Chart("arrangement", "player", [Layer("tiles", "arrangement", "player", "coalition")])
        items.append(Item("coalitions", "Who is with whom", "In a column, one colour is one coalition.", data, chart))
        data = data[data["arrangement"].isin([name.replace("_", " ") for name in _ARRANGEMENTS])]
        layers = [Layer("line", "n", "error", "arrangement"), Layer("points", "n", "error", "arrangement", dashed=True)]
        chart = Chart("player's size n (records)", "error", layers, "xy" if data["error"].min() > 0 else "x")
        if found["names"]:
            chart = Chart("error", "", [Layer("points", "error", "player", "arrangement")])
        items.append(Item("errors", "Errors", "Each player's error in each arrangement.", data, chart))
    return items + [Item(key, *words, pd.DataFrame(found[key])) for key, words in _LISTS.items() if found.get(key)]


def _tiled(rows: pd.DataFrame, axis: str) -> tuple[pd.DataFrame, str]:
    """The rows that fit in a figure of tiles, in ascending order."""
    rows, note = first_panels(rows)
    values = np.sort(rows["x"].unique())
    kept = values[:: -(-len(values) // _MOST_TILED)]
    note += f" {len(kept)} of the {len(values):,} values of {axis} are shown." if len(kept) < len(values) else ""
    rows = rows[rows["x"].isin(kept)].sort_values("x", kind="stable")
    return rows.assign(at=rows["x"].map(lambda x: number(x, 6))), note


def _optima(rows: pd.DataFrame, answers: list[Answer], axis: str) -> Item | None:
    rows, note = _tiled(rows, axis)
    parts = [
        coalition_tiles(found["sizes"], entry["partition"], found["names"]).assign(
            setup=row["setup"], **{axis: row["at"]}
        )
        for k, row in rows.iterrows()
        if len((found := answers[k])["sizes"]) <= MOST_DETAILED and (entry := found["arrangements"].get("optimal"))
    ]
    chart = Chart(axis, "player", [Layer("tiles", axis, "player", "coalition")], panel="setup", shared=False)
    caption = "In a column, one colour is one coalition."
    return Item("coalitions", "The optimal coalitions", caption + note, pd.concat(parts), chart) if parts else None


def _curves(
    rows: pd.DataFrame, axis: str, columns: dict[str, str], by: str, y: str
) -> tuple[pd.DataFrame, list[Layer], str]:
    rows, note = first_panels(rows[np.isfinite(rows["x"])])
    data = rows[["setup", "x", *(name for name in columns if name in rows)]].rename(columns=columns | {"x": axis})
    data = data.melt(["setup", axis], var_name=by, value_name=y).astype({y: float})
    layers = [Layer("line", axis, y, by), Layer("points", axis, y, by, dashed=True)]
    return data, layers if rows["x"].nunique() <= 25 else layers[:1], note


def _costs(rows: pd.DataFrame, axis: str) -> Item | None:
    columns = {f"{name}_cost": name.replace("_", " ") for name in _ARRANGEMENTS}
    data, layers, note = _curves(rows, axis, columns, "arrangement", "cost")
    caption = "Worst stable over optimal is the price of anarchy. Arrangements may coincide."
    chart = Chart(_AXES[axis], "cost", layers, "xy" if axis == "r" else "", "setup")
    return Item(f"cost_vs_{axis}", f"Cost against {axis}", caption + note, data, chart) if len(data) else None


def _prices(rows: pd.DataFrame, axis: str) -> Item | None:
    """Against r the figure of costs shows the same."""
    columns = {f"price_of_{name}": f"price of {name}" for name in ("anarchy", "stability")}
    data, layers, note = _curves(rows, axis, columns, "price", "ratio")
    caption = "The worst and the best stable partition's error, over the optimum's. A gap is a game with none stable."
    chart = Chart(_AXES[axis], "cost over the optimal cost", layers, "", "setup", shared=False)
    wanted = axis != "r" and data["ratio"].notna().any()
    return (
        Item(f"price_vs_{axis}", f"The price of anarchy against {axis}", caption + note, data, chart)
        if wanted
        else None
    )


def _where_stable(rows: pd.DataFrame, axis: str) -> Item | None:
    columns = {f"{name}_status": name for name in _ARRANGEMENTS[:3] if f"{name}_status" in rows}
    rows, note = _tiled(rows, axis)
    data = rows[["setup", "at", *columns]].rename(columns=columns | {"at": axis})
    data = data.melt(["setup", axis], var_name="arrangement", value_name="status").dropna()
    chart = Chart(axis, "arrangement", [Layer("tiles", axis, "arrangement", "status")], panel="setup")
    caption = "Where no one would leave. The table of games names who would move."
    return Item("where_stable", "Where each is stable", caption + note, data, chart) if len(data) else None
