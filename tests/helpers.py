import numpy as np

from sim.learning.methods.weighted import Weighted

BITS = ["replicates", "measured", "se", "z"]


def same_bits(first, second):
    return len(first) > 0 and np.array_equal(first[BITS], second[BITS], equal_nan=True)


def measured(table, method):
    return table.loc[table["method"] == method, "measured"].to_numpy()


def formula_off_by_two_percent(patch):
    right = Weighted.errors
    patch.setattr(Weighted, "errors", lambda *arguments: 1.02 * right(*arguments))
