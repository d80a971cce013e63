"""How a call travels to a worker process, and its result back."""

import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle


def pack(function: Callable[[Any], Any], item: Any) -> bytes:
    """cloudpickle sends a user's plug-in by value, so that workers need no copy of its file."""
    return bytes(cloudpickle.dumps((function, item)))


def run(call: bytes) -> Any:
    function, item = cloudpickle.loads(call)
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
