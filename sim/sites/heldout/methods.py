"""Which methods can be tried on real records, and the check of what they predict."""

from collections.abc import Iterable

import numpy as np

from sim.learning.methods.catalogue import built_in, resolve_methods
from sim.model.method import Method
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.evaluation import CONSTANT
from sim.sites.heldout.predictors import STANDARD_METHODS, HeldOut, predictor_of
from sim.sites.heldout.responses import Response
from sim.support import plugins
from sim.support.checks import InputError, choice
from sim.support.numeric import Floats

# Some estimators predict in single precision.
_PROBABILITY_ROUNDING = 1e-5


def methods_for_records(entries: Iterable[object]) -> tuple[Method, ...]:
    """The distinct methods among a user's entries. The constant guess is no method, and is passed over."""
    usable = [method.name for method in STANDARD_METHODS]
    wanted = []
    for entry in entries:
        if isinstance(entry, str) and not plugins.is_place(entry) and entry not in built_in():
            choice("methods", entry, [*usable, CONSTANT])
        else:
            wanted.append(entry)
    methods = resolve_methods(wanted) if wanted else []
    for method in methods:
        if method.name == CONSTANT:
            raise InputError(f"method {method.name} is your own but bears a built-in name; rename it")
        predictor_of(method)
    return tuple(methods)


def predictions_of(method: Method, held_out: HeldOut, cohort: Cohort, response: Response) -> Floats:
    """A method's predictions for one site's test rows. Chances and votes must stay probabilities."""
    predicted = predictor_of(method).predict(held_out)
    where = f"at the site {cohort.names[held_out.site]}"
    if not np.isfinite(predicted).all():
        raise InputError(f"method {method.full_name} predicts NaN or an infinite value {where}")
    if cohort.classes is None or response is Response.MARGINS:
        return predicted
    is_negative = predicted.min(axis=1) < -_PROBABILITY_ROUNDING
    is_faulty = is_negative | (abs(predicted.sum(axis=1) - 1) > _PROBABILITY_ROUNDING)
    if is_faulty.any():
        row = ", ".join(f"{chance:.4g}" for chance in predicted[is_faulty.argmax()][:10])
        raise InputError(
            f"method {method.full_name} does not give probabilities: {where} it predicts [{row}] for one row's "
            "classes. They must lie between 0 and 1 and add up to 1, as any average with weights of at least 0 does"
        )
    return predicted
