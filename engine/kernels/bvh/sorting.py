"""Puts a node's children in order by looking up a shuffle, which is quicker than sorting them."""

import itertools

import numpy as np

from ...compiler import Int4, inline, load_lanes, shuffle, sum_lanes, where

_COMPARED = (0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3)
_LANE_BITS, _DIAGONAL_BITS = Int4(1, 2, 4, 8), Int4(16, 32, 0, 0)
_COUNT_SHIFT = len(_COMPARED)


def _descending_shuffles() -> np.ndarray:
    """For each outcome of the six comparisons, the bytes that put the greatest key first."""
    orders = np.tile(np.arange(4), (1 << len(_COMPARED), 1))
    # Keys with ties can share an outcome with distinct keys. The latter come last, and so win.
    for keys in sorted(itertools.product(range(4), repeat=4), key=lambda keys: len({*keys})):
        outcome = sum((keys[a] > keys[b]) << bit for bit, (a, b) in enumerate(_COMPARED))
        orders[outcome] = np.argsort(keys)[::-1]
    # Lane n is bytes 4 n to 4 n + 3.
    return (orders * 0x04040404 + 0x03020100).astype(np.int32).ravel()


_SHUFFLES = _descending_shuffles()


@inline
def descending_order(keys: Int4) -> tuple[Int4, int]:
    """The shuffle for `pick_bytes`, and how many of the keys are not negative."""
    outcome = sum_lanes(
        where(keys > shuffle(keys, 1, 2, 3, 0), _LANE_BITS, 0)
        | where(keys > shuffle(keys, 2, 3, 0, 1), _DIAGONAL_BITS, 0)
        | where(keys >= 0, Int4(1 << _COUNT_SHIFT), 0)
    )
    return load_lanes(Int4, _SHUFFLES, 4 * (outcome & 63)), outcome >> _COUNT_SHIFT
