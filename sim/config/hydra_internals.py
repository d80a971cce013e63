"""Every name of Hydra's that is not public, in one place. They are the reason for its upper bound."""

from collections.abc import Sequence

import hydra
from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn
from hydra.plugins.config_source import ConfigSource

__all__ = ["Callbacks", "FileConfigSource", "config_loader", "failure_of"]


def config_loader(source: type[ConfigSource], addresses: Sequence[str]) -> ConfigLoader:
    """A loader of its own, which looks in these places first. Hydra's public one is global to the process."""
    # Hydra 1.4 has one behaviour, and warns if it is asked for another's.
    is_unset = version.VersionBase not in Singleton._instances or version.getbase() is None
    if hydra.__version__.startswith("1.3.") and is_unset:
        version.setbase("1.3")
    search = create_config_search_path(None)
    SourcesRegistry.instance().register(source)
    for address in reversed(addresses):
        search.prepend(source.scheme(), address)
    return ConfigLoaderImpl(search)


def failure_of(job: JobReturn) -> object:
    """What a failed job raised. Its public `return_value` would print and raise it."""
    return job._return_value
