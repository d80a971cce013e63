"""What a claim, a proof or a search is about: one of the papers' methods by its name, or a user's method or loss."""

from typing import TypeAlias

from sim.game.errors.function import Loss, resolve_loss
from sim.learning.methods.catalogue import built_in, resolve_method
from sim.model.method import Method
from sim.support.checks import InputError

Subject: TypeAlias = str | Method | Loss
_USUAL = "uniform"


def subject_of(method: object = _USUAL, loss: object = None) -> Subject:
    if loss is not None and method != _USUAL:
        raise InputError("a loss takes the place of a method; give one or the other")
    if loss is not None:
        return resolve_loss(loss)
    return method if isinstance(method, str) and method in built_in() else resolve_method(method)


def name_of(subject: Subject) -> str:
    return subject if isinstance(subject, str) else subject.full_name
