"""`${…}`, resolved by OmegaConf."""

import re
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import InterpolationKeyError, OmegaConfBaseException

from sim.studies.shared.keys import Keys, root
from sim.studies.shared.replay import each_text, escaped, is_name
from sim.support.checks import InputError, shown


def interpolates(key: str, value: object) -> bool:
    """Whether there is a `${…}` to resolve anywhere in this key's value."""
    if type(value) is dict:
        return interpolates(key, list(value.values()))
    if type(value) is list:
        return any(interpolates(key, item) for item in value if type(item) not in (int, float))
    return isinstance(value, str) and "${" in value and not is_name(key)


def resolve(wanted: list[str], config: Keys, job: Keys | None = None) -> Keys:
    """The values of these dotted keys. `config` is nested, and has every key that they may refer to.

    `job` has what is known of a launcher's job, for `${hydra.job.num}` and the like.
    """
    if not OmegaConf.has_resolver("now"):
        setup_globals()
    handed = _with_hydras(_mentioned(wanted, config), job or {})
    resolved = {}
    key = wanted[0]
    try:
        tree = OmegaConf.create(handed, flags={"allow_objects": True})
        for key in wanted:
            resolved[key] = unwrapped(OmegaConf.select(tree, key, throw_on_missing=True))
    except (OmegaConfBaseException, RecursionError) as error:
        raise InputError(f"cannot resolve {key}={shown(_at(config, key))}: {_cause(error)}") from None
    return resolved


def _mentioned(wanted: list[str], config: Keys) -> Keys:
    """The keys that these refer to, directly or not. A long list takes OmegaConf a while, so it gets no others."""
    mentioned: Keys = {}
    waiting = list(map(root, wanted))
    while waiting:
        name = waiting.pop()
        if name in config and name not in mentioned:
            mentioned[name] = escaped(config[name]) if is_name(name) else config[name]
            if interpolates(name, config[name]):
                waiting += re.findall(r"\w+", str(config[name]))
    return mentioned


def _with_hydras(config: Keys, job: Keys) -> Keys:
    """Hydra's own values that mean something here. Inside an application, `${hydra:…}` is that application's."""
    hydras = {"runtime": {"cwd": escaped(str(Path.cwd()))}, "job": {"name": "sharesim"} | job}
    if not HydraConfig.initialized() or job:
        config = {key: each_text(value, _as_reference) for key, value in config.items()}
    return config | {"hydra": hydras}


def _as_reference(text: str) -> str:
    return re.sub(r"(?<!\\)\$\{hydra:\s*", "${hydra.", text)


def unwrapped(value: object) -> object:
    """OmegaConf's containers as plain lists and dicts, resolved."""
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


def _cause(error: Exception) -> str:
    # OmegaConf has no type of its own for a circle of references.
    if "recursi" in repr(error).lower():
        return "it refers to itself, directly or through other keys"
    cause = str(error).splitlines()[0][:200]
    if isinstance(error, InterpolationKeyError):
        return f"{cause}. It can name any key of this study that has a value, and of Hydra's runtime.cwd and job.name"
    return cause


def _at(config: Keys, key: str) -> object:
    group, dotted, name = key.partition(".")
    return config[group][name] if dotted else config[group]
