"""A cell, which is one setting of the data; and the interfaces of its task and of a learner, which act on cells."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np

from sim.model.distributions import LEAST_DF, Distribution
from sim.model.fits import Consumes, Fit, LocalFits, Records, WideSums
from sim.model.population import Population, looks_heavy_tailed
from sim.model.scale import Scale
from sim.model.scipy_distributions import SciPyDistribution
from sim.model.sizes import Sizes
from sim.model.traits import NO_PARTICULARS, NO_TRAITS, OFFSETS, PRIVACY, Particulars, Traits
from sim.support.checks import (
    InputError,
    exact,
)
from sim.support.identity import stored_as
from sim.support.numeric import Arithmetic, Floats, Number, NumberType, Vector

MAX_DIM = 2000
# Without noise, a loss under this share of σ² is rounding.
_LEAST_LOSS = 1e-20


class Learner(ABC):
    """An instance is a frozen dataclass, whose fields go into the store's keys."""

    name: str
    # It offers `fit_sums` and `fit_wide`, so no record need be kept.
    from_sums: ClassVar[bool] = False
    # Each fit is a call into Python, which is slow and holds the interpreter lock.
    slow: ClassVar[bool] = False
    # It is a user's own code.
    is_users: ClassVar[bool] = False
    # The work of a fit for each value drawn, roughly, in units of one normal draw.
    effort: ClassVar[int] = 1

    @abstractmethod
    def fit(self, records: Records) -> Fit:
        """The coefficients of each replicate's records."""

    @property
    def settings(self) -> dict[str, object]:
        """The values in force, with the defaults."""
        return {each.name: getattr(self, each.name) for each in fields(cast(Any, self))}

    def edition(self, cell: "Cell") -> int:
        """Raised for the cells whose results have changed, so that old and new ones are never merged."""
        return 0

    def fit_sums(self, sums: Floats, n: int) -> Fit:
        """The same from the sums [d, e, replicate] of n records, which may be overwritten."""
        raise NotImplementedError

    def fit_wide(self, sums: WideSums) -> Fit:
        """The same in a wide cell."""
        raise NotImplementedError


class Task(ABC):
    """Draw, fit and score. An instance is a frozen dataclass, whose fields key its random streams."""

    name: str
    dim: int
    # Raised when the last digits of its results change, so that old and new ones are never merged.
    edition: ClassVar[int] = 0
    # Whether μ_e plays a part in its draws.
    uses_mu_e: ClassVar[bool] = True
    # Whether its local error is known to be proportional to μ_e.
    linear_in_mu_e: ClassVar[bool] = False
    # Whether it is the mean task, in which a pooled fit is the average of the fits and the game's theorems hold.
    averages: ClassVar[bool] = False
    # What `gradient` and `residuals` need of the players.
    steps_on: ClassVar[Consumes] = Consumes.STATISTICS

    @abstractmethod
    def draw(self, rng: np.random.Generator, cell: "Cell", player: int, theta: Floats, sd: Floats) -> Iterator[Floats]:
        """A player's records in slabs [record, column, replicate], given θ[coefficient, replicate] and ε."""

    @property
    @abstractmethod
    def learner(self) -> Learner:
        """The task's own fit."""

    @abstractmethod
    def loss(self, cell: "Cell", players: Sequence[int], models: Floats, theta: Floats) -> Floats:
        """The loss [player, replicate] of models [player, coefficient, replicate]."""

    @abstractmethod
    def check(self, cell: "Cell") -> None:
        """Refuse a cell that asks for what this task cannot draw."""

    @property
    def columns(self) -> int:
        """The values in a record."""
        return self.dim + 1

    @property
    def factor(self) -> Floats:
        """The lower-triangular L with L·Lᵀ = Σ; the identity for a task without Σ."""
        return np.eye(self.dim)

    def parameters(self, standard: Floats, scale: Scale) -> Floats:
        """θ[player, coefficient, replicate], from draws of mean 0 and variance 1 that may be overwritten."""
        if scale.sigma2 != 1:
            standard *= math.sqrt(scale.sigma2)
        return standard

    def trial_data(self) -> tuple[Floats, Floats] | None:
        """Easy records (x, y) on which any suitable learner succeeds, if the task knows of some."""
        return None

    # What the theory needs, where it is known.

    @property
    def has_formula(self) -> bool:
        """Whether it offers `local_error` and `bias_unit`."""
        return False

    @property
    def least_size(self) -> int:
        """The task's own fit has a finite error, and `local_error` holds, from so many records on."""
        return 1

    @property
    def light_size(self) -> int:
        """That fit's loss has a tail light enough for a z test from so many records on."""
        return 1

    def is_finite(self, n: int) -> bool:
        """Whether the task's own fit of so many records has a finite error."""
        return True

    def is_light(self, n: int) -> bool:
        return True

    def has_least_norm_formula(self, sizes: Sequence[int]) -> bool:
        """Whether it offers `least_norm_errors` for these sizes, some of which are under `least_size`."""
        return False

    def least_norm_errors(self, n: Vector, scale: Scale, number: NumberType[Arithmetic]) -> tuple[Vector, Vector]:
        """Each player's e, and the share γ of all directions that its records span."""
        raise NotImplementedError

    def local_error(self, n: Number, mu_e: Arithmetic) -> Number:
        """e, for a size or an array of sizes, in the type of number that `mu_e` has."""
        raise NotImplementedError

    def bias_unit(self, scale: Scale, number: NumberType[Number]) -> Number:
        """b, the expected loss of a player's θ about the mean of all, as this type of number."""
        raise NotImplementedError

    def unit_losses(self) -> tuple[Fraction | None, Fraction | None]:
        """The loss of noise of variance 1 in each coefficient, tr Σ; and of an error of 1 in each, the sum of Σ."""
        return None, None

    def particulars(self, traits: Traits, number: NumberType[Arithmetic]) -> Particulars:
        """What these traits mean for this task's errors."""
        if not traits:
            return NO_PARTICULARS
        arrays = traits.arrays(number)
        if not traits.change_the_model:
            return Particulars(arrays)
        trace, total = (number(loss or Fraction(0)) for loss in self.unit_losses())
        sent = arrays[PRIVACY] * trace if traits.has(PRIVACY) else None
        return Particulars(arrays, sent, arrays[OFFSETS] if traits.has(OFFSETS) else None, total)

    def uncovered(self, traits: Traits) -> str | None:
        """The one of these traits that its formulas cannot allow for, if any."""
        if not traits.change_the_model:
            return None
        losses = zip((PRIVACY, OFFSETS), self.unit_losses(), strict=True)
        return next((name for name, loss in losses if traits.has(name) and loss is None), None)

    def check_finite(self, n: int, whose: str) -> None:
        if not self.is_finite(n):
            raise InputError(
                f"sizes has {whose} with n = {n}, but least squares with task.dim = {self.dim} has infinite error from "
                f"n = dim - 1 to dim + 1. Take at least {self.least_size} records, or learner=ridge"
            )

    def check_sizes(self, sizes: Sequence[int]) -> None:
        """Refuse sizes at which the papers' formulas, and so their games, do not hold."""
        if self.least_size > 1 and min(sizes) < self.least_size:
            raise InputError(
                f"sizes has a player with n = {min(sizes)}, but least squares with task.dim = {self.dim} is biased or "
                f"has infinite error for n <= dim + 1; here every size must be at least {self.least_size}"
            )

    # What a task may offer to methods, and as a fast path.

    def is_quadratic(self, cell: "Cell") -> bool:
        """Whether every player has y = xᵀθ + noise with x ~ N(0, Σ) or x = 1, and the loss (t − θ)ᵀΣ(t − θ)."""
        return False

    @property
    def is_wide(self) -> bool:
        """Whether it has so many features that it offers `draw_wide`, and its sums and solves go to BLAS."""
        return False

    def draw_wide(
        self, rng: np.random.Generator, cell: "Cell", player: int, theta: Floats, sd: Floats
    ) -> Iterator[Floats]:
        """As `draw`, but in slabs [replicate, record, column]."""
        raise NotImplementedError

    @property
    def draws_records(self) -> bool:
        """Whether it has `draw_records`."""
        return False

    def draw_records(
        self, rng: np.random.Generator, cell: "Cell", theta: Floats, sd: Floats, lanes: int
    ) -> list[Records]:
        """Every player's records for whole blocks of `lanes` replicates, sooner than `draw` gives them."""
        raise NotImplementedError

    def draw_estimates(self, rng: np.random.Generator, cell: "Cell", theta: Floats, sd: Floats) -> Floats:
        """The task's own fits from their sampling distribution, where `check` admits `sampler=exact`."""
        raise NotImplementedError

    def gradient(self, fits: LocalFits, members: list[int], n: Floats) -> Callable[[Floats], Floats]:
        """The gradient of each member's mean training loss, given models [member, coefficient, replicate]."""
        raise NotImplementedError

    def residuals(self, fits: LocalFits, members: list[int], n: Floats) -> Floats:
        """For each replicate, the members' residual sum of squares, or what stands in for it."""
        raise NotImplementedError

    def effective_sizes(self, n: Floats) -> Floats:
        """μ_e over the sampling variance of one whitened coefficient."""
        raise InputError(f"estimated weights cannot estimate the noise of task {self.name}")


@stored_as("Cell")
@dataclass(frozen=True)
class Cell:
    """What is drawn in every replicate.

    The fields from `noise_factors` on break the papers' assumptions. Each tuple has one value a player.
    """

    task: Task
    sizes: Sizes
    scale: Scale
    prior: Distribution
    noise: Distribution
    noise_variance: str = "constant"
    sampler: str = "records"
    noise_factors: tuple[float, ...] | None = None
    feature_factors: tuple[float, ...] | None = None
    feature_shifts: tuple[float, ...] | None = None
    clusters: tuple[int, ...] | None = None
    correlation: float = 0.0
    traits: Traits = NO_TRAITS
    population: Population | None = None
    # What `noise_variance` names, if that is one of SciPy's distributions.
    noise_levels: SciPyDistribution | None = None

    def draw_population(self, rng: np.random.Generator, replicates: int) -> Floats:
        """θ[replicate, player, coefficient], from the user's function."""
        assert self.population is not None
        scale = self.scale
        of_cell = {"sigma2": float(scale.sigma2), "mu_e": float(scale.mu_e), "r": scale.r}
        offered = {"sizes": np.array(self.sizes, dtype=float), **of_cell, **self.traits.arrays()}
        named = {name: offered[name] for name in self.population.asks_for(self.traits.by_name)}
        return self.population.draw(rng, (replicates, len(self.sizes), self.task.dim), named)

    @cached_property
    def has_heavy_population(self) -> bool:
        if self.population is None:
            return False
        if self.population.df is not None:
            return self.population.df < LEAST_DF
        return looks_heavy_tailed(self.draw_population, len(self.sizes) * self.task.dim)

    @property
    def heavy_noise(self) -> str | None:
        """The key and the value that give the noise too heavy a tail for a z test, if any do."""
        if self.noise.df < LEAST_DF:
            return f"noise {self.noise.label}"
        if self.noise_levels is not None and self.noise_levels.df_as_variance < LEAST_DF:
            return f"noise_variance {self.noise_variance}"
        return None

    @property
    def is_noiseless(self) -> bool:
        return self.task.uses_mu_e and not self.scale.mu_e

    @property
    def least_loss(self) -> float:
        """A loss under this counts as 0. With any noise, `check_rounding` keeps rounding far below the losses."""
        return _LEAST_LOSS * float(self.scale.sigma2) if self.is_noiseless else 0.0

    @property
    def features_differ(self) -> bool:
        return self.feature_factors is not None or self.feature_shifts is not None

    @cached_property
    def is_short(self) -> bool:
        """Whether some player has too few records for the papers' formula of the task's own fit."""
        least = self.task.least_size
        return least > 1 and any(0 < n < least for n in self.sizes)

    def particulars(
        self, local_errors: Vector, number: NumberType[Arithmetic], spanned: Vector | None = None
    ) -> Particulars:
        """With x ~ N(0, c_i·Σ), err_j is c_j times that for local errors of e_i/c_i."""
        given = self.task.particulars(self.traits, number)
        if spanned is not None:
            given = replace(given, spanned=spanned)
        if self.clusters is not None:
            correlation = number(exact("correlation", self.correlation))
            given = replace(given, clusters=np.array(self.clusters), correlation=correlation)
        if self.feature_factors is not None:
            given = replace(given, actual=local_errors / self.loss_factors(number))
        return given

    def loss_factors(self, number: NumberType[Arithmetic]) -> Vector:
        """Each player's c."""
        factors = [number(exact("feature_spread", c)) for c in self.feature_factors or [1] * len(self.sizes)]
        return np.array(factors, dtype=float if number is float else object)

    def sizes_of(self, members: Iterable[int]) -> Floats:
        return np.array([self.sizes[i] for i in members], dtype=float)

    @property
    def draws(self) -> int:
        """The random numbers behind one replicate's parameters and records."""
        parameters = len(self.sizes) * self.task.dim
        if self.sampler == "exact":
            return 2 * parameters
        return parameters + sum(self.sizes) * self.task.columns
