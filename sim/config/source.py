"""Hydra's composition of recipes and group files. It leaves alone any Hydra application that it is called from."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import hydra
from hydra import version

# Hydra's public loader is global to the process. These two are not public, and are the reason for its upper bound.
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sim.config.reader import read_file, read_recipe
from sim.config.request import GROUPS
from sim.config.shipped import recipe_names, shipped
from sim.config.values import is_yaml
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import written
from sim.support.checks import InputError, as_list, shown, suggestion

_HEADER = re.compile(rb"^#\s*@package\s+(\S+)", re.M)
_GLOBAL = "_global_"
_WITH_FILES = (*GROUPS, "method")
# The value of a key that a group's file will give.
_FROM_ITS_FILE = "<from its file>"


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


class FileSource(ConfigSource):
    """A folder whose files are read as sharesim reads them. A recipe needs no `# @package _global_`."""

    @staticmethod
    def scheme() -> str:
        return "sharesim"

    def available(self) -> bool:
        return True

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def is_group(self, config_path: str) -> bool:
        return config_path == "experiment" or Path(self.path, config_path).is_dir()

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return _names_in(Path(self.path, config_path))

    def load_config(self, config_path: str) -> ConfigResult:
        path = cast(Path, self._file(config_path))
        is_of_a_group = config_path.split("/")[0] in (*_WITH_FILES, "hydra")
        package = _package_in_header(path) or (None if is_of_a_group else _GLOBAL)
        is_recipe = package == _GLOBAL and not config_path.startswith("hydra/")
        keys = read_recipe(path) if is_recipe else read_file(path)
        if "defaults" in keys and "_self_" not in as_list(keys["defaults"]):
            keys["defaults"] = [*as_list(keys["defaults"]), "_self_"]
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(keys), {"package": package})

    def _file(self, name: str) -> Path | None:
        return file_in(Path(self.path), name) or file_in(Path(self.path), name.removeprefix("experiment/"))


class RecipeSource(FileSource):
    """For a recipe's `defaults`. A file of one of our groups overrules earlier keys, but is itself read later.

    Its keys then give way with it, if the command line names another.
    """

    @staticmethod
    def scheme() -> str:
        return "recipes"

    def load_config(self, config_path: str) -> ConfigResult:
        group, _, name = config_path.partition("/")
        if group not in _WITH_FILES or not name:
            return super().load_config(config_path)
        keys = dict.fromkeys(group_keys(group, name, Path(self.path)) or (), _FROM_ITS_FILE) | {"name": name}
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(keys), {"package": None})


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


def loader(folders: Sequence[Path], source: type[FileSource] = FileSource) -> ConfigLoader:
    """A loader of its own, which looks in these folders first, and then in ours."""
    # Hydra 1.4 has one behaviour, and warns if it is asked for another's.
    if hydra.__version__.startswith("1.3.") and not hasattr(version.getbase(), "major"):
        version.setbase("1.3")
    Plugins.instance().register(source)
    search = create_config_search_path(None)
    for folder in reversed(dict.fromkeys([*folders, shipped("conf"), shipped("experiments")])):
        search.prepend(source.scheme(), f"{source.scheme()}://{folder.absolute()}")
    return ConfigLoaderImpl(search)


def _compose(files: ConfigLoader, name: str, overrides: list[str]) -> Keys:
    """What Hydra makes of a file, with no `${…}` resolved, and without Hydra's own config."""
    config = files.load_configuration(name, overrides, RunMode.RUN, from_shell=False)
    return {key: value for key, value in cast(Keys, OmegaConf.to_container(config)).items() if key != "hydra"}


def recipe_keys(path: Path, config_dir: Path | None, picks: Keys) -> Keys:
    """The recipe with all that its `defaults` list brings in, and the user's own groups that were picked.

    A pick of None takes its group out of the list.
    """
    keys = read_recipe(path)
    if "defaults" not in keys and not picks:
        return keys
    files = loader([path.parent, *filter(None, [config_dir])], RecipeSource)
    with hydras_errors(str(path)):
        listed = _groups_in(path, files) if picks else set()
        keys = _compose(files, path.name, [_as_override(group, name, group in listed) for group, name in picks.items()])
    for group in _WITH_FILES:
        if isinstance(keys.get(group), dict):
            keys[group] = {key: value for key, value in keys[group].items() if value != _FROM_ITS_FILE}
    return keys


def _groups_in(path: Path, files: ConfigLoader) -> set[str]:
    """Those that the recipe's defaults name, at any depth. In a multirun, Hydra passes over one that is `???`."""
    defaults = files.compute_defaults_list(path.name, [], RunMode.MULTIRUN)
    entries = [entry for entry in read_recipe(path).get("defaults", ()) if isinstance(entry, dict)]
    own = {str(group).split()[-1].lstrip("/") for entry in entries for group in entry}
    return own | {group.partition("@")[0] for group in defaults.overrides.known_choices}


def _as_override(group: str, name: object, is_listed: bool) -> str:
    if name is None:
        return f"~{group}"
    return f"{'' if is_listed else '+'}{group}={written(name)}"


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
            keys = _compose(loader(folders), "config", [f"+{group}={name}"]).get(group, {})
    elif _package_in_header(path) == _GLOBAL:
        keys = read_recipe(path).get(group, {})
    return {"name": name} | keys


def _homes_of_groups(config_dir: Path | None) -> list[Path]:
    return [config_dir, shipped("conf")] if config_dir else [shipped("conf")]


def group_names(group: str, config_dir: Path | None) -> list[str]:
    return sorted({name for folder in _homes_of_groups(config_dir) for name in _names_in(folder / group)})


def _names_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*") if is_yaml(path.name))
