"""The interfaces of fixed weights: a rule that makes them, and the weights of one partition."""

from abc import ABC, abstractmethod
from typing import ClassVar

from sim.support.numeric import Constant, Flags, Floats, Number


class Weighting(ABC):
    """A rule by which player j keeps a share s_j of its own estimate, and takes the rest from the other members.

    The others are pooled in proportion to p_i. Sizes are n, local errors e, and the bias unit b.
    """

    name: ClassVar[str]
    # Whether any player takes anything from another.
    federates: ClassVar[bool] = True
    # Whether its weights are made from the local errors, and not from the sizes alone.
    needs_local_errors: ClassVar[bool] = False
    # Whether p_i is n_i.
    pools_by_size: ClassVar[bool] = True
    # Whether all members share the size-weighted average. Errors are then linear in r, and in the mean task the
    # greedy algorithm finds the optimum.
    is_average: ClassVar[bool] = False
    # Whether the Fairness paper's bound 2c + 1 holds for it in the mean task.
    is_modular: ClassVar[bool] = False

    def pool_weight(self, n: Number, e: Number, b: Constant) -> Number:
        """p."""
        return n

    @abstractmethod
    def split(self, n: Number, e: Number, mass: Number, pool_error: Number) -> tuple[Number, Number]:
        """s and 1 − s, given the others' Σ p and the error of their pool."""


class Weights(ABC):
    """Every player's weights on all the local estimates."""

    @abstractmethod
    def apply(self, estimates: Floats) -> Floats:
        """Every player's model, from estimates[player, coefficient, replicate]."""

    @abstractmethod
    def count_marked(self, marked: Floats) -> Floats:
        """For each player, how many of the marked players (first axis) have weight in its model."""

    @abstractmethod
    def row(self, player: int) -> Floats:
        """One player's weight on every player's estimate."""

    @property
    @abstractmethod
    def on_own(self) -> Floats:
        """Each player's weight on its own estimate."""

    @property
    @abstractmethod
    def borrows(self) -> Flags:
        """Which players give weight to another."""

    def quadratic_loss(self, estimates: Floats, theta: Floats, factor: Floats) -> Floats | None:
        """The loss (t − θ)ᵀΣ(t − θ) of each model, with Σ = factor·factorᵀ, if there is a quicker way than `apply`."""
        return None
