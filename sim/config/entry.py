"""The one way into a run, for the command and for Python."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omegaconf import OmegaConf

from sim.config.composing import Composed, with_recipe
from sim.config.request import Request
from sim.config.source import hydras_errors
from sim.studies.shared import folder as folders
from sim.studies.shared.caller import Caller
from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.keys import GRID, names, root
from sim.studies.shared.replay import command
from sim.support.checks import InputError

if TYPE_CHECKING:
    from sim.studies.shared.result import Run

_MODEL_KEYS = (*names(*GRID), "learner")


def run(config: Mapping[str, Any] | None = None, /, **keys: Any) -> "Run":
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
    unwrapped = {
        key: OmegaConf.to_container(x, resolve=True) if OmegaConf.is_config(x) else x for key, x in keys.items()
    }
    request = Request.of(unwrapped).over(Request.of(config or {}))
    found = carry_out(request, Caller(command(request.hydra | request.values, request.sweeps)))
    if found.status == ExitStatus.BAD_INPUT:
        raise InputError(found.summary["failures"][0]["error"])
    for words in found.alerts:
        warnings.warn(words, stacklevel=2)
    return found


def carry_out(request: Request, caller: Caller) -> "Run":
    design = None if "redraw" in request.keys else design_of(request)
    from sim.studies.shared.running import execute, redraw
    from sim.studies.shared.study import make_study

    if design is None:
        if (
            request.hydra
            or request.values["redraw"] is None
            or not {"redraw", "figure"}.issuperset(map(root, request.keys))
        ):
            raise InputError(
                "redraw takes a run's folder, and no other keys but figure.width, figure.formats and the like"
            )
        config = Composed(request).first.config
        return redraw(Path(config.redraw).expanduser(), config.figure, caller)
    study = make_study(design)
    if "hydra/launcher" not in design.request.hydra:
        return execute(study, caller)
    from sim.config.launching import launcher

    return execute(study, caller, launcher(design))


def design_of(request: Request) -> Composed:
    """With no recipe and no subject, a run repeats what its folder holds, or is the default sweep."""
    name, study, roots = (
        request.values.pop("experiment", None),
        request.values.get("study"),
        set(map(root, request.keys)),
    )
    picks = [key for key in request.hydra if not key.startswith("hydra")]
    choosing = _MODEL_KEYS if study is None else [key for key in KEYS if KEYS[key].chooses]
    if name is None and not picks and roots.isdisjoint(choosing):
        stored = _folder(request)
        record = folders.read_record(stored) if stored and (stored / folders.CONFIG).exists() else None
        if stored and record and study in (None, record.study):
            name = str(stored / folders.CONFIG)
        elif study in (None, "validate"):
            name = "default"
    return Composed(with_recipe(request, name))


def _folder(request: Request) -> Path | None:
    """The folder that a request names by itself, before any recipe is known."""
    plain = {key: value for key, value in request.values.items() if "." not in key}
    try:
        out = Composed(Request(plain, {}, request.hydra, request.multirun)).first.config.out
    except InputError:
        return None
    return None if out is None else Path(out).expanduser()
