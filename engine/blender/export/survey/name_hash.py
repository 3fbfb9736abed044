"""The hash of an object's name, from which Object Info's Random comes. It equals Cycles'."""

import numpy as np

UINT32_MAX = 0xFFFFFFFF


def hash_names(names: list[str]) -> np.ndarray:
    """The final mix of lookup3 (Jenkins 2006), over a simple hash of each name and a zero."""
    start = np.full(len(names), 0xDEADBEEF + (2 << 2) + 13, np.uint32)
    state = [start + np.array([*map(_hash_string, names)], np.uint32), start.copy(), start.copy()]
    for step, rotation in enumerate((14, 11, 25, 16, 4, 14, 24)):
        target, other = state[(step + 2) % 3], state[(step + 1) % 3]
        target ^= other
        target -= (other << np.uint32(rotation)) | (other >> np.uint32(32 - rotation))
    return state[2]


def _hash_string(name: str) -> int:
    value = 0
    for byte in name.encode():
        value = (value * 37 + byte) & UINT32_MAX
    return value
