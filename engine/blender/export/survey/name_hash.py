"""The hashes of names and numbers, from which the info nodes' Random comes. They equal Cycles'."""

import numpy as np


def hash_names(names: list[str]) -> np.ndarray:
    return _hash_numbers(_hash_strings(names))


def random_by_number(numbers: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    return (_hash_numbers(numbers.astype(np.uint32)) / np.iinfo(np.uint32).max).astype(np.float32)


def _hash_numbers(numbers: np.ndarray) -> np.ndarray:
    """The final mix of lookup3 (Jenkins 2006), over each number and a zero."""
    start = np.full(len(numbers), 0xDEADBEEF + (2 << 2) + 13, np.uint32)
    state = [start + numbers, start.copy(), start.copy()]
    for step, rotation in enumerate((14, 11, 25, 16, 4, 14, 24)):
        target, other = state[(step + 2) % 3], state[(step + 1) % 3]
        target ^= other
        target -= (other << np.uint32(rotation)) | (other >> np.uint32(32 - rotation))
    return state[2]


def _hash_strings(names: list[str]) -> np.ndarray:
    """Each name's bytes as the digits of a number in base 37. Leading zeros line the names up."""
    encoded = [name.encode() for name in names]
    width = max(map(len, encoded), default=0)
    digits = np.frombuffer(b"".join([name.rjust(width, b"\0") for name in encoded]), np.uint8)
    values = np.zeros(len(names), np.uint32)
    for column in digits.reshape(len(names), width).T:
        values = values * np.uint32(37) + column
    return values
