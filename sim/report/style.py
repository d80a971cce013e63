"""How a run's figures look: the `figure.…` keys."""

from collections.abc import Mapping
from dataclasses import dataclass

from sim.support.checks import choice, flag, listed, real

FORMATS = ("png", "pdf", "svg")


@dataclass(frozen=True)
class Style:
    """Without a `width`, in inches, a figure takes what its panels need. `title` is true, false or a text."""

    width: float | None = None
    font_size: float | None = None
    title: bool | str = True
    formats: tuple[str, ...] = ("png", "pdf")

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
    )
