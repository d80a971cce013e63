"""What a method may ask of real records, where a model's predictions are its estimate."""

from enum import Flag, auto
from typing import NamedTuple, Protocol

import numpy as np

from sim.support.numeric import Floats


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
