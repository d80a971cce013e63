"""The one way into a run, for the command and for Python."""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from omegaconf import OmegaConf

from sim.config.composing import Composed
from sim.config.interpolation import unwrapped
from sim.config.layering import with_recipe
from sim.config.request import Request
from sim.config.source import hydras_errors
from sim.studies.shared import earlier
from sim.studies.shared import folder as folders
from sim.studies.shared.caller import Caller
from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.keys import GRID, root
from sim.studies.shared.replay import command
from sim.support.checks import InputError, raise_if_interrupted
from sim.support.lists import keeping_full_lists
from sim.support.plugin_files import forget_imports

if TYPE_CHECKING:
    from sim.studies.shared.result import Run

_MODEL_KEYS = (*GRID, "learner", "loss")


def run(config: Mapping[str, object] | None = None, /, **keys: object) -> "Run":
    """Run any study or recipe, just as the command does. Nothing is written unless `out` is given.

    Parameters
    ----------
    config : mapping or DictConfig, optional
        A recipe's keys. Dotted keys such as "task.dim" and `sweep` (what -m does) work as in a recipe.
    **keys
        More keys, which win: `study="game"`, `experiment="paper"`, `r=[1, 10]`, `task={"name": "regression",
        "dim": 3}`. Objects work as values: functions, estimators, arrays, DataFrames. Naming the same `out` again
        resumes or tops up. `sharesim --help STUDY` lists the keys.

    Returns
    -------
    Run
        Its `status` is the command's exit status. A part that failed also gives a warning.

    Raises
    ------
    InputError
        For bad input.
    """
    from sim.report.findings import ExitStatus

    if OmegaConf.is_config(config):
        with hydras_errors("the config"):
            config = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)  # type: ignore[assignment]
    if not isinstance(config, Mapping | None):
        raise InputError("sim.run takes a mapping of keys, or keywords such as study='game' and experiment='paper'")
    request = Request.of({key: unwrapped(value) for key, value in keys.items()}).over(Request.of(config or {}))
    result = carry_out(request, Caller(command(request.hydra | request.values, request.sweeps)))
    if result.status == ExitStatus.BAD_INPUT:
        for words in result.findings.alerts:
            warnings.warn(words, stacklevel=2)
        raise InputError(result.summary["failures"][0]["error"])
    for words in result.alerts:
        warnings.warn(words, stacklevel=2)
    return result


@keeping_full_lists()
def carry_out(request: Request, caller: Caller) -> "Run":
    forget_imports()
    if "redraw" in request.keys:
        return _redraw(request, caller)
    design = design_of(request)
    # These load the heavy libraries, so they wait until the keys are found good.
    from sim.studies.shared.running import execute
    from sim.studies.shared.study import make_study

    study = make_study(design)
    launch = None
    if "hydra/launcher" in design.request.hydra:
        from sim.config.launching import launcher

        launch = launcher(design)
    try:
        return execute(study, caller, launch)
    except SystemError as error:
        raise_if_interrupted(error)
        raise


def _redraw(request: Request, caller: Caller) -> "Run":
    from sim.studies.shared.running import redraw

    other_keys = set(map(root, request.keys)) - {"redraw", "figure"}
    if request.hydra or request.deleted or other_keys or request.values["redraw"] is None:
        raise InputError("redraw takes a run's folder, and no other keys but figure.width, figure.formats and the like")
    config = Composed(request).first.config
    return redraw(Path(str(config.redraw)).expanduser(), config.figure, caller)


def design_of(request: Request) -> Composed:
    recipe = request.values.pop("experiment", None)
    if recipe is None and not _chooses_a_subject(request):
        recipe = _implied_recipe(request)
    design = Composed(with_recipe(request, recipe))
    if not any(map(earlier.started_at_zero, _stored_runs(design, recipe))):
        return design
    given = design.request
    all_keys = design.values | design.sweeps
    return Composed(
        dataclasses.replace(
            given,
            values=earlier.with_start_at_zero(given.values, all_keys),
            sweeps=earlier.with_start_at_zero(given.sweeps, all_keys),
            points=[earlier.with_start_at_zero(point, given.values | point) for point in given.points],
        )
    )


def _stored_runs(design: Composed, recipe: str | None) -> Iterator[Path]:
    """The folders whose run this one may repeat: its own, and the one whose config is its recipe."""
    if design.first.config.out is not None:
        yield Path(design.first.config.out).expanduser()
    if recipe is not None and Path(recipe).name == folders.CONFIG:
        yield Path(recipe).expanduser().parent


def _chooses_a_subject(request: Request) -> bool:
    if request.values.get("study") is None:
        choosing = set(_MODEL_KEYS)
    else:
        choosing = {name for name, key in KEYS.items() if key.chooses}
    picks = any(request.picks.values()) or bool(request.swept_picks or request.points)
    return picks or not choosing.isdisjoint(map(root, request.keys))


def _implied_recipe(request: Request) -> str | None:
    """With no recipe and no subject, a run repeats what its folder holds, or is the default sweep."""
    study = request.values.get("study")
    folder = _folder(request)
    if folder and (folder / folders.CONFIG).exists():
        record = folders.read_record(folder)
        if record and study in (None, record.study):
            return str(folder / folders.CONFIG)
    return "default" if study in (None, "validate") else None


def _folder(request: Request) -> Path | None:
    """The folder that a request names by itself, before any recipe is known."""
    plain = {key: value for key, value in request.values.items() if "." not in key}
    folders_only = {key: value for key, value in request.hydra.items() if key.endswith(".dir")}
    try:
        out = Composed(Request(plain, {}, folders_only, request.multirun)).first.config.out
    except InputError:
        return None
    return None if out is None else Path(out).expanduser()
