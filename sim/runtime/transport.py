"""How a call travels to a worker process, and its result back."""

import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from sim.runtime.one_core import one_core
from sim.support.fingerprint import is_installed

Work = TypeVar("Work")
Result = TypeVar("Result")


@contextmanager
def users_code_by_value() -> Iterator[None]:
    """While this lasts, `pack` sends what it needs of the user's own files, so that workers need no copy of them."""
    known = cloudpickle.list_registry_pickle_by_value()
    own = [module for name, module in list(sys.modules.items()) if name not in known and _is_users_file(name, module)]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users_file(name: str, module: object) -> bool:
    """cloudpickle sends `__main__` by value anyway."""
    if type(module) is not ModuleType or name != module.__name__ or name == "__main__":
        return False
    return str(vars(module).get("__file__")).endswith(".py") and not is_installed(module)


def pack(function: Callable[[Work], Result], item: Work) -> bytes:
    return bytes(cloudpickle.dumps((function, item)))


def run(call: bytes) -> Any:
    function, item = cloudpickle.loads(call)
    # The limit is never lifted, as a worker's other threads may be at work.
    one_core()
    return function(item)


def run_to_file(call: bytes, folder: str) -> str:
    """Return the name of a file that holds the result.

    loky's workers share one pipe to the parent. If one is killed halfway through a long message, the parent
    waits for the rest for ever. A name is short enough to be written whole or not at all.
    """
    result = run(call)
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        cloudpickle.dump(result, file)
    return Path(file.name).name


def collect(folder: str, name: str) -> Any:
    path = Path(folder, name)
    result = pickle.loads(path.read_bytes())
    path.unlink()
    return result
