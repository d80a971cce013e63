"""A table as LaTeX for the package booktabs, with each estimate beside its standard error."""

import math
import re

import pandas as pd

from sim.report.findings import MOST_ROWS, Item
from sim.report.table_view import column_texts, digits_for, holds_numbers
from sim.report.vocabulary import Vocabulary
from sim.report.words import number, with_error
from sim.support.checks import printable

# Brackets are grouped, as a row that starts with [ or * would be read as an option of the line break before it.
_ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    | {each: f"{{{each}}}" for each in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    # pdfLaTeX does not know these of our own characters.
    | {"∞": r"$\infty$", "±": r"$\pm$", "−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "²": "$^2$", "→": r"$\to$"}
    | {"σ": r"$\sigma$", "μ": r"$\mu$", "θ": r"$\theta$", "ε": r"$\varepsilon$", "δ": r"$\delta$"}
)


def has_latex(item: Item) -> bool:
    """Every table has, and every figure that names the columns of one."""
    return len(item.data.columns) > 0 and (item.chart is None or bool(item.columns))


def latex_table(item: Item, vocabulary: Vocabulary) -> str:
    """A `tabular` alone, so that a paper gives it its own caption and place. Ours stands above it, as a comment."""
    data = item.data.head(MOST_ROWS)
    shown = [name for name in item.columns or data if not len(data) or (data[name].dropna() != "").any()]
    errors = {name: se for name in shown if (se := vocabulary.companions(name, data).se) and holds_numbers(data[se])}
    shown = [name for name in shown if name not in errors.values()]
    columns = [_cells(item, name, data, errors.get(name), vocabulary) for name in shown]
    headers = [escaped(vocabulary.header(name)) + (r" $\pm$ se" if name in errors else "") for name in shown]
    cut = f" These are the first {MOST_ROWS:,} of {len(item.data):,} rows." if len(item.data) > MOST_ROWS else ""
    lines = [
        f"% {_one_line(f'{item.title}. {item.caption}{cut}')}",
        r"\begin{tabular}{" + "".join("r" if holds_numbers(data[name]) else "l" for name in shown) + "}",
        r"\toprule",
        _row(headers),
        r"\midrule",
        *map(_row, zip(*columns, strict=True)),
        *([rf"\multicolumn{{{len(shown)}}}{{l}}{{{cut.strip()}}} \\"] if cut else []),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_ESCAPES))


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _row(cells: "list[str] | tuple[str, ...]") -> str:
    return " & ".join(cells) + r" \\"


def _cells(item: Item, name: str, data: pd.DataFrame, se: str | None, vocabulary: Vocabulary) -> list[str]:
    texts = column_texts(item.name, name, data[name], vocabulary, digits_for([item]))
    if not holds_numbers(data[name]):
        return list(map(escaped, texts))
    whole = _whole_of(item, name, vocabulary)
    if whole and item.chart:
        # A figure's numbers are compared with one another, so a share keeps its digits.
        texts = [text and f"{number(100 * value / whole)}%" for text, value in zip(texts, data[name], strict=True)]
    if se:
        scale, unit = (100 / whole, "%") if whole else (1, "")
        pairs = zip(texts, data[name].astype(float), data[se].astype(float), strict=True)
        texts = [
            with_error(scale * value, scale * error) + unit if math.isfinite(value + error) else text
            for text, value, error in pairs
        ]
    return list(map(_formula, texts))


def _whole_of(item: Item, name: str, vocabulary: Vocabulary) -> float | None:
    """The value that stands for 100%. An estimate's interval and its theory have its unit."""
    if name in item.in_percent:
        return 100
    estimate = next((each for each in item.data if name in vocabulary.companions(each, [name])), name)
    return vocabulary.whole_of(item.name, estimate)


def _formula(text: str) -> str:
    powers = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text)
    signs = {"−": "-", ",": "{,}", "%": r"\%", "∞": r"\infty", "±": r"\pm"}
    return f"${powers.translate(str.maketrans(signs))}$" if text else ""
