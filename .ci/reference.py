"""Write docs/reference.md from the docstrings of `sim.__all__`. With --check, fail if it is out of date."""

import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sim

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
LEAD = """# Python reference

These are the names in `sim.__all__`, besides `sim.__version__`. `python .ci/reference.py` writes this page from their
docstrings, which `help()` also shows."""
MADE_FOR_YOU = ("InputError", "LimitError", "Members", "Outcome", "Run")
INTERNAL = {"sim.Claim": ("share", "draw", "examples", "witnesses", "expected"), "Game": ("check_limits", "checked")}


def signature(name: str, target: Any) -> str:
    """Without annotations, which the docstrings give in words."""
    found = inspect.signature(target)
    shown = [each for each in found.parameters.values() if each.name not in ("self", *INTERNAL.get(name, ()))]
    plain = [each.replace(annotation=each.empty) for each in shown]
    return f"{name}{found.replace(parameters=plain, return_annotation=found.empty)}"


def prose(target: Any) -> str:
    """A NumPy-style docstring, whose sections become lists."""
    lead, *sections = re.split(r"^(\w+)\n-+\n", inspect.cleandoc(target.__doc__), flags=re.M)
    parts = [lead.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Notes", "Examples"):
            parts.append(body.strip() if title == "Notes" else f"```python\n{body.strip()}\n```")
            continue
        entries = []
        for head, text in re.findall(r"^(\S.*)((?:\n +.*)*)", body, flags=re.M):
            name, _, kind = head.partition(" : ")
            entries.append(f"- `{name}`{f' ({kind})' * bool(kind)}{': ' * bool(text)}{' '.join(text.split())}")
        parts += [f"**{title}**", "\n".join(entries)]
    return "\n\n".join(parts)


def methods(kind: type) -> Iterator[str]:
    for name in dir(kind):
        member = getattr(kind, name)
        if not name.startswith("_") and name not in INTERNAL["Game"] and inspect.isfunction(member):
            yield f"### {kind.__name__}.{name}\n\n`{signature(name, member)}`\n\n{prose(member)}"


def sections() -> Iterator[str]:
    for name in sorted(set(sim.__all__) - {"__version__"}, key=lambda name: (name.lower(), name)):
        target = getattr(sim, name)
        yield f"## {name}"
        if inspect.isfunction(target) or (inspect.isclass(target) and name not in MADE_FOR_YOU):
            yield f"```python\n{signature(f'sim.{name}', target)}\n```"
        yield prose(target)
        if name in ("Game", "Run"):
            yield from methods(target)


if __name__ == "__main__":
    text = "\n\n".join([LEAD, *sections()]) + "\n"
    if "--check" not in sys.argv:
        PAGE.write_text(text, encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != text:
        sys.exit("docs/reference.md is out of date: run python .ci/reference.py")
