import numpy as np

BITS = ["replicates", "measured", "se", "z"]


def same_bits(first, second):
    return len(first) > 0 and np.array_equal(first[BITS], second[BITS], equal_nan=True)


def measured(table, method):
    return table.loc[table["method"] == method, "measured"].to_numpy()
