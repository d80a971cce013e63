"""The fonts of figures."""

import hashlib
import logging
import string
import tempfile
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager

# It logs every glyph of a PDF, which would flood a Hydra application's log.
logging.getLogger("fontTools.subset").setLevel(logging.WARNING)

_FAMILY = "DejaVu Sans"
# It has no Chinese, Japanese or Korean, so whichever of these is installed stands behind it.
_WIDER_FAMILIES = {"Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "WenQuanYi Zen Hei"}
_EXCERPT_FAMILY = "sharesim excerpt"
_COMMON_CHARACTERS = string.printable + "±×·−–…≤≥≈∞√→⁻⁰¹²³⁴⁵⁶⁷⁸⁹αβγδεηθλμρστΔΣ"
_FAMILY_NAME_IDS = (1, 16)


def families() -> list[str]:
    """A character comes from the first that has it."""
    return [_FAMILY, *sorted(_WIDER_FAMILIES.intersection(font_manager.get_font_names()))]


@cache
def excerpt_family() -> str:
    """The common characters of the first family, as a font of their own.

    For each PDF, Matplotlib reads the whole of each font that it uses, which takes longer than drawing a figure.
    The excerpt is made once, and kept in Matplotlib's cache.
    """
    digest = hashlib.sha256((matplotlib.__version__ + _COMMON_CHARACTERS).encode()).hexdigest()
    file = Path(matplotlib.get_cachedir(), f"sharesim-{digest[:12]}.ttf")
    if not file.exists():
        _write_excerpt(file)
    font_manager.fontManager.addfont(file)
    return _EXCERPT_FAMILY


def _write_excerpt(file: Path) -> None:
    from fontTools import subset  # type: ignore[import-untyped]

    # Matplotlib before 3.11 spaces letters by the legacy table.
    options = subset.Options(legacy_kern=True, glyph_names=True, notdef_outline=True, name_IDs=["*"])
    options.drop_tables += ["FFTM", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=_COMMON_CHARACTERS)
    with subset.load_font(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), options) as font:
        subsetter.subset(font)
        for name in font["name"].names:
            if name.nameID in _FAMILY_NAME_IDS:
                name.string = _EXCERPT_FAMILY
        # Another run may be making it too.
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, file.name)
            font.save(draft)
            draft.replace(file)
