"""Find the task that a user names."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from sim.learning.tasks.logistic import Logistic
from sim.learning.tasks.mean import Mean
from sim.learning.tasks.own import OwnTask
from sim.learning.tasks.regression import Regression
from sim.model.cell import MAX_DIM, Task
from sim.support import plugins
from sim.support.checks import InputError, whole
from sim.support.numeric import Floats


class UsersTask(Protocol):
    """What a user's own task has. docs/extending.md gives the shapes."""

    dim: int

    def draw(self, rng: np.random.Generator, theta: Floats, n: int, noise_variance: Floats) -> object: ...
    def fit(self, x: Floats, y: Floats) -> object: ...
    def loss(self, models: Floats, theta: Floats) -> object: ...


TaskSpec = str | Task | UsersTask | type | Mapping[str, object]
TASKS = {task.name: task for task in (Mean, Regression, Logistic)}


def resolve_task(task: object) -> Task:
    """A name, a place, a class or an object; or a mapping of one of those as `name`, with its settings."""
    name, params = plugins.split(task)
    code = plugins.resolve("task", name, TASKS, params)
    if isinstance(code, Task):
        return code
    name = plugins.name_of(code)
    for part in ("dim", "draw", "fit", "loss"):
        if not hasattr(code, part):
            raise InputError(f"task {name} has no `{part}`; a task needs dim, draw, fit and loss")
    if hasattr(code, "local_error") != hasattr(code, "bias_unit"):
        raise InputError(f"task {name} needs both local_error(n, mu_e) and bias_unit(sigma2) for verdicts, or neither")
    return OwnTask(code, name, whole(f"the dim of task {name}", code.dim, 1, MAX_DIM))
