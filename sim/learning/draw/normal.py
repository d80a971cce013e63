"""Normal draws by Marsaglia and Tsang's ziggurat, with NumPy's tables and its generator SFC64.

The values are those of `Generator.standard_normal`, bit for bit. NumPy and numba call through a pointer for each word,
and branch on each draw's sign, which the processor guesses wrongly half of the time. Here the generator's four words
stay in registers, and the sign comes with the layer's width, from a table.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.np.random import _constants as tables
from numpy.typing import NDArray

from sim.support.compiled import compiled
from sim.support.numeric import Floats

# A word's lowest 8 bits pick one of 256 layers, the next is the sign, and the next 52 are a place in the layer.
_SIGNED_WIDTHS = np.concatenate([tables.wi_double, -tables.wi_double])
_UNDER_CURVE = tables.ki_double.astype(np.int64)
_HEIGHTS = tables.fi_double
_TAIL = tables.ziggurat_nor_r
_TAIL_SCALE = tables.ziggurat_nor_inv_r
_PLACES = 2**52 - 1

# The generator's four words: as NumPy keeps them, and as the kernels pass them on.
Words = NDArray[np.uint64]
_State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


@contextmanager
def words_of(rng: np.random.Generator) -> Iterator[Words]:
    """An SFC64's state, for `draw_normal` to move on. The generator then goes on from there."""
    state: Any = rng.bit_generator.state
    assert state["bit_generator"] == "SFC64"
    yield state["state"]["state"]
    rng.bit_generator.state = state


def fill_normal(rng: np.random.Generator, out: Floats) -> None:
    """The same values as `rng.standard_normal(out=out)`, sooner."""
    with words_of(rng) as words:
        draw_normal(words, out)


@compiled
def draw_normal(words: Words, out: Floats) -> None:
    """Fill `out` with standard normals, and move the generator's `words` on."""
    state = (words[0], words[1], words[2], words[3])
    filled = np.uint64(0)
    while filled < np.uint64(len(out)):
        bits, state = _next(state)
        word = np.int64(bits)
        layer = word & 255
        place = (word >> 9) & _PLACES
        value = place * _SIGNED_WIDTHS[word & 511]
        if place >= _UNDER_CURVE[layer]:
            if layer == 0:
                value, state = _from_tail(state)
                # NumPy takes a tail draw's sign from this other bit.
                value = -value if place & 256 else value
            else:
                height, state = _uniform(state)
                height = _HEIGHTS[layer] + (_HEIGHTS[layer - 1] - _HEIGHTS[layer]) * height
                if not height < math.exp(-0.5 * value * value):
                    continue
        out[filled] = value
        filled += np.uint64(1)
    words[0], words[1], words[2], words[3] = state


@compiled
def _next(state: _State) -> tuple[np.uint64, _State]:
    """One step of Chris Doty-Humphrey's SFC64."""
    a, b, c, count = state
    word = a + b + count
    turned = (c << np.uint64(24)) | (c >> np.uint64(40))
    return word, (b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), turned + word, count + np.uint64(1))


@compiled
def _uniform(state: _State) -> tuple[float, _State]:
    word, state = _next(state)
    return np.int64(word >> np.uint64(11)) * 2.0**-53, state


@compiled
def _from_tail(state: _State) -> tuple[float, _State]:
    """A draw beyond the last layer, by rejection from an exponential."""
    while True:
        first, state = _uniform(state)
        second, state = _uniform(state)
        excess = -_TAIL_SCALE * math.log1p(-first)
        if -2 * math.log1p(-second) > excess * excess:
            return _TAIL + excess, state
