"""A request over its recipe, and over the files that it picks from groups of the user's own."""

import dataclasses
import itertools
from pathlib import Path

from sim.config.overrides import parse_overrides
from sim.config.request import SWEEPER_PARAMS, Request, no_such_key, rename, without_labels
from sim.config.shipped import shipped
from sim.config.source import file_in, find_recipe, recipe_keys
from sim.studies.shared.catalogue import KEYS
from sim.studies.shared.earlier import with_whole_lists
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import written
from sim.support.checks import InputError


def config_dir(values: Keys) -> Path | None:
    if values.get("config_dir") is None:
        return None
    folder = Path(values["config_dir"])
    if not folder.is_dir():
        raise InputError(f"--config-dir: there is no folder {folder}")
    return folder


def with_recipe(request: Request, name: str | None) -> Request:
    folder = config_dir(request.values)
    if folder:
        _check_names_of_groups(request, folder)
    path = None if name is None else find_recipe(name, folder)
    if not request.swept_picks:
        layered = _over_recipe(request, path, folder)
        if not layered.swept_picks:
            return layered
        # The recipe itself sweeps a group.
        request = dataclasses.replace(request, sweeps=layered.swept_picks | request.sweeps)
    swept = request.swept_picks
    variants = []
    for names in itertools.product(*swept.values()):
        picks = dict(zip(swept, names, strict=True))
        one = dataclasses.replace(request, sweeps=without_labels(request.sweeps), hydra=request.hydra | picks)
        variants.append((picks, _over_recipe(one, path, folder)))
    return _as_points(variants)


def _check_names_of_groups(request: Request, folder: Path) -> None:
    for key, values in ({key: [value] for key, value in request.values.items()} | request.sweeps).items():
        has_no_files = key in KEYS and key != "method"
        if has_no_files and any(isinstance(value, str) and file_in(folder / key, value) for value in values):
            raise InputError(f"{key} would pick a file in {folder / key}. {rename('group', key)}")


def _as_points(variants: list[tuple[Keys, Request]]) -> Request:
    """One multirun, with a point for what each choice of files sets apart."""
    _, first = variants[0]
    sweeps = without_labels(first.sweeps)
    if any(without_labels(each.sweeps) != sweeps or each.points for _, each in variants):
        raise InputError(
            f"the files of {', '.join(variants[0][0])} are swept, so they cannot have a sweep of their own"
        )
    shared = {
        key: value
        for key, value in first.values.items()
        if all(key in each.values and (each.values[key] is value or each.values[key] == value) for _, each in variants)
    }
    request = Request(shared, sweeps, first.hydra)
    for picks, each in variants:
        request.add_point(picks | {key: value for key, value in each.values.items() if key not in shared})
    return request


def _over_recipe(request: Request, path: Path | None, folder: Path | None) -> Request:
    for key in request.picks:
        if not any((home / key).is_dir() for home in (folder, path and path.parent) if home):
            raise no_such_key(key)
    recipe = Request()
    if path is not None or request.picks:
        recipe = _read(path or shipped("conf") / "config.yaml", folder, request.picks)
    hydras = recipe.hydra | request.hydra
    is_multirun = request.multirun or recipe.multirun or hydras.get("hydra.mode") == "MULTIRUN"
    if is_multirun and hydras.get(SWEEPER_PARAMS):
        words = [
            f"{key}={value if isinstance(value, str) else written(value)}"
            for key, value in hydras[SWEEPER_PARAMS].items()
        ]
        recipe = parse_overrides(words, True, folder).over(recipe)
    # A pick on the command line wins over the recipe's sweep of that group.
    recipe.sweeps = {key: values for key, values in recipe.sweeps.items() if key not in request.picks}
    for key, value in request.deleted.items():
        recipe.take_out(key, value)
    return dataclasses.replace(request.over(recipe), multirun=is_multirun)


def _read(path: Path, folder: Path | None, picks: Keys) -> Request:
    keys = with_whole_lists(path, recipe_keys(path, folder, picks))
    try:
        recipe = Request.of(keys)
        if recipe.picks:
            raise no_such_key(next(iter(recipe.picks)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return recipe
