"""Owen-scrambled Sobol points, four dimensions at a time (Burley 2020).

Every group of four has its own scramble and its own order, so a path may draw any number of them.
A value depends on nothing but its arguments, which is why threads and machines agree.
"""

import numpy as np

from ...compiler import Float4, Int4, inline, kernel, load_lanes, reverse_bits

_INDEX_BITS = 24  # Later indices start a fresh sequence.
_LOW_32 = 0xFFFFFFFF
_LANE_SALTS = Int4(0x68BC21EB, 0x02E5BE93, 0x367A6F1D, 0x51ED270B)
# For dimensions 2 to 8: a primitive polynomial and the first direction numbers (Joe and Kuo 2008).
_GENERATORS = (
    (0b11, (1,)),
    (0b111, (1, 3)),
    (0b1011, (1, 3, 1)),
    (0b1101, (1, 1, 1)),
    (0b10011, (1, 1, 3, 3)),
    (0b11001, (1, 3, 5, 13)),
    (0b100101, (1, 1, 5, 5, 17)),
)
_TABLE_ROWS = _INDEX_BITS // 8 * 256


def _reversed_sobol_table() -> np.ndarray:
    """For each byte of an index, what it adds to four coordinates. All have their bits reversed.

    The first half of the table is for dimensions 1 to 4, and the second for 5 to 8.
    """
    numbers = [[1] * _INDEX_BITS]
    for polynomial, first_numbers in _GENERATORS:
        m, degree = list(first_numbers), len(first_numbers)
        while len(m) < _INDEX_BITS:
            terms = [m[-k] << k for k in range(1, degree + 1) if polynomial >> (degree - k) & 1]
            m.append(int(np.bitwise_xor.reduce([m[-degree], *terms])))
        numbers.append(m)
    columns = [
        [int(f"{m[bit]:0{bit + 1}b}"[::-1], 2) for m in numbers] for bit in range(_INDEX_BITS)
    ]
    table = np.zeros((_INDEX_BITS // 8, 256, 8), np.int32)
    for bit, column in enumerate(columns):
        table[bit // 8, np.arange(256) & (128 >> bit % 8) != 0] ^= column
    return np.concatenate([table[..., :4], table[..., 4:]]).ravel()


_SOBOL_BYTES = _reversed_sobol_table()


@inline
def mix_seed(seed: int, value: int) -> int:
    """A 32-bit hash of two integers, with the multipliers of lowbias32 (Wellons 2018)."""
    x = (seed ^ (value * 0x9E3779B9 + 0x7F4A7C15)) & _LOW_32
    x = ((x ^ x >> 16) * 0x7FEB352D) & _LOW_32
    x = ((x ^ x >> 15) * 0x846CA68B) & _LOW_32
    return x ^ x >> 16


@inline
def hashed_uniform(seed: int, value: int) -> float:
    """A number in [0, 1), for choices that gain nothing from being stratified."""
    return (mix_seed(seed, value) >> 8) * 2.0**-24


@inline
def _mix_lanes(key: int, salts: Int4) -> Int4:
    seeds = (Int4(key) ^ salts) * 0x2C1B3C6D
    seeds = (seeds ^ seeds >> 15) * 0x297A2D39
    return seeds ^ seeds >> 15


@inline
def hashed_uniforms(key: int) -> Float4:
    """Four such numbers, from a result of `mix_seed`."""
    return Float4(_mix_lanes(key, _LANE_SALTS) * 0x2C1B3C6D >> 8) * 2.0**-24


@inline
def _scramble(x: Int4, seeds: Int4) -> Int4:
    """Flips each bit by a hash of the bits below it (Laine and Karras 2011; Vegdahl 2021)."""
    x ^= x * 0x3D20ADEA
    x += seeds
    x *= seeds >> 16 | 1
    x ^= x * 0x05526C56
    return x ^ x * 0x53A22864


@inline
def _four_dimensions(seed: int, index: int, group: int, half: int) -> Float4:
    key = mix_seed(seed, group + (index >> _INDEX_BITS << 20))
    # The index is Owen-scrambled too, which shuffles the points and keeps them stratified.
    order = reverse_bits(index) + key
    order ^= order * 0x6C50B47C
    order ^= order * 0xB82F1E52
    order ^= order * 0xC7AFE638
    order ^= order * 0x8D22F6E6
    row = half * _TABLE_ROWS
    point = load_lanes(Int4, _SOBOL_BYTES, 4 * (row + (order >> 24 & 255)))
    point ^= load_lanes(Int4, _SOBOL_BYTES, 4 * (row + 256 + (order >> 16 & 255)))
    point ^= load_lanes(Int4, _SOBOL_BYTES, 4 * (row + 512 + (order >> 8 & 255)))
    seeds = _mix_lanes(key, _LANE_SALTS + half * 0x3C6EF372)
    return Float4(reverse_bits(_scramble(point, seeds)) >> 8) * 2.0**-24


@kernel
def sobol(seed: int, index: int, group: int) -> Float4:
    """Point `index` of the sequence named by `seed` and `group`, in [0, 1)."""
    return _four_dimensions(seed, index, group, 0)


@kernel
def sobol_continued(seed: int, index: int, group: int) -> Float4:
    """Dimensions 5 to 8 of the same point, which are stratified together with its first four."""
    return _four_dimensions(seed, index, group, 1)
