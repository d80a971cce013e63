"""Normal draws by Marsaglia and Tsang's ziggurat, on NumPy's bit generator and with NumPy's tables.

The values are those of `Generator.standard_normal`, bit for bit. NumPy and numba branch on each draw's sign,
which the processor guesses wrongly half of the time; here the sign comes with the layer's width, from a table.
"""

import math

import numpy as np
from numba.np.random import _constants as tables
from numba.np.random.generator_core import next_uint64

from sim.support.checks import Floats
from sim.support.compiled import compiled

# A word's lowest 8 bits pick one of 256 layers, the next is the sign, and the next 52 are a place in the layer.
_SIGNED_WIDTHS = np.concatenate([tables.wi_double, -tables.wi_double])
_UNDER_CURVE = tables.ki_double.astype(np.int64)
_HEIGHTS = tables.fi_double
_TAIL, _TAIL_SCALE = tables.ziggurat_nor_r, tables.ziggurat_nor_inv_r
_PLACES = 2**52 - 1


@compiled
def fill_normal(rng: np.random.Generator, out: Floats) -> None:
    """The same values as `rng.standard_normal(out=out)`, sooner."""
    bits, filled = rng.bit_generator, np.uint64(0)
    while filled < len(out):
        word = np.int64(next_uint64(bits))
        layer, place = word & 255, (word >> 9) & _PLACES
        value = place * _SIGNED_WIDTHS[word & 511]
        if place >= _UNDER_CURVE[layer]:
            if layer == 0:
                # NumPy takes a tail draw's sign from this other bit.
                value = -_from_tail(rng) if place & 256 else _from_tail(rng)
            elif not _in_wedge(rng, layer, value):
                continue
        out[filled] = value
        filled += np.uint64(1)


@compiled
def _in_wedge(rng: np.random.Generator, layer: np.int64, value: float) -> bool:
    """Whether a random height in this layer lies under the density at `value`."""
    low, high = _HEIGHTS[layer], _HEIGHTS[layer - 1]
    return bool(low + (high - low) * rng.random() < math.exp(-0.5 * value * value))


@compiled
def _from_tail(rng: np.random.Generator) -> float:
    """A draw beyond the last layer, by rejection from an exponential."""
    while True:
        excess = -_TAIL_SCALE * math.log1p(-rng.random())
        if -2 * math.log1p(-rng.random()) > excess * excess:
            return float(_TAIL + excess)
