"""What regression and logistic regression share: normal features, and one coefficient for each."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sim.model.cell import MAX_DIM, Task
from sim.model.scale import Scale
from sim.runtime.one_core import one_core
from sim.support.checks import InputError, Matrix, Numbers, as_list, is_list, listed, real, whole
from sim.support.numeric import Floats

_MAX_CONDITION = 1e8
_USUAL_DIM = 2


@dataclass(frozen=True, init=False)
class Linear(Task):
    """A task with features x ~ N(0, Σ)."""

    most_features: ClassVar[int] = MAX_DIM
    dim: int
    covariance: tuple[tuple[float, ...], ...] | None
    variances: tuple[float, ...] | None

    def __init__(
        self, dim: int | None = None, covariance: Matrix | None = None, variances: Numbers | None = None
    ) -> None:
        if dim is None:
            lengths = [len(as_list(given)) for given in (variances, covariance) if is_list(given)]
            dim = lengths[0] if lengths else _USUAL_DIM
        count = whole("task.dim", dim, 1, self.most_features)
        object.__setattr__(self, "dim", count)
        object.__setattr__(self, "covariance", None if covariance is None else _covariance(covariance, count))
        spreads = None if variances is None else per_coefficient("task.variances", variances, count, 0)
        object.__setattr__(self, "variances", spreads)

    @cached_property
    def factor(self) -> Floats:
        if self.covariance is None:
            return np.eye(self.dim)
        with one_core() if self.is_wide else nullcontext():
            return np.linalg.cholesky(self.covariance).astype(float)

    def parameters(self, standard: Floats, scale: Scale) -> Floats:
        if self.variances is None:
            return super().parameters(standard, scale)
        standard *= np.sqrt(self.variances)[:, None]
        return standard

    def trial_data(self) -> tuple[Floats, Floats]:
        rng = np.random.default_rng(0)
        x = rng.standard_normal((50 + 5 * self.dim, self.dim))
        return x, x[:, 0] + rng.standard_normal(len(x))

    def effective_sizes(self, n: Floats) -> Floats:
        if n.min() <= self.dim + 1:
            raise InputError(f"estimated weights need all sizes above task.dim + 1, which is {self.dim + 1}")
        return n - self.dim - 1


def per_coefficient(key: str, value: object, dim: int, low: float = -1e50) -> tuple[float, ...]:
    values = listed(key, value) if is_list(value) else [value] * dim
    if len(values) != dim:
        raise InputError(f"{key} has {len(values)} values, but task.dim is {dim}")
    return tuple(real(key, v, low) for v in values)


def _covariance(value: object, dim: int) -> tuple[tuple[float, ...], ...] | None:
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
