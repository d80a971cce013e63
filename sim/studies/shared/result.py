"""A finished run, in memory or in its folder."""

import dataclasses
import json
import os
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.report.estimates import slopes
from sim.report.findings import ExitStatus, Findings, Item
from sim.report.latex import has_latex, latex_table
from sim.report.stored import read_report, write_figure_data, write_layout
from sim.report.style import make_plot
from sim.report.sweep_figure import sweep_figure
from sim.report.tables import csv_text, read_csv, text_columns, write_csv, write_xlsx
from sim.runtime.store import FILE, Contents
from sim.studies.shared import folder as folders
from sim.studies.shared.catalogue import STUDIES, VOCABULARY, study_class
from sim.studies.shared.earlier import current_record, store_to_fill, store_to_read
from sim.studies.shared.occupancy import Occupancy
from sim.studies.shared.sources import Sources
from sim.studies.shared.sweeps import sweep_of_run
from sim.support.checks import InputError, choice
from sim.support.commands import command_line
from sim.support.files import strict, write_json, write_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Run:
    """What a study found. `sim.run` and `sim.open_run` return one, and a notebook shows it as its report.

    Attributes
    ----------
    table : DataFrame
        What `results.csv` holds.
    summary : dict
        What `summary.json` holds.
    text : str
        The answer in words.
    figures, tables : list of str
        The names that `plot` and `data` take.
    warnings, errors : list of str
    status : int
        The command's exit status: 0 done, 3 something disagrees with the theory, 4 a part failed.
    study : str
    folder : Path or None
    """

    def __init__(
        self,
        study: str,
        findings: Findings,
        recipe: str = "",
        store: Contents | None = None,
        folder: Path | None = None,
        sources: Sources | None = None,
    ) -> None:
        self.study = study
        self.findings = findings
        self.folder = folder
        self.status = findings.status.value
        self.warnings = findings.warnings
        self.errors = findings.errors
        self.alerts = [*findings.errors, *findings.alerts, *findings.confidential]
        self.text = "\n".join([*findings.text, *findings.errors])
        self.summary: dict[str, Any] = strict(_summary(study, findings))
        self._recipe = recipe
        self._store = store
        self._sources = sources or (Sources.stored_in(folder) if folder else Sources())

    @property
    def figures(self) -> list[str]:
        return [item.name for item in self.findings.items if item.chart is not None]

    @property
    def tables(self) -> list[str]:
        return [item.name for item in self.findings.items if item.chart is None]

    @cached_property
    def table(self) -> pd.DataFrame:
        """It takes the way through text, so that it is the very table that `sim.load` gives."""
        table = self.findings.table
        return read_csv(csv_text(table).encode(), text_columns(table)) if len(table.columns) else table

    def data(self, name: str) -> pd.DataFrame:
        """The data of one of `figures` or `tables`."""
        return self._item(name, [*self.figures, *self.tables]).data.copy()

    def plot(
        self,
        name: str | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
        *,
        x: str | None = None,
        y: str | None = None,
        hue: str | None = None,
        col: str | None = None,
        value: str | None = None,
        average: str | Sequence[str] | None = None,
        slope: bool = False,
        **rows: object,
    ) -> "Figure":
        """Draw one of the run's figures, by default the first; or any column of its table against any other.

        Parameters
        ----------
        name : str, optional
            One of `figures`.
        ax : Axes, or one for each panel, optional
            Your own axes, which keep your fonts, colour cycle and line width. Without them a new figure is made, in
            the run's style.
        x, y, hue, col : str, optional
            In place of a name, the columns for the axes, the colours and the panels. A swept key that you leave out
            goes to the colours or the panels too. A warning says if any row cannot be drawn.
        value : str, optional
            The column that colours a heat map over `x` and `y`.
        average : str or list of str, optional
            A key to average over, such as "profile.seed". The intervals then include the variation over it.
        slope : bool
            Draw on logarithmic axes, with each curve's fitted line and its slope.
        **rows
            Keep the rows of the table, or of `data(name)`, that have this value, or one of these, in this column:
            `task="mean"`, `player=2`, `method=["local", "fine"]`.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from sim.report.plotting import plot

        keys = {"x": x, "y": y, "hue": hue, "col": col, "value": value, "average": average, "slope": slope}
        if (custom := make_plot(keys)).is_given:
            if name is not None:
                raise InputError(f"give a figure's name or its columns, not both. For new columns, leave out {name!r}")
            item = sweep_figure(sweep_of_run(self.study, self.table).where(rows), custom)
            if item.left_out:
                warnings.warn(item.left_out, stacklevel=2)
            return plot(item, self.findings.style, self.findings.vocabulary, ax, {})
        if not self.figures:
            raise InputError("this run has no figure")
        item = self._item(self.figures[0] if name is None else name, self.figures)
        return plot(item, self.findings.style, self.findings.vocabulary, ax, rows)

    def slope(
        self, x: str, y: str | None = None, *, average: str | Sequence[str] | None = None, **rows: object
    ) -> pd.DataFrame:
        """The exponent of each curve: the least-squares slope of log y against log x.

        Parameters
        ----------
        x : str
            A swept column of numbers, such as "profile.size" or "n".
        y : str, optional
            By default `measured`.
        average : str or list of str, optional
            A key to average over before the fit, as in `plot`.
        **rows
            Keep the rows that have this value, or one of these, in this column.

        Returns
        -------
        DataFrame
            A row for each curve, with the keys that tell it from the others. `slope_se` is the simulation's noise in
            `slope`; it does not say whether the curve is straight. It is exact where each point has draws of its own.
            Where some may share theirs, `shared_draws` is true and it is an upper bound. `slope_theory` is the same fit
            to the theory, and y is about `constant`·x^`slope`. `points` counts the rows that were fitted, and
            `left_out` those whose x or y is empty, infinite or not above 0.
        """
        over = make_plot({"average": average}).average
        return slopes(sweep_of_run(self.study, self.table).where(rows), x, y, over)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the folder that `out` would have given, which can be opened, redrawn and topped up."""
        if not self._recipe:
            raise InputError("a dry run has nothing to save")
        path = Path(folder).expanduser()
        store = self._store
        if store is None and self.folder is not None and (self.folder / FILE).exists():
            with store_to_read(self.folder) as source:
                store = source.contents()
        with folders.claimed(path, self.study):
            with store_to_fill(path) as target:
                occupancy = Occupancy.for_run(path, self.study, self.findings.command, self._recipe, self._sources)
                if store is not None:
                    target.absorb(store)
            findings = dataclasses.replace(self.findings, warnings=list(self.warnings), alerts=[])
            write_answer(self.study, findings, occupancy, with_page=True)
            for words in (*findings.alerts, *write_page(findings, occupancy)):
                warnings.warn(words, stacklevel=2)
        return path

    def __repr__(self) -> str:
        return (
            f"<Run of study={self.study}: {len(self.findings.table):,} rows, {len(self.figures)} figures>\n{self.text}"
        )

    def _repr_html_(self) -> str:
        from sim.report.page import notebook_view

        return notebook_view(self.findings)

    def _item(self, name: str, among: list[str]) -> Item:
        chosen = choice("the name", name, among)
        return next(item for item in self.findings.items if item.name == chosen)


def open_run(folder: str | os.PathLike[str]) -> Run:
    """A finished run, from its folder. `load` gives the table alone, and also that of an unfinished run."""
    path = Path(folder).expanduser()
    record = folders.existing_record(path)
    if not record.finished:
        raise InputError(f"the run in {path} is unfinished. Finish it with {command_line(['sharesim', f'out={path}'])}")
    findings = read_report(path)
    findings.vocabulary = VOCABULARY
    findings.table = _finished_table(path, record)
    try:
        summary = dict(json.loads((path / folders.SUMMARY).read_bytes()))
        findings.status = ExitStatus(summary["exit_status"])
        recipe = (path / folders.CONFIG).read_text(encoding="utf-8")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"the summary or the config in {path} cannot be read: {error}") from None
    findings.summary = summary
    if folders.WORKBOOK in current_record(path, record).files:
        findings.sheets = {"results": findings.table}
    return Run(record.study, findings, recipe, folder=path)


def load(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A run's table, finished or not.

    Parameters
    ----------
    folder : path
        The run's `out`. It may still be running.

    Returns
    -------
    DataFrame
        The table of `results.csv`. An unfinished `validate` run has every row, with the replicates stored so
        far; an unfinished `game` run has the games solved so far; any other unfinished run has no rows.
    """
    path = Path(folder).expanduser()
    record = folders.existing_record(path)
    if record.finished:
        return _finished_table(path, record)
    if record.study not in STUDIES or not (path / FILE).exists():
        return pd.DataFrame()
    with store_to_read(path, with_plan=True) as store:
        return study_class(record.study).table_so_far(store)


def _finished_table(folder: Path, record: folders.RunRecord) -> pd.DataFrame:
    try:
        return read_csv(folder / folders.RESULTS, record.text_columns or [])
    except (OSError, ValueError) as error:
        raise InputError(f"{folder / folders.RESULTS} cannot be read: {error}") from None


def _summary(study: str, findings: Findings) -> dict[str, object]:
    return {"study": study, "exit_status": findings.status.value, **findings.summary}


def write_answer(study: str, findings: Findings, occupancy: Occupancy, with_page: bool) -> None:
    """All but the pictures and the page, which can be made from it. What became of earlier files is added to it."""
    folder = occupancy.folder
    files = [folders.LAYOUT, folders.RESULTS, folders.SUMMARY, *([folders.WORKBOOK] if findings.sheets else [])]
    files += [f"{folders.FIGURES}/{item.name}.csv" for item in findings.items]
    occupancy.make_room([*files, *page_files(findings)] if with_page else files)
    findings.warn(*occupancy.warnings(), alert=True)
    with occupancy.writing(files):
        write_layout(findings, folder)
        write_figure_data(findings, folder)
        write_csv(findings.table, folder / folders.RESULTS)
        if findings.sheets:
            write_xlsx(findings.sheets, folder / folders.WORKBOOK)
        write_json(folder / folders.SUMMARY, _summary(study, findings))
    occupancy.finish(text_columns(findings.table))


def page_files(findings: Findings) -> list[str]:
    figures = [item.name for item in findings.items if item.chart is not None]
    pictures = [f"{folders.FIGURES}/{name}.{kind}" for name in figures for kind in findings.style.pictures]
    return [folders.PAGE, *pictures, *_latex_files(findings)]


def _latex_files(findings: Findings) -> dict[str, Item]:
    items = filter(has_latex, findings.items) if "tex" in findings.style.formats else []
    return {f"{folders.FIGURES}/{item.name}.tex": item for item in items}


def write_page(findings: Findings, occupancy: Occupancy, may_fork: bool = False) -> list[str]:
    """Draw the figures and write the page, where room has been made for them. Returns any warnings."""
    from sim.report.page import render

    folder = occupancy.folder
    with occupancy.writing(page_files(findings)):
        page, notes = render(findings, folder, folder / folders.RESULTS, may_fork)
        write_text(folder / folders.PAGE, page)
        for file, item in _latex_files(findings).items():
            write_text(folder / file, latex_table(item, findings.vocabulary))
    return notes
