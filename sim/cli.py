"""The `sharesim` command: options, signals and exit status."""

import argparse
import contextlib
import io
import signal
import sys
from importlib import resources
from pathlib import Path
from typing import NoReturn

from sim.version import __version__

_CANNOT_WRITE, _BAD_INPUT, _INTERRUPTED = 1, 2, 130


class _Parser(argparse.ArgumentParser):
    def format_help(self) -> str:
        import textwrap

        from sim.studies.recipes import recipe_names

        names = textwrap.fill(" ".join(recipe_names()), 100, initial_indent="  ", subsequent_indent="  ")
        return resources.files("sim").joinpath("help.txt").read_text(encoding="utf-8").replace("{recipes}", names)

    def error(self, message: str) -> NoReturn:
        self.exit(_BAD_INPUT, f"sharesim: {message}. Settings are key=value; see sharesim --help\n")


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    words = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="sharesim", allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("--config-dir", "-cd", type=Path)
    parser.add_argument("--version", action="version", version=f"sharesim {__version__}")
    options = parser.parse_intermixed_args(words)
    # A scheduler's SIGTERM is handled as Ctrl-C is: what has been computed is stored first.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(options, words)
    except KeyboardInterrupt:
        return _fail("interrupted before any work", _INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(options: argparse.Namespace, words: list[str]) -> int:
    from sim.model.checks import InputError
    from sim.studies.overrides import parse_overrides
    from sim.studies.running import Stopped, run

    try:
        request = parse_overrides(options.overrides + ["dry_run=true"] * options.dry_run, options.multirun)
        return run(request, options.config_dir, words)
    except InputError as error:
        return _fail(str(error), _BAD_INPUT)
    except Stopped as stop:
        interrupted = isinstance(stop.cause, KeyboardInterrupt)
        message = (
            f"{'interrupted' if interrupted else stop.cause}\nWhat was stored is kept. Resume with:\n  {stop.resume}"
        )
        return _fail(message, _INTERRUPTED if interrupted else _CANNOT_WRITE)
    except OSError as error:
        return _fail(str(error), _CANNOT_WRITE)


def _fail(message: str, status: int) -> int:
    from sim.model.checks import printable

    with contextlib.suppress(OSError):
        print(f"sharesim: {printable(message)}", file=sys.stderr)
    return status
