"""A figure as a page holds it."""

import base64
from typing import NamedTuple

_CSS_PIXELS_AN_INCH = 96


class Picture(NamedTuple):
    png: bytes
    dpi: int

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"

    @property
    def width(self) -> int:
        """In a page's pixels, at which its type has the size that it was drawn in. A PNG's header gives its own."""
        return int.from_bytes(self.png[16:20]) * _CSS_PIXELS_AN_INCH // self.dpi


class Pictures(NamedTuple):
    """Neither has a title, as the page gives that. `narrow` is laid out afresh for a phone, unless `wide` fits one."""

    wide: Picture
    narrow: Picture | None = None
