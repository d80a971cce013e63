"""In words and tables: how bounds and rates fare, and what was measured beside the error."""

from collections.abc import Iterator

import pandas as pd

from sim.model.method import Relation
from sim.montecarlo.statistics.verdicts import Verdict
from sim.report.estimates import slopes
from sim.report.findings import MOST_ROWS, Item
from sim.report.sweep import SEEDS, Sweep
from sim.report.words import chance, counted, number, percent, with_error
from sim.studies.validate.comparison import one_for_each_error, row_labels, whose
from sim.studies.validate.sweep import PARTS, at_last_round, is_judged, own_measures
from sim.support.lists import names

_MOST_IN_WORDS = 8
_BOUNDS = {Relation.AT_MOST: "upper bound", Relation.AT_LEAST: "lower bound", Relation.TAIL: "tail bound"}


def bound_text(rows: pd.DataFrame) -> Iterator[str]:
    """Whether each bound holds, and how tight it is."""
    bounded = rows[is_judged(rows, *_BOUNDS)].dropna(subset=["theory", "measured"])
    keys = [key for key in ("method", "judged", "delta") if key in rows]
    for _, own in list(bounded.groupby(keys, sort=False, dropna=False))[:_MOST_IN_WORDS]:
        first = own.iloc[0]
        if first["judged"] == Relation.TAIL:
            shares = _range([percent(own["measured"].min()), percent(own["measured"].max())])
            tightness = f"The loss is above it in {shares} of the replicates, where it allows {chance(first['delta'])}."
            if own["measured"].max() > first["delta"] and (own["verdict"] == Verdict.AGREE).all():
                tightness += " Chance explains the excess."
        else:
            # Where the bound is 0, the error is rounding, and their ratio says nothing.
            ratios = (own["theory"] / own["measured"])[(own["theory"] != 0) & (own["measured"] > 0)]
            times = _range([number(ratios.min(), 3), number(ratios.max(), 3)]) if len(ratios) else ""
            tightness = f"It is {times} times the measured error." if times else "It or the error is 0 in each."
        yield f"The {bound_name(first)} of {first['method']} {_fate(own['verdict'])}. {tightness}"


def bound_name(row: pd.Series) -> str:
    return _BOUNDS.get(row.get("judged"), "theory")


def _fate(verdicts: pd.Series) -> str:
    rows = counted(len(verdicts), "row")
    if failed := int((verdicts == Verdict.DISAGREE).sum()):
        return f"FAILS in {failed:,} of {rows}"
    held = int((verdicts == Verdict.AGREE).sum())
    if held == len(verdicts):
        return "holds in every row"
    return f"holds in {held:,} of {rows}, and the rest are inconclusive" if held else "is inconclusive in every row"


def _range(ends: list[str]) -> str:
    return " to ".join(dict.fromkeys(ends))


def exponents(sweep: Sweep) -> pd.DataFrame:
    """For each curve of a method with a rate, along each number that was swept: its slope, and the formula's."""
    rates = sweep.with_table(sweep.table[is_judged(sweep.table, Relation.RATE)].dropna(subset="theory"))
    numbers = [key for key in rates.axes if rates.is_numeric(key) and key not in SEEDS]
    if not numbers and "n" in rates.table and rates.table["n"].nunique() > 1:
        numbers = ["n"]
    fits = []
    for key in numbers:
        along = rates if key == "round" else at_last_round(rates, "measured")
        if along.table[key].nunique() > 1:
            fits.append(slopes(along, key, "measured").assign(against=key).dropna(subset="slope"))
    return pd.concat(fits, ignore_index=True) if fits else pd.DataFrame(columns=["method", "against"])


def rate_text(table: pd.DataFrame, fits: pd.DataFrame) -> Iterator[str]:
    constants = table.dropna(subset="rate_constant").groupby("method", sort=False)["rate_constant"].max()
    for method, constant in constants.head(_MOST_IN_WORDS).items():
        sentences = [f"The error of {method} is at most {number(constant, 3)} times its rate in every row."]
        for key, own in fits[fits["method"] == method].groupby("against", sort=False):
            measured = _exponents(own["slope"])
            if len(own) == 1:
                measured = with_error(own["slope"].iloc[0], own["slope_se"].iloc[0])
            formula = own["slope_theory"].dropna()
            of_rate = f", and the rate's is {_exponents(formula)}" if len(formula) else ""
            sentences.append(f"Against {key} its fitted exponent is {measured}{of_rate}.")
        if len(sentences) == 1:
            sentences.append("Sweep a number, such as profile.size, to get its exponent.")
        yield " ".join(sentences)
    if len(constants):
        yield "A rate gets no verdict, as no finite sweep can refute it."


def _exponents(values: pd.Series) -> str:
    return _range([f"{round(end, 2) + 0.0:.2f}".replace("-", "−") for end in (values.min(), values.max())])


def rate_items(table: pd.DataFrame, fits: pd.DataFrame) -> Iterator[Item]:
    if fits.empty:
        return
    figures = ["slope", "slope_se", "slope_theory", "shared_draws", "rate_constant"]
    keys = [key for key in fits if key in table and key not in figures]
    data = fits.round({"slope_theory": 12}).assign(
        rate_constant=fits["method"].map(table.groupby("method")["rate_constant"].max())
    )
    caption = (
        "Each exponent is the slope of the log error, or of the log of the rate, against the log of a key. With shared "
        "draws, its standard error is an upper bound. The constant is the least with which the rate covers every row."
    )
    if "round" in table:
        caption += " Against any key but the round, the last round is taken."
    yield Item("rates", "Rates", caption, data[list(dict.fromkeys(["method", "against", *keys, *figures]))])


def parts_that_disagree(rows: pd.DataFrame) -> Iterator[str]:
    for part, words in PARTS.items():
        if f"{part}_verdict" in rows and (is_off := rows[f"{part}_verdict"] == Verdict.DISAGREE).any():
            off = rows[is_off]
            worst = off.loc[(abs(off[part] - off[f"{part}_theory"]) / off[f"{part}_se"]).fillna(0).idxmax()]
            yield (
                f"The {words} DISAGREES with the theory in {counted(len(off), 'row')}. The worst is {whose(worst)} "
                f"under {worst['method']} ({worst['setup']}, r = {number(worst['r'])}): measured "
                f"{number(worst[part])}, theory {number(worst[f'{part}_theory'])}."
            )


def parts_text(rows: pd.DataFrame) -> Iterator[str]:
    errors = one_for_each_error(rows)
    for part, words in PARTS.items():
        if f"{part}_verdict" in errors and errors[f"{part}_theory"].notna().any():
            verdicts = errors.loc[errors[f"{part}_theory"].notna(), f"{part}_verdict"]
            yield f"Where the {words} has a formula, that {_fate(verdicts)}."


def measure_items(rows: pd.DataFrame) -> Iterator[Item]:
    measures = [*(part for part in PARTS if f"{part}_verdict" in rows), *own_measures(rows)]
    if not measures:
        return
    errors = one_for_each_error(rows)
    wanted = [measure + ending for measure in measures for ending in ("", "_se", "_theory", "_verdict")]
    columns = [*row_labels(rows), *(name for name in wanted if name in rows)]
    caption = "Each is a mean over the replicates."
    if len(errors) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS:,} of {len(errors):,} rows, and results.csv has them all."
    yield Item("measures", f"Measures: {names(measures)}", caption, errors[columns].head(MOST_ROWS))
