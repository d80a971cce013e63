"""Lists in a sentence. One that is cut short is kept whole as well, so that a report can give it in full."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

# Each shortened list, with the whole lists that it stands for. There is seldom more than one.
FullLists = dict[str, list[str]]
_kept: ContextVar[FullLists | None] = ContextVar("kept", default=None)


def names(items: Sequence[object], most: int = 8) -> str:
    """A list such as "a, b and c", or "a, b and 5 more"."""
    texts = [str(item) for item in items]
    if len(texts) <= most + 1:
        return _joined(texts)
    short = _joined([*texts[:most], f"{len(texts) - most:,} more"])
    kept = _kept.get()
    if kept is not None and _joined(texts) not in kept.setdefault(short, []):
        kept[short].append(_joined(texts))
    return short


def _joined(texts: list[str]) -> str:
    if len(texts) < 2:
        return "".join(texts)
    # Names that hold a comma would run together.
    if any(", " in text for text in texts) and len(texts) > 2:
        return f"{'; '.join(texts[:-1])}; and {texts[-1]}"
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


@contextmanager
def keeping_full_lists() -> Iterator[None]:
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def full_lists() -> FullLists:
    """Those that were cut short so far, inside `keeping_full_lists`."""
    return dict(_kept.get() or {})
