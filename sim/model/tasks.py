"""What the players learn: a mean, a linear or logistic regression, or a user's own task."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from sim.model import plugins
from sim.model.checks import Floats, InputError, is_list, listed, real, whole

MAX_DIM = 200
_MAX_CONDITION = 1e8


@dataclass(frozen=True)
class Mean:
    """Estimate θ from records y = θ + noise, with loss (t − θ)²."""

    name: ClassVar[str] = "mean"
    dim: ClassVar[int] = 1


@dataclass(frozen=True, init=False)
class Linear:
    """A task with features x ~ N(0, Σ) and one coefficient for each."""

    dim: int
    covariance: tuple[tuple[float, ...], ...] | None
    variances: tuple[float, ...] | None

    def __init__(self, dim: int | None = None, covariance: Any = None, variances: Any = None) -> None:
        given = [len(list(x)) for x in (variances, covariance) if is_list(x)]
        count = whole("task.dim", [*given, 2][0] if dim is None else dim, 1, MAX_DIM)
        object.__setattr__(self, "dim", count)
        object.__setattr__(self, "covariance", None if covariance is None else _covariance(covariance, count))
        spreads = None if variances is None else _per_coefficient("task.variances", variances, count, 0)
        object.__setattr__(self, "variances", spreads)

    @cached_property
    def _factor(self) -> Floats:
        """The lower-triangular L with L·Lᵀ = Σ."""
        return np.eye(self.dim) if self.covariance is None else np.linalg.cholesky(self.covariance).astype(float)


class Regression(Linear):
    """Least squares on y = xᵀθ + noise with x ~ N(0, Σ), with loss (t − θ)ᵀΣ(t − θ).

    Parameters
    ----------
    dim : int, optional
        The number of features D. By default the length of `variances` or `covariance`, or else 2.
    covariance : D × D matrix, optional
        Σ, symmetric and positive definite. The identity by default.
    variances : list of D numbers, optional
        The variance of each coefficient between players. Each is σ² by default.
    """

    name: ClassVar[str] = "regression"


class WithIntercept(Regression):
    """Least squares on real sites, where the first of the `dim` coefficients is an intercept."""


@dataclass(frozen=True, init=False)
class Logistic(Linear):
    """Labels with P(y = 1) = 1/(1 + exp(−xᵀθ)), scored by excess log loss.

    The labels carry their own noise, so μ_e plays no part. The first three parameters are `Regression`'s.

    Parameters
    ----------
    theta_mean : number or list of D numbers
        The mean of θ over players.
    penalty : float
        λ in the learner's objective Σ log loss + λ‖t‖²/2. Without it, separable records have no fit.
    """

    name: ClassVar[str] = "logistic"
    theta_mean: tuple[float, ...]
    penalty: float

    def __init__(
        self,
        dim: int | None = None,
        covariance: Any = None,
        variances: Any = None,
        theta_mean: Any = 1.0,
        penalty: float = 1.0,
    ) -> None:
        super().__init__(dim, covariance, variances)
        object.__setattr__(self, "theta_mean", _per_coefficient("task.theta_mean", theta_mean, self.dim))
        object.__setattr__(self, "penalty", real("task.penalty", penalty, 0))


@dataclass(frozen=True)
class OwnTask:
    """A user's object with `dim`, `draw`, `fit` and `loss`."""

    code: Any
    name: str
    dim: int


Task = Mean | Regression | Logistic | OwnTask
TASKS: dict[str, Any] = {"mean": Mean, "regression": Regression, "logistic": Logistic}


def resolve_task(task: Any, params: dict[str, Any] | None = None) -> Task:
    if isinstance(task, Task):
        return task
    code = plugins.resolve("task", task, TASKS, params)
    if isinstance(code, Task):
        return code
    name = plugins.name_of(code)
    for part in ("dim", "draw", "fit", "loss"):
        if not hasattr(code, part):
            raise InputError(f"task {name} has no `{part}`; a task needs dim, draw, fit and loss")
    return OwnTask(code, name, whole(f"the dim of task {name}", code.dim, 1, MAX_DIM))


def feature_factor(task: Task) -> Floats:
    """The lower-triangular L with L·Lᵀ = Σ; the identity for a task without Σ."""
    return task._factor if isinstance(task, Linear) else np.eye(task.dim)


def check_fittable(task: Task, sizes: tuple[int, ...]) -> None:
    if isinstance(task, Regression) and min(sizes) <= task.dim + 1:
        raise InputError(
            f"sizes has a player with n = {min(sizes)}, but least squares with task.dim = {task.dim} has "
            f"infinite error for n <= dim + 1; every size must be at least {task.dim + 2}"
        )


def _per_coefficient(key: str, value: Any, dim: int, low: float = -1e50) -> tuple[float, ...]:
    values = listed(key, value) if is_list(value) else [value] * dim
    if len(values) != dim:
        raise InputError(f"{key} has {len(values)} values, but task.dim is {dim}")
    return tuple(real(key, v, low) for v in values)


def _covariance(value: Any, dim: int) -> tuple[tuple[float, ...], ...] | None:
    key = "task.covariance"
    rows = listed(key, value)
    if len(rows) != dim or not all(is_list(row) and len(row) == dim for row in rows):
        raise InputError(f"{key} must be a {dim} × {dim} matrix, as task.dim is {dim}")
    matrix = np.array([[real(key, x) for x in row] for row in rows])
    if (matrix.diagonal() <= 0).any():
        raise InputError(f"{key} is not positive definite: a variance on its diagonal is not above 0")
    correlation = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    if np.abs(correlation - correlation.T).max() > 1e-12:
        raise InputError(f"{key} is not symmetric")
    eigenvalues = np.linalg.eigvalsh(correlation)
    if eigenvalues[0] * _MAX_CONDITION <= eigenvalues[-1]:
        raise InputError(
            f"{key} is not positive definite, or too nearly singular: the least eigenvalue of its "
            f"correlations is {eigenvalues[0]:.3g}, and their condition number may be up to {_MAX_CONDITION:g}"
        )
    return None if np.array_equal(matrix, np.eye(dim)) else tuple(map(tuple, matrix.tolist()))
