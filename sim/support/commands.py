"""A command's words as one line, for this system's shell."""

import re
import shlex
import sys
from collections.abc import Iterable


def command_line(words: Iterable[str], platform: str = sys.platform) -> str:
    if platform != "win32":
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w./\\:=+-]+", word) else in_quotes(word, '"') for word in words)


def in_quotes(text: str, quote: str) -> str:
    """As both Windows and Hydra read it: backslashes are plain, but for those that come before a quote."""
    escaped = re.sub(rf"(\\*){quote}", rf"\1\1\\{quote}", text)
    return quote + re.sub(r"(\\+)\Z", r"\1\1", escaped) + quote
