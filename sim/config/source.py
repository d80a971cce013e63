"""Hydra's composition of recipes and group files. It leaves alone any Hydra application that it is called from."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.singleton import Singleton
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sim.config.interpolation import escaped_names, unescaped_names
from sim.config.reader import read_file, read_recipe
from sim.config.request import GROUPS, is_yaml
from sim.config.shipped import recipe_names, shipped
from sim.studies.shared.keys import Keys
from sim.support.checks import InputError, shown, suggestion

_HEADER = re.compile(rb"^#\s*@package\s+(\S+)", re.M)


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


class Source(FileConfigSource):
    """A folder whose files are read as sharesim reads them. A recipe needs no `# @package _global_`."""

    @staticmethod
    def scheme() -> str:
        return "sharesim"

    def _file(self, name: str) -> Path | None:
        return file_in(Path(self.path), name) or file_in(Path(self.path), name.removeprefix("experiment/"))

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def is_group(self, config_path: str) -> bool:
        return config_path == "experiment" or super().is_group(config_path)

    def list(self, config_path: str, results_filter: Any) -> list[str]:
        return super().list(config_path, results_filter) if super().is_group(config_path) else []

    def load_config(self, config_path: str) -> ConfigResult:
        path, of_group = self._file(config_path), config_path.split("/")[0] in (*GROUPS, "method", "hydra")
        assert path is not None
        header = _HEADER.search(path.read_bytes()[:512])
        package: Any = header[1].decode() if header else None if of_group else "_global_"
        keys = read_recipe(path) if package == "_global_" else read_file(path)
        if "defaults" in keys and "_self_" not in keys["defaults"]:
            keys["defaults"] = [*keys["defaults"], "_self_"]
        config = OmegaConf.create(escaped_names(keys))
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, {"package": package})


@contextmanager
def hydras_errors(what: str) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, RecursionError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        cause = str(error) or str(error.__cause__)
        words = " ".join(
            cause.partition("Config search path")[0].partition("full_key")[0].partition("To append")[0].split()
        )
        raise InputError(
            f"{what}: {'its defaults include themselves' if isinstance(error, RecursionError) else words[:400]}"
        ) from None


def loader(folders: Sequence[Path]) -> ConfigLoaderImpl:
    if version.VersionBase not in Singleton._instances or version.getbase() is None:
        version.setbase("1.3")
    search = create_config_search_path(None)
    SourcesRegistry.instance().register(Source)
    for folder in reversed(dict.fromkeys([*folders, shipped("conf"), shipped("experiments")])):
        search.prepend("sharesim", f"sharesim://{folder.absolute()}")
    return ConfigLoaderImpl(search)


def compose(name: str, folders: Sequence[Path], overrides: list[str]) -> DictConfig:
    return loader(folders).load_configuration(name, overrides, RunMode.RUN, from_shell=False)


def recipe_keys(path: Path, config_dir: Path | None, picks: Keys) -> Keys:
    """The recipe with all that its `defaults` list brings in, and the user's own groups that were picked."""
    keys = read_recipe(path)
    if "defaults" not in keys and not picks:
        return keys
    listed = {
        str(group).split()[-1].lstrip("/") for e in keys.get("defaults", ()) if isinstance(e, dict) for group in e
    }
    overrides = [f"{'' if group in listed else '+'}{group}={name}" for group, name in picks.items()]
    with hydras_errors(str(path)):
        config = compose(path.name, [path.parent, *filter(None, [config_dir])], overrides)
        found: Any = OmegaConf.to_container(config)
    own, usual = found.pop("hydra"), _usual_hydra()
    folders = {
        f"hydra.{part}.dir": own[part]["dir"] for part in ("run", "sweep") if own[part]["dir"] != usual[part]["dir"]
    }
    launcher = own["runtime"]["choices"]["hydra/launcher"]
    settings = {f"hydra.launcher.{key}": value for key, value in keys.get("hydra", {}).get("launcher", {}).items()}
    return unescaped_names(found) | folders | ({} if launcher == "basic" else {"hydra/launcher": launcher} | settings)


def _usual_hydra() -> Any:
    return OmegaConf.to_container(compose("config", [], []).hydra)


def group_keys(group: str, name: str, config_dir: Path | None) -> Keys | None:
    """The keys in a group's file of this name: the user's, or else ours. None if there is no such file."""
    folders = [*filter(None, [config_dir]), shipped("conf")]
    if (path := next(filter(None, (file_in(folder / group, name) for folder in folders)), None)) is None:
        return None
    keys = read_file(path)
    if "defaults" in keys:
        with hydras_errors(str(path)):
            found: Any = OmegaConf.to_container(compose("config", folders, [f"+{group}={name}"]))
        keys = found.get(group, {})
    elif (header := _HEADER.search(path.read_bytes()[:512])) and header[1] == b"_global_":
        keys = read_recipe(path).get(group, {})
    return {"name": name} | keys


def group_names(group: str, config_dir: Path | None) -> list[str]:
    folders = (folder / group for folder in [*filter(None, [config_dir]), shipped("conf")])
    return sorted({path.stem for folder in folders for path in folder.glob("*") if is_yaml(path.name)})
