"""How a run's figures look: the `figure.…` keys."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from sim.support.checks import InputError, as_list, choice, flag, listed, real, shown

PICTURES = ("png", "pdf", "svg")
FORMATS = (*PICTURES, "tex")
_ROLES = ("x", "y", "hue", "col", "value")


@dataclass(frozen=True)
class Plot:
    """The columns of a figure, as in seaborn. With a `value` it is a heat map. Any may be left to the sweep."""

    x: str | None = None
    y: str | None = None
    hue: str | None = None
    col: str | None = None
    value: str | None = None
    average: tuple[str, ...] = ()
    slope: bool = False

    @property
    def is_given(self) -> bool:
        return self != Plot()

    def columns(self) -> list[tuple[str, str]]:
        """Each that is named, after its role."""
        named = [(role, getattr(self, role)) for role in _ROLES if getattr(self, role)]
        return named + [("average", name) for name in self.average]


def make_plot(keys: Mapping[str, object]) -> Plot:
    given = {key: value for key, value in keys.items() if value is not None}
    x, y, hue, col, value = (_column(role, given[role]) if role in given else None for role in _ROLES)
    average = tuple(dict.fromkeys(_column("average", name) for name in as_list(given.get("average", []))))
    return Plot(x, y, hue, col, value, average, flag("figure.slope", given.get("slope", False)))


def _column(role: str, name: object) -> str:
    if not isinstance(name, str):
        raise InputError(f"figure.{role} must be the name of one column, such as r or measured, not {shown(name)}")
    return name


@dataclass(frozen=True)
class Style:
    """Without a `width`, in inches, a figure takes what its panels need. `title` is true, false or a text."""

    width: float | None = None
    font_size: float | None = None
    title: bool | str = True
    formats: tuple[str, ...] = ("png", "pdf")
    custom: Plot = field(default_factory=Plot)

    def as_keys(self) -> dict[str, object]:
        """What `make_style` takes."""
        keys = asdict(self)
        custom: dict[str, object] = keys.pop("custom")
        return keys | custom

    def changed(self, keys: Mapping[str, object]) -> "Style":
        """A key that names a column asks for a new custom figure, which takes nothing from the last."""
        afresh = asdict(Plot()) if keys.keys() & {*_ROLES, "average"} else {}
        return make_style({**self.as_keys(), **afresh, **keys})

    @property
    def pictures(self) -> list[str]:
        return [kind for kind in self.formats if kind in PICTURES]

    @property
    def points(self) -> float:
        """The size of the type."""
        return self.font_size or (8 if self.width and self.width < 5 else 9.5)

    @property
    def png_dpi(self) -> int:
        """A figure that was given a width is meant for print."""
        return 300 if self.width else 150


def make_style(keys: Mapping[str, object]) -> Style:
    given = {key: value for key, value in keys.items() if value is not None}
    title = given.get("title", True)
    formats = listed("figure.formats", given.get("formats", Style.formats))
    return Style(
        real("figure.width", given["width"], 2, 30) if "width" in given else None,
        real("figure.font_size", given["font_size"], 4, 30) if "font_size" in given else None,
        title if isinstance(title, str) else flag("figure.title", title),
        tuple(choice("figure.formats", name, FORMATS) for name in formats),
        make_plot(keys),
    )
