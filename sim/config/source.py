"""Hydra's composition of recipes and group files. It leaves alone any Hydra application that it is called from."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from hydra.core.config_loader import ConfigLoader
from hydra.core.object_type import ObjectType
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sim.config.hydra_internals import FileConfigSource, config_loader
from sim.config.reader import FROM_ITS_FILE, pick_in, read_file, read_recipe, with_self
from sim.config.request import GROUPS
from sim.config.shipped import recipe_names, shipped
from sim.config.values import is_yaml
from sim.studies.shared.escapes import escaped_names, unescaped_names
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import written
from sim.support.checks import InputError, shown, suggestion
from sim.support.plugins import is_place

_HEADER = re.compile(rb"^#\s*@package\s+(\S+)", re.M)
_GLOBAL = "_global_"


def file_in(folder: Path, name: str) -> Path | None:
    """The YAML file of this name, whatever the case of its suffix."""
    wanted = folder / name
    if is_yaml(name):
        return wanted if wanted.is_file() else None
    beside = sorted(wanted.parent.iterdir()) if wanted.parent.is_dir() else []
    return next((path for path in beside if path.stem == wanted.name and is_yaml(path.name) and path.is_file()), None)


def find_recipe(name: str, config_dir: Path | None) -> Path:
    """A path to a YAML file, or a name in the user's `config_dir` or among the shipped recipes."""
    if is_yaml(name):
        if not (path := Path(name).expanduser()).is_file():
            raise InputError(f"experiment: there is no file {name}")
        return path
    folders = [] if config_dir is None else [config_dir / "experiment", config_dir]
    found = list(filter(None, (file_in(folder, name) for folder in [*folders, shipped("experiments")])))
    if len(found) > 1:
        raise InputError(f"experiment={name} could be {found[0]} or {found[1]}. Rename yours, or give its path")
    if not found:
        raise InputError(
            f"experiment: there is no recipe {shown(name)}.{suggestion(name, recipe_names())} "
            "sharesim --help lists ours; give your own as experiment=path/to/file.yaml"
        )
    return found[0]


class RecipeSource(FileConfigSource):
    """A folder whose files are read as sharesim reads them. A recipe needs no `# @package _global_`."""

    @staticmethod
    def scheme() -> str:
        return "sharesim"

    def _file(self, name: str) -> Path | None:
        return file_in(Path(self.path), name) or file_in(Path(self.path), name.removeprefix("experiment/"))

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None or self._pick(config_path) is not None

    def _pick(self, config_path: str) -> Keys | None:
        """A pick from one of our groups as a config. The keys of its file overrule earlier ones, and are read later."""
        pick = pick_in(config_path)
        if pick is None:
            return None
        group, name = pick
        folder = Path(self.path)
        is_last_resort = folder == shipped("conf")
        if not is_last_resort and not (isinstance(name, str) and file_in(folder / group, name)):
            return None
        if group not in GROUPS or not isinstance(name, str):
            return {group: name}
        filed = None if is_place(name) else group_keys(group, name, folder)
        return {group: dict.fromkeys(filed or (), FROM_ITS_FILE) | {"name": name}}

    def is_group(self, config_path: str) -> bool:
        return config_path == "experiment" or super().is_group(config_path)

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return super().list(config_path, results_filter) if super().is_group(config_path) else []

    def load_config(self, config_path: str) -> ConfigResult:
        path = self._file(config_path)
        address = f"{self.scheme()}://{self.path}"
        if path is None:
            return ConfigResult(self.provider, address, OmegaConf.create(self._pick(config_path)), {"package": _GLOBAL})
        package = _package_in_header(path)
        is_of_a_group = config_path.split("/")[0] in (*GROUPS, "method", "hydra")
        if package is None and not is_of_a_group:
            package = _GLOBAL
        keys = read_recipe(path) if package == _GLOBAL else read_file(path)
        if "defaults" in keys:
            keys["defaults"] = with_self(keys["defaults"])
        config = OmegaConf.create(escaped_names(keys))
        return ConfigResult(self.provider, address, config, {"package": package})


def _package_in_header(path: Path) -> str | None:
    header = _HEADER.search(path.read_bytes()[:512])
    return header[1].decode() if header else None


@contextmanager
def hydras_errors(what: str) -> Iterator[None]:
    """Turn Hydra's errors into one line about `what`, without its advice for authors of Hydra applications."""
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{what}: its defaults include themselves") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = re.split("Config search path|full_key|To append", str(error) or str(error.__cause__))[0]
        raise InputError(f"{what}: {' '.join(cause.split())[:400]}") from None


def loader(folders: Sequence[Path]) -> ConfigLoader:
    distinct = dict.fromkeys([*folders, shipped("conf"), shipped("experiments")])
    return config_loader(RecipeSource, [f"{RecipeSource.scheme()}://{folder.absolute()}" for folder in distinct])


def compose(name: str, folders: Sequence[Path], overrides: list[str]) -> Keys:
    """What Hydra makes of a file, with no `${…}` resolved."""
    config = loader(folders).load_configuration(name, overrides, RunMode.RUN, from_shell=False)
    return cast(Keys, OmegaConf.to_container(config))


def recipe_keys(path: Path, config_dir: Path | None, picks: Keys) -> Keys:
    """The recipe with all that its `defaults` list brings in, and the user's own groups that were picked.

    A pick of None takes its group out of the list.
    """
    keys = read_recipe(path)
    if "defaults" not in keys and not picks:
        return keys
    folders = [path.parent, *filter(None, [config_dir])]
    with hydras_errors(str(path)):
        listed = _groups_in(path, folders) if picks else set()
        overrides = [_as_override(group, name, group in listed) for group, name in picks.items()]
        composed = compose(path.name, folders, overrides)
        hydras = _changed(composed.pop("hydra"), folders)
    for group in set(GROUPS).intersection(composed):
        if isinstance(composed[group], dict):
            composed[group] = {key: value for key, value in composed[group].items() if value != FROM_ITS_FILE}
    return unescaped_names(composed) | hydras


def _groups_in(path: Path, folders: Sequence[Path]) -> set[str]:
    """Those that the recipe's defaults name, at any depth. In a multirun, Hydra passes over one that is `???`."""
    defaults = loader(folders).compute_defaults_list(path.name, [], RunMode.MULTIRUN)
    entries = [entry for entry in read_recipe(path).get("defaults", ()) if isinstance(entry, dict)]
    own = {str(group).split()[-1].lstrip("/") for entry in entries for group in entry}
    return own | {group.partition("@")[0] for group in defaults.overrides.known_choices}


def _as_override(group: str, name: object, is_listed: bool) -> str:
    if name is None:
        return f"~{group}"
    return f"{'' if is_listed else '+'}{group}={written(name)}"


def _changed(hydras: Keys, folders: Sequence[Path]) -> Keys:
    """What a recipe has changed of Hydra's own config. That includes its choices, such as `hydra/launcher`."""
    choices = {group: name for group, name in hydras["runtime"]["choices"].items() if group.startswith("hydra/")}
    usual_choices = compose("config", [], [])["hydra"]["runtime"]["choices"]
    chosen = {group: name for group, name in choices.items() if name != usual_choices.get(group)}
    overrides = [f"{group}={written(name)}" for group, name in chosen.items()]
    usual = compose("config", [shipped("conf"), *folders], overrides)["hydra"]
    for part in ("runtime", "overrides", "searchpath"):
        del hydras[part]
    for part in ("config_name", "override_dirname"):
        hydras["job"].pop(part, None)
    if hydras["mode"] is not None:
        hydras["mode"] = hydras["mode"].name
    return {"hydra": _difference(hydras, usual)} | chosen


def _difference(new: Keys, old: Keys) -> Keys:
    changed = {key: value for key, value in new.items() if key not in old or value != old[key]}
    return {
        key: _difference(value, old[key]) if isinstance(value, dict) and isinstance(old.get(key), dict) else value
        for key, value in changed.items()
    }


def group_keys(group: str, name: str, config_dir: Path | None) -> Keys | None:
    """The keys in a group's file of this name: the user's, or else ours. None if there is no such file."""
    folders = _homes_of_groups(config_dir)
    paths = [path for folder in folders if (path := file_in(folder / group, name))]
    if not paths:
        return None
    path = paths[0]
    keys = read_file(path)
    if "defaults" in keys:
        with hydras_errors(str(path)):
            keys = compose("config", folders, [f"+{group}={name}"]).get(group, {})
    elif _package_in_header(path) == _GLOBAL:
        keys = read_recipe(path).get(group, {})
    return {"name": name} | keys


def _homes_of_groups(config_dir: Path | None) -> list[Path]:
    return [config_dir, shipped("conf")] if config_dir else [shipped("conf")]


def group_names(group: str, config_dir: Path | None) -> list[str]:
    folders = (folder / group for folder in _homes_of_groups(config_dir))
    return sorted({path.stem for folder in folders for path in folder.glob("*") if is_yaml(path.name)})
