"""The `sharesim` command: it reads keys, starts a run as `sim.run` does, and prints."""

import argparse
import atexit
import contextlib
import gc
import io
import signal
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from sim.support.commands import command_line
from sim.version import __version__

if TYPE_CHECKING:
    from sim.config.request import Request

_CANNOT_WRITE = 1
_BAD_INPUT = 2
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_BAD_INPUT, f"sharesim: {message}. Settings are key=value; see sharesim --help\n")


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    words = sys.argv[1:] if arguments is None else arguments
    if arguments is None:
        # Looking for garbage among the libraries' objects, as they load and at exit, is a large part of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="sharesim", allow_abbrev=False, add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("--config-dir", "-cd")
    parser.add_argument("--cfg", "-c", choices=["job"])
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("--version", action="version", version=f"sharesim {__version__}")
    options = parser.parse_intermixed_args(words)
    if options.resolve and not options.cfg:
        parser.error("--resolve goes with --cfg job")
    if options.help:
        print(_help(options.overrides))
        parser.exit()
    # A scheduler's SIGTERM is handled as Ctrl-C is: what has been computed is stored first.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(options, words)
    except KeyboardInterrupt:
        return _fail("interrupted before any work", _INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _help(words: list[str]) -> str:
    """The overview; or, for a study that is named, its keys."""
    from sim.config.shipped import recipe_names

    if words and (text := _help_of_study([word.removeprefix("study=") for word in words])):
        return text
    recipes = textwrap.fill(" ".join(recipe_names()), 100, initial_indent="  ", subsequent_indent="  ")
    return Path(__file__).with_name("help.txt").read_text(encoding="utf-8").replace("{recipes}", recipes).rstrip()


def _help_of_study(words: list[str]) -> str:
    """The keys of the first study among these words, if there is one."""
    from sim.studies.shared.catalogue import STUDIES
    from sim.studies.shared.keys import EVERY_RUN, keys_of
    from sim.studies.shared.replay import written

    study = next((word for word in words if word in STUDIES), None)
    if study is None:
        return ""
    own = [f"Keys of study={study}"]
    common = ["Keys of every run"]
    for name, key in keys_of(STUDIES[study]).items():
        parts = f" ({', '.join(f'{name}.{part}' for part in key.parts)})" if key.parts else ""
        default = "" if key.default is None else f" [default {written(key.default)}]"
        line = textwrap.fill(f"  {name:16}{key.help}{parts}{default}", 100, subsequent_indent=" " * 18)
        (common if name in EVERY_RUN else own).append(line)
    return "\n".join([*own, "", *common])


def _run(options: argparse.Namespace, words: list[str]) -> int:
    from sim.config.entry import carry_out
    from sim.config.overrides import parse_overrides
    from sim.studies.shared.caller import Terminal
    from sim.support.checks import InputError

    caller = Terminal(command_line(["sharesim", *words]), always_writes=True)
    flags = ["dry_run=true"] if options.dry_run else []
    if options.config_dir:
        flags.append(f"config_dir={options.config_dir}")
    try:
        request = parse_overrides(options.overrides + flags, options.multirun)
        if options.cfg:
            return _print_config(request, options.resolve)
        status = carry_out(request, caller).status
        caller.finish()
        return status
    except InputError as error:
        return _fail(str(error), _BAD_INPUT)
    except (KeyboardInterrupt, OSError) as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        if caller.folder is None and interrupted:
            raise
        message = "interrupted" if interrupted else str(error)
        if caller.folder is not None:
            again = [word for word in words if not word.lstrip("+").startswith("out=")]
            resume = words if "redraw" in request.keys else [*again, f"out={caller.folder}"]
            message += f"\nWhat was stored is kept. Resume with:\n  {command_line(['sharesim', *resume])}"
        return _fail(message, _INTERRUPTED if interrupted else _CANNOT_WRITE)


def _print_config(request: "Request", resolve: bool) -> int:
    from sim.config.entry import design_of
    from sim.studies.shared.catalogue import study_class
    from sim.studies.shared.folder import config_text

    design = design_of(request)
    config = design.first.config
    used = study_class(config.study)(design).keys()
    keys = design.resolved_recipe(used) if resolve else design.as_recipe(used)
    print(config_text(keys | ({} if config.out is None else {"out": config.out})), end="")
    return 0


def _fail(message: str, status: int) -> int:
    from sim.support.checks import printable

    with contextlib.suppress(OSError):
        print(f"sharesim: {printable(message)}", file=sys.stderr)
    return status
