"""The methods on real records, where a model's predictions are its estimate."""

from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from sim.learning.methods.own import Members, OwnMethod
from sim.learning.methods.pooled import Pooled
from sim.learning.methods.weighted import Coarse, Local, Uniform
from sim.model.fits import Consumes
from sim.model.method import Method
from sim.support.checks import InputError
from sim.support.numeric import Floats, Ints


class Reads(Flag):
    """The parts of `HeldOut` that a method uses. Only those that some method reads are computed."""

    OWN = auto()
    AVERAGE = auto()
    EVERY_MODEL = auto()
    CROSS_VALIDATED = auto()
    POOLED = auto()


class CrossValidated(NamedTuple):
    """Some of a site's training rows, each predicted by models that did not see it, beside the true outcomes."""

    own: Floats
    average: Floats
    truth: Floats


class HeldOut(Protocol):
    """One site's test rows in one split. Predictions are [row, class], or [row, 1] for a number."""

    @property
    def site(self) -> int: ...

    @property
    def sizes(self) -> Floats:
        """Every site's number of training rows."""

    def stream(self, use: object) -> np.random.Generator:
        """The same generator, each time that it is asked for this use at this site in this split."""

    def own(self) -> Floats:
        """The predictions of the site's own model."""

    def average(self) -> Floats:
        """The average of all sites' models' predictions, weighted by `sizes`."""

    def every_model(self) -> Floats:
        """Each site's model's predictions, as [site, row, class]."""

    def cross_validated(self) -> CrossValidated: ...

    def pooled(self) -> Floats:
        """The predictions of one model that was trained on all sites' training rows."""


class Predictor(NamedTuple):
    """One site's predictions for its test rows when all sites federate, and what they are made from."""

    reads: Reads
    predict: Callable[[HeldOut], Floats]


def _coarse(held_out: HeldOut) -> Floats:
    """Real records have no formula for w, so it is the one in [0, 1] of least cross-validated squared error."""
    own, average, truth = held_out.cross_validated()
    gap = own - average
    w = 1.0
    if gap.any():
        w = float(np.clip((gap * (truth - average)).sum() / (gap * gap).sum(), 0, 1))
    return w * held_out.own() + (1 - w) * held_out.average()


def _by_users_method(method: OwnMethod, held_out: HeldOut) -> Floats:
    """It sees a test row as a replicate, and a class as a coefficient."""
    estimates = held_out.every_model().transpose(1, 0, 2)
    sites = list(range(len(held_out.sizes)))

    def seen_in(rows: Ints) -> Members:
        rng = held_out.stream(["method", sites])
        return Members(held_out.sizes.astype(float), estimates[rows], players=tuple(sites), rng=rng)

    return method.models(estimates, seen_in)[:, held_out.site]


# They come first in the table, in this order.
STANDARD_METHODS: dict[Method, Predictor] = {
    Local(): Predictor(Reads.OWN, lambda held_out: held_out.own()),
    Uniform(): Predictor(Reads.AVERAGE, lambda held_out: held_out.average()),
    Coarse(): Predictor(Reads.OWN | Reads.AVERAGE | Reads.CROSS_VALIDATED, _coarse),
    Pooled(): Predictor(Reads.POOLED, lambda held_out: held_out.pooled()),
}


def predictor_of(method: Method) -> Predictor:
    """A method that needs what real records do not give is refused."""
    if isinstance(method, OwnMethod) and method.consumes is Consumes.ESTIMATES:
        return Predictor(Reads.EVERY_MODEL, partial(_by_users_method, method))
    if method in list(STANDARD_METHODS):
        return STANDARD_METHODS[method]
    needs = "each site's expected error" if method.needs_local_errors else "the sites' statistics or records"
    usable = ", ".join(each.name for each in STANDARD_METHODS)
    raise InputError(
        f"method {method.name} needs {needs}, but on real records a method sees only the sites' sizes and their "
        f"models' predictions. Take {usable}, or a function of those two"
    )
