"""Any column of a sweep against any other, as curves or as a heat map.

Every swept key that the chosen columns leave open goes to the colours or to the panels, so that rows of different
settings never make one curve. Whatever is averaged or left out, the caption says.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sim.report.estimates import averaged, power_laws
from sim.report.findings import MOST_PANELS, Chart, Item, Layer, Mark
from sim.report.style import Plot
from sim.report.sweep import Sweep, value_texts
from sim.report.words import counted, number, with_error
from sim.support.checks import InputError
from sim.support.lists import names

_MOST_SERIES = 12
_MOST_IN_A_CURVE = 500
# Past so many values of x, an exact curve is a line alone.
_MOST_MARKED = 25
# Values that span less than this factor do not need a logarithmic axis.
_WIDE_SPAN = 8
_HUGE_LOSS = 100
_ROUNDING = 1e-9
# The columns that are added for drawing. With a space in their names, none can be a user's trait or measure.
_SERIES = "series name"
_PLACE = "x name"
_ROW = "y name"
_JOINED = "joining line"
_FLAT = "flat line"
_LEVEL = "marked level"
_FITTED = "fitted line"
_SLOPE = "fitted slope"


class NothingToDrawError(InputError):
    """No row has values in the chosen columns."""


def sweep_figure(sweep: Sweep, plot: Plot, name: str = "custom", title: str = "", apart: Sequence[str] = ()) -> Item:
    """The keys in `apart` go neither to colours nor to panels, as the caller will give the chart a `focus` for them."""
    check_plot(sweep, plot)
    if plot.value:
        return _HeatMap(sweep, plot, plot.value, apart).item(name, title)
    return _Curves(sweep, plot, plot.y or sweep.y, apart).item(name, title)


def figure_if_any(sweep: Sweep, plot: Plot, name: str, title: str, apart: Sequence[str] = ()) -> list[Item]:
    """A study's own figure, which is left out if it would be empty."""
    try:
        return [sweep_figure(sweep, plot, name, title, apart)]
    except NothingToDrawError:
        return []


def check_plot(sweep: Sweep, plot: Plot) -> None:
    for role, column in plot.columns():
        sweep.column(f"figure.{role}", column)
    for role, column in plot.columns():
        if role != "average" and column in plot.average:
            raise InputError(f"{column} cannot be both figure.{role} and figure.average. Leave out one of them")
    if plot.value and (plot.hue or plot.slope):
        raise InputError("figure.value makes a heat map, which has no hue and no slope. For panels, write figure.col")


class _Drawing:
    """The rows of a figure on their way to it, with what its caption must say of them."""

    def __init__(self, sweep: Sweep, plot: Plot, value: str, apart: Sequence[str]) -> None:
        self.plot = plot
        self.apart = [key for key in apart if key in sweep.table]
        self.said: list[str] = []
        self.left_out: list[str] = []
        named = [column for _, column in plot.columns()]
        self.sweep = sweep.having(value, named)
        if self.rows.empty:
            raise NothingToDrawError(f"{value} applies to none of these rows{sweep.measure(value).instead}")
        self.is_measured = self.sweep.is_measured(value)
        if plot.average:
            means = averaged(sweep, plot.average, value, named)
            self.sweep = means.sweep
            self.said.append(means.said)
            self.left_out += filter(None, [means.left_out])
            for role, column in plot.columns():
                if role != "average" and column not in self.rows:
                    raise InputError(
                        f"{column} changes with {names(plot.average)}, so a mean over that has no {column}. "
                        f"For figure.{role}, write one of {', '.join(self.sweep.swept or self.sweep.keys)}"
                    )
            if self.rows[value].isna().all():
                raise NothingToDrawError(f"there is nothing to draw. {means.left_out} Leave out average")
        self.open_keys = [key for key in self.sweep.swept if key not in apart]

    @property
    def rows(self) -> pd.DataFrame:
        return self.sweep.table

    def add(self, column: str, values: object) -> None:
        self.sweep = self.sweep.with_table(self.rows.assign(**{column: values}))

    def keep(self, kept: pd.Series, sentence: str) -> None:
        if not kept.all():
            self.left_out.append(sentence)
            self.sweep = self.sweep.with_table(self.rows[kept])

    def keep_first(self, column: str, most: int, noun: str) -> None:
        labels = self.rows[column].unique()
        self.keep(self.rows[column].isin(labels[:most]), f"The first {most} of {len(labels):,} {noun} are shown.")

    def empty_where_infinite(self, column: str) -> None:
        """A row with no finite value stays, as it may have a theory, or make a gap in a curve."""
        values = self.rows[column]
        is_finite = np.isfinite(values) if self.sweep.is_numeric(column) else values.fillna("") != ""
        if not is_finite.any():
            raise NothingToDrawError(f"no row has a finite {column}, so there is nothing to draw")
        if not is_finite.all():
            count = f"{(~is_finite).sum():,} of {counted(len(values), 'row')}"
            self.left_out.append(f"Where {column} is empty or infinite, in {count}, there is a gap.")
            self.add(column, values.where(is_finite))

    def lone_series(self) -> list[str]:
        """The key that names the curves, if it has one value. The figure should still say which."""
        return [key for key in self.sweep.series[:1] if key in self.rows and not self.sweep.varies(key)]

    def labels(self, keys: Sequence[str]) -> pd.Series:
        """A player is named with its size, if it has one size."""
        if "player" in keys and "n" not in keys and "n" in self.rows and not self.sweep.varies("n", keys):
            keys = [*keys, "n"]
        return self.sweep.labels(keys)

    def finished(self, name: str, title: str, chart: Chart, shown: Sequence[str]) -> Item:
        """`shown` are the columns that a reader would want in a table."""
        sweep = self.sweep
        stated = [key for key in sweep.stated if key in self.rows]
        fixed = {key: value_texts(self.rows[key].head(1))[0] for key in stated if not sweep.varies(key)}
        parts = [f"{key} = {text}" for key, text in fixed.items() if text not in ("", "explicit")]
        setting = [f"Here {names(parts)}."] if parts else []
        columns = list(dict.fromkeys([*sweep.swept, *shown]))
        drawn = [column for layer in chart.layers for column in layer.columns]
        kept = dict.fromkeys(filter(None, ["setup", *stated, *self.apart, *columns, *drawn]))
        caption = " ".join([*self.said, *self.left_out, *setting])
        left_out = " ".join(self.left_out)
        title = title[0].upper() + title[1:] if title[0].isascii() else title
        in_percent = [column for column in columns if sweep.measure(column).in_percent]
        data = self.rows[list(kept)]
        return Item(name, title, caption, data, chart, columns=columns, left_out=left_out, in_percent=in_percent)


class _Curves(_Drawing):
    def __init__(self, sweep: Sweep, plot: Plot, y: str, apart: Sequence[str]) -> None:
        # With names up the side, the same figure lies on its side.
        self.is_sideways = not sweep.is_numeric(y)
        if self.is_sideways:
            if not plot.x or not sweep.is_numeric(plot.x):
                raise InputError(
                    f"{y} holds names, so figure.x must be a column of numbers, such as {sweep.y}. For a grid of "
                    "names, give figure.value too"
                )
            numbers = plot.x
            plot, y = replace(plot, x=y, y=numbers), numbers
        super().__init__(sweep, plot, y, apart)
        self.x = plot.x or self.sweep.x
        self.y = y
        self.own = sweep.vocabulary.companions(y, self.rows)
        self.measure = self.sweep.measure(y)
        self.along = self.sweep.stood_for(self.x, self.open_keys)
        # Against a measured column the rows are a cloud of points, in which nothing is joined.
        self.is_cloud = self.x not in self.sweep.keys
        self.panel_keys = self._arrange()
        self.empty_where_infinite(y)
        self.at = self._place()
        self.has_names = self.at != self.x
        self._thin()

    def _arrange(self) -> list[str]:
        """Give each row its series and its panel. Returns the keys of the panels."""
        sweep = self.sweep
        hue, col = ([column] if column else [] for column in (self.plot.hue, self.plot.col))
        rest = sweep.besides([*hue, *col], self.open_keys, self.along)
        hue = hue or [key for key in rest if key in sweep.series or key.partition(".")[0] in self._series_names()]
        if self.is_cloud:
            if others := [key for key in rest if key not in hue]:
                self.said.append(f"Each point is one row. Points of one colour differ in {names(others)}.")
            rest = []
        few = [key for key in rest if key not in sweep.unlike and self.rows[key].nunique() <= _MOST_SERIES]
        lone = [key for key in self.lone_series() if key != self.x]
        hue = hue or few[:1] or lone
        panel_keys = list(dict.fromkeys([*col, *(key for key in (*lone, *rest) if key not in hue)]))
        self.add("setup", self.labels(panel_keys))
        self.add(_SERIES, self.labels(hue))
        self.keep_first("setup", MOST_PANELS, "panels")
        self.keep_first(_SERIES, _MOST_SERIES, "curves")
        return panel_keys

    def _series_names(self) -> set[str]:
        """A setting such as ditto.lam belongs with its method."""
        return {str(name) for key in self.sweep.series[:1] if key in self.rows for name in self.rows[key].unique()}

    def _place(self) -> str:
        """The column that gives each row its place along the axis."""
        values = self.rows[self.x]
        if self.sweep.is_numeric(self.x) and values[np.isfinite(values)].nunique() > (0 if self.is_cloud else 1):
            count = counted(int(np.isinf(values).sum()), "row")
            self.keep(~np.isinf(values), f"The axis has no place for {self.x} = ∞, which leaves out {count}.")
            if self.is_cloud:
                self.keep(self.rows[self.x].notna(), f"Rows with no {self.x} are left out.")
            return self.x
        self.add(_PLACE, _as_names(values))
        self.keep_first(_PLACE, 3 * _MOST_SERIES, f"values of {self.x}")
        return _PLACE

    def _thin(self) -> None:
        curves = self.rows.groupby(self._curves())[self.at]
        longest = curves.size().max()
        if longest > _MOST_IN_A_CURVE and not self.has_names:
            every = math.ceil(longest / _MOST_IN_A_CURVE)
            place = curves.rank(method="first", na_option="top") - 1
            self.keep(place % every == 0, f"One point in {every:,} is drawn, and results.csv has them all.")

    def _curves(self) -> np.ndarray:
        return self.sweep.groups(["setup", _SERIES, *self.apart])

    def item(self, name: str, title: str) -> Item:
        if self.rows[self.y].isna().all():
            raise NothingToDrawError(f"no row has both {self.x} and {self.y}, so there is nothing to draw")
        fits = self._slope_layers() if self.plot.slope else []
        layers = [*fits, *self._measured_layers(), *self._flat_layers(), *self._level_layers()]
        has_lines = any(layer.piece and layer.mark is Mark.LINE for layer in layers)
        if has_lines and self.sweep.varies(self.sweep.piece, ["setup", _SERIES, *self.apart]):
            self.said.append("A line is broken where it would cross a pole, at which the error is infinite.")
        if self.measure.remark:
            self.said.append(self.measure.remark)
        is_squeezed = bool(self.measure.level and self.rows[self.y].min() < -_HUGE_LOSS and not self.is_sideways)
        if is_squeezed:
            self.said.append("Beyond ±10 the scale is logarithmic, so that large values do not flatten the rest.")
        x_label, y_label, log = self.sweep.measure(self.x).label, self.measure.label, self._log()
        title = title or f"{y_label} against {self.x}"
        if self.is_sideways:
            layers = [_on_its_side(layer) for layer in layers]
            x_label, y_label, log = y_label, x_label, log.replace("y", "x")
        is_shared = not set(self.panel_keys) & set(self.sweep.unlike)
        chart = Chart(x_label, y_label, layers, log, "setup", is_shared, squeezed=is_squeezed)
        return self.finished(name, title, chart, [self.x, self.y, *filter(None, self.own)])

    def _intervals(self) -> Layer:
        """The points, with their intervals if they have any."""
        points = Layer(Mark.POINTS, self.at, self.y, _SERIES)
        if self.own.low and self.own.high:
            label = "95% interval" if self.plot.average else "confidence interval"
            return replace(points, between=(self.own.low, self.own.high), label=label)
        if self.own.se and self.rows[self.own.se].notna().any():
            return replace(points, error=self.own.se, label="± 2 standard errors")
        return replace(points, dashed=True)

    def _measured_layers(self) -> list[Layer]:
        points = self._intervals()
        placed = self.rows[self.at].notna()
        spots = [self._curves(), self.rows[self.at]]
        has_ties = not self.is_cloud and self.rows.groupby(spots).size().max() > 1
        if has_ties:
            differ = f"differ in {self.along}" if self.along else "are different rows"
            self.said.append(f"Points at one {self.x} {differ}, and are not joined.")
        layers = [] if self.is_cloud else list(self._theorem_layers())
        has_theory = pd.Series(False, self.rows.index)
        if self.own.theory and not self.is_cloud:
            has_theory = self.rows[self.own.theory].notna() & placed
        is_joined = not (has_ties or self.has_names or self.is_cloud or self.plot.slope)
        is_measured = bool(self.is_measured.any())
        lacks_theory = (~has_theory & placed).groupby(self._curves()).transform("any")
        if is_measured:
            marks = [_marks_sentence(bool(self.own.theory and not layers), has_theory[placed], is_joined)]
            if not self.is_measured.all():
                marks.append("That is only where {} = {}; the others are exact.".format(*self.sweep.measured_if))
            if points.dashed:
                marks.append("Their noise is not drawn.")
            self.said[:0] = marks
        is_smooth = is_joined and not layers and self.rows[self.y].notna().all()
        if is_joined and lacks_theory.any():
            self.add(_JOINED, self.rows[self.y].where(lacks_theory))
            layers.append(replace(self._line(), y=_JOINED, dashed=is_measured or bool(layers)))
        has_intervals = not points.dashed
        if is_measured or has_intervals or not is_smooth or self.rows[self.at].nunique() <= _MOST_MARKED:
            layers.append(points)
        return layers

    def _line(self) -> Layer:
        return Layer(Mark.LINE, self.at, "", _SERIES, gaps=True, piece=self.sweep.piece)

    def _theorem_layers(self) -> Iterator[Layer]:
        """Each is a line; or a dash at each point, where the axis holds names or has two values at one place."""
        line = self._line()
        forms = [
            (self.own.theory, replace(line, label=self.measure.theory_label)),
            (self.own.upper, replace(line, label="upper bound", side=1)),
            (self.own.lower, replace(line, label="lower bound", side=-1)),
            (self.own.rate, replace(line, label="rate × least constant", dotted=True)),
        ]
        has_bound = False
        for column, layer in forms:
            if column is None:
                continue
            self.add(column, self.rows[column].replace([np.inf, -np.inf], np.nan))
            values = self.rows[column].groupby([self._curves(), self.rows[self.at]])
            if values.count().any():
                is_one_curve = not ((values.max() - values.min()) > _ROUNDING * values.max().abs()).any()
                is_line = is_one_curve and not self.has_names and self.rows[self.at].nunique() > 1
                has_bound |= bool(layer.side and is_line)
                yield replace(layer, y=column, mark=Mark.LINE if is_line else Mark.DASHES)
        if has_bound:
            self.said.append("A bound is hatched on the side that it rules out.")

    def _flat_layers(self) -> list[Layer]:
        """A row that has no x, as a method that lacks the setting, holds all along the axis."""
        is_flat = self.rows[self.at].isna() & self.rows[self.y].notna()
        if not is_flat.any():
            return []
        self.add(_FLAT, self.rows[self.y].where(is_flat))
        points = self._intervals()
        whose = names([name for name in self.rows.loc[is_flat, _SERIES].unique() if name])
        band = "" if points.dashed else ", in a band for its interval"
        self.said.append(f"A flat line is a row with no {self.x}{f' ({whose})' if whose else ''}{band}.")
        return [replace(points, mark=Mark.LEVEL, y=_FLAT, label="", dashed=True)]

    def _level_layers(self) -> list[Layer]:
        if self.measure.level is None:
            return []
        self.add(_LEVEL, self.measure.level.value)
        return [Layer(Mark.LEVEL, self.at, _LEVEL, label=self.measure.level.label, dotted=True)]

    def _slope_layers(self) -> list[Layer]:
        if self.has_names or (self.rows[[self.x, self.y]] <= 0).any(axis=None):
            raise InputError(f"figure.slope needs two values of {self.x} or more, and {self.x} and {self.y} above 0")
        curves = self._curves()
        laws = pd.DataFrame(power_laws(self.sweep, self.x, self.y, curves))
        texts = [with_error(law.slope, law.slope_se) if np.isfinite(law.slope) else "" for law in laws.itertuples()]
        own = laws.assign(text=texts).iloc[curves].set_axis(self.rows.index)
        fitted = own["constant"] * self.rows[self.x] ** own["slope"]
        self.add(_FITTED, fitted)
        self.add(_SLOPE, ("slope " + own["text"]).where(own["text"] != "", ""))
        sentence = "Dashes are least-squares lines through the logarithms"
        if laws["slope_se"].notna().any():
            sentence += ", and each slope has ± one standard error"
        if laws["shared_draws"].any():
            sentence += ", which is an upper bound as the points share draws"
        self.said.append(sentence + ".")
        return [
            Layer(Mark.LINE, self.x, _FITTED, _SERIES, label="fit", dashed=True),
            Layer(Mark.NOTES, self.x, _FITTED, _SERIES, note=_SLOPE),
        ]

    def _log(self) -> str:
        if self.plot.slope:
            return "xy"
        places = self.rows[self.at].dropna()
        is_x_log = not self.has_names and (_spans(places) if self.is_cloud else _is_geometric(places))
        values = pd.concat([self.rows[column] for column in (self.y, *self.own.theorems)]).dropna()
        is_y_log = self.measure.level is None and _spans(values)
        return "x" * is_x_log + "y" * is_y_log


def _marks_sentence(could_have_theory: bool, has_theory: pd.Series, is_joined: bool) -> str:
    if has_theory.any():
        dashes = " Dashes join points that have none." if is_joined and not has_theory.all() else ""
        return f"Points are measured, and solid lines are the theory.{dashes}"
    if could_have_theory and is_joined:
        return "Points are measured. No closed form covers them, so dashes only join them."
    return "Points are measured."


def _as_names(values: pd.Series) -> list[str]:
    return [text or "none" for text in value_texts(values)]


def _on_its_side(layer: Layer) -> Layer:
    return replace(layer, mark=Mark.UPRIGHT if layer.mark is Mark.LEVEL else layer.mark, x=layer.y, y=layer.x)


def _spans(values: pd.Series) -> bool:
    return bool(values.min() > 0 and values.max() >= _WIDE_SPAN * values.min())


def _is_geometric(values: pd.Series) -> bool:
    """Whether they are spaced more evenly on a logarithmic axis, which can have a place for 0 at its left."""
    positive = np.unique(values[values > 0])
    if values.min() < 0 or len(positive) < 2 or not _spans(pd.Series(positive)):
        return False
    steps, log_steps = np.diff(positive), np.diff(np.log(positive))
    return bool(log_steps.max() / log_steps.sum() <= steps.max() / steps.sum())


class _HeatMap(_Drawing):
    def __init__(self, sweep: Sweep, plot: Plot, value: str, apart: Sequence[str]) -> None:
        super().__init__(sweep, plot, value, apart)
        self.value = value
        spare = [key for key in (*self.sweep.axes, *self.sweep.swept) if key not in (plot.x, plot.y, plot.col)]
        spare = list(dict.fromkeys(spare))
        if len(spare) < (plot.x is None) + (plot.y is None):
            raise InputError("figure.value makes a heat map, which needs two keys. Name them as figure.x and figure.y")
        self.x = plot.x or spare.pop(0)
        self.y = plot.y or spare.pop(0)
        if len({self.x, self.y, value}) < 3:
            raise InputError("a heat map needs three different columns as figure.x, figure.y and figure.value")
        col = [plot.col] if plot.col else []
        rest = self.sweep.besides([self.x, self.y, *col], self.open_keys)
        self.add("setup", self.labels(list(dict.fromkeys([*self.lone_series(), *col, *rest]))))
        for key in (self.x, self.y) if self.sweep.is_numeric(value) else ():
            is_placed = self.rows[key].notna()
            self.keep(is_placed, f"{counted(int((~is_placed).sum()), 'row')} with no {key} cannot be shown.")
        self.keep_first("setup", MOST_PANELS, "panels")
        self.empty_where_infinite(value)
        if self.rows.duplicated(["setup", self.x, self.y]).any():
            raise InputError(f"several rows have one {self.x} and one {self.y}. Name what they differ in as figure.col")

    def item(self, name: str, title: str) -> Item:
        sweep, measure = self.sweep, self.sweep.measure(self.value)
        own = sweep.vocabulary.companions(self.value, self.rows)
        if sweep.is_numeric(self.value):
            layer = Layer(Mark.CELLS, self.x, self.y, self.value, label=measure.label)
        else:
            numbers = [key for key in (self.x, self.y) if sweep.is_numeric(key)]
            self.sweep = sweep.with_table(self.rows.dropna(subset=self.value).sort_values(numbers, kind="stable"))
            self.add(_PLACE, _as_names(self.rows[self.x]))
            self.add(_ROW, _as_names(self.rows[self.y]))
            layer = Layer(Mark.TILES, _PLACE, _ROW, self.value)
        if own.se and self.rows[own.se].notna().any():
            self.said.append(f"The largest standard error is {number(self.rows[own.se].max(), 2)}.")
        if measure.remark:
            self.said.append(measure.remark)
        chart = Chart(sweep.measure(self.x).label, sweep.measure(self.y).label, [layer], panel="setup", shared=False)
        title = title or f"{measure.label} over {self.x} and {self.y}"
        return self.finished(name, title, chart, [self.x, self.y, self.value, *filter(None, own)])
