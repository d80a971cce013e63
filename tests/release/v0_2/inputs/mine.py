"""Plug-ins whose results commit 396686b stored. Their keys hash this file, so it must never change."""

import numpy as np


def blend(members, lam=1.0):
    shared = np.average(members.estimates, axis=1, weights=members.sizes, keepdims=True)
    return (members.estimates + lam * shared) / (1 + lam)


def blend_error(sizes, local_errors, bias, lam=1.0):
    shares = lam / (1 + lam) * sizes / sizes.sum()
    own = 1 / (1 + lam) + shares
    terms = shares**2 * (local_errors + bias)
    return own**2 * local_errors + bias * (1 - own) ** 2 + terms.sum() - terms


blend.theory = blend_error


def median(x, y):
    return [np.median(y)]


def total(errors, sizes):
    return errors.sum()


def spread(errors, sizes):
    return errors.max() - errors.min()


def absolute(y, predicted):
    return abs(y - predicted)
