"""The hashes behind Blender's procedural textures. Any other would give other patterns."""

from typing import NamedTuple

from ...compiler import (
    Float4,
    Int4,
    any_lane,
    float_as_bits,
    inline,
    kernel,
    noinline,
    shuffle,
    where,
)
from .instruction_set import OPTION_BITS

LANES = Float4(0.0, 1.0, 2.0, 3.0)
JENKINS_SEED = 0xDEADBEEF + 13 - 2**32
PCG_MULTIPLIER, PCG_INCREMENT = 1664525, 1013904223


class Points(NamedTuple):
    """Four points in up to four dimensions, one in each lane."""

    x: Float4
    y: Float4
    z: Float4
    w: Float4


@inline
def option(mode: int, index: int) -> int:
    """One of the options that are packed into a pattern's mode."""
    return (mode >> OPTION_BITS * index) & ((1 << OPTION_BITS) - 1)


@inline
def first_lanes(value: Float4, count: int) -> Float4:
    """Keeps the first `count` lanes, and sets the others to zero."""
    return where(count > LANES, value, 0.0)


@inline
def _rotated(bits: Int4, count: int) -> Int4:
    return (bits << count) | (bits >> (32 - count))


@inline
def _stir(a: Int4, b: Int4, c: Int4, count: int) -> tuple[Int4, Int4, Int4]:
    return b, c + b, (a - c) ^ _rotated(c, count)


@inline
def jenkins(x: Int4, y: Int4, z: Int4, w: Int4, words: Int4) -> Int4:
    """lookup3 (Jenkins 2006) of one to four words in each lane. Unused words must be 0."""
    seed = (words << 2) + JENKINS_SEED
    a, b, c = seed + x, seed + y, seed + z
    if any_lane(words == 4):
        p, q, r = a, b, c
        for count in (4, 6, 8, 16, 19, 4):
            p, q, r = _stir(p, q, r, count)
        a, b, c = where(words == 4, p + w, a), where(words == 4, q, b), where(words == 4, r, c)
    c = (c ^ b) - _rotated(b, 14)
    a = (a ^ c) - _rotated(c, 11)
    b = (b ^ a) - _rotated(a, 25)
    c = (c ^ b) - _rotated(b, 16)
    a = (a ^ c) - _rotated(c, 4)
    b = (b ^ a) - _rotated(a, 14)
    return (c ^ b) - _rotated(b, 24)


@inline
def _fraction(bits: Int4) -> Float4:
    return Float4(bits & 0x7FFFFFFF) * 2.0**-31


@noinline
def hash_floats(x: Float4, y: Float4, z: Float4, w: Float4, words: Int4) -> Float4:
    """A number from 0 to 1 for the key in each lane."""
    bits = jenkins(float_as_bits(x), float_as_bits(y), float_as_bits(z), float_as_bits(w), words)
    return _fraction(bits >> 1)


@inline
def hash_integer(key: int) -> float:
    """A number from 0 to 1."""
    unused = Int4(0)
    return _fraction(jenkins(Int4(key), unused, unused, unused, Int4(1)) >> 1).x


@kernel
def hash_color(key: Float4, dimensions: int) -> Float4:
    """Three numbers from 0 to 1, from the key's first lanes."""
    if dimensions == 4:
        x, y = shuffle(key, 0, 2, 3, 0), shuffle(key, 1, 0, 2, 0)
        return hash_floats(x, y, shuffle(key, 2, 3, 1, 0), shuffle(key, 3, 1, 0, 0), Int4(4))
    # The second and third hash the key with a 1 and a 2 appended.
    zero = Float4(0.0)
    y = LANES if dimensions == 1 else Float4(key.y)
    z = zero if dimensions == 1 else LANES if dimensions == 2 else Float4(key.z)
    w = LANES if dimensions == 3 else zero
    return hash_floats(Float4(key.x), y, z, w, Int4(0, 1, 1, 1) + dimensions)


@inline
def _signed_fold(v: Int4) -> Int4:
    """Blender shifts with the sign here, where the paper does not."""
    return v ^ (v >> 16) ^ where(v < 0, Int4(-0x10000), 0)


@inline
def _pcg_mix(x: Int4, y: Int4, z: Int4, w: Int4, dimensions: int) -> tuple[Int4, Int4, Int4, Int4]:
    if dimensions == 2:
        x += y * PCG_MULTIPLIER
        return x, y + x * PCG_MULTIPLIER, z, w
    x += y * (z if dimensions == 3 else w)
    y += z * x
    z += x * y
    return x, y, z, w + y * z


@inline
def pcg(cells: Points, dimensions: int) -> Points:
    """Numbers from 0 to 1 for cells in two to four dimensions (Jarzynski and Olano 2020)."""
    x, y, z, w = _pcg_mix(
        Int4(cells.x) * PCG_MULTIPLIER + PCG_INCREMENT,
        Int4(cells.y) * PCG_MULTIPLIER + PCG_INCREMENT,
        Int4(cells.z) * PCG_MULTIPLIER + PCG_INCREMENT,
        Int4(cells.w) * PCG_MULTIPLIER + PCG_INCREMENT,
        dimensions,
    )
    x, y, z, w = _pcg_mix(
        _signed_fold(x), _signed_fold(y), _signed_fold(z), _signed_fold(w), dimensions
    )
    return Points(_fraction(x), _fraction(y), _fraction(z), _fraction(w))


@noinline
def jenkins_points(cells: Points, dimensions: int) -> Points:
    """A number from 0 to 1 for each axis of each cell. Unused axes must be 0."""
    x, y, z, w = cells
    words, one = Int4(dimensions), Float4(1.0)
    first = hash_floats(x, y, z, w, words)
    if dimensions == 1:
        return Points(first, y, z, w)
    if dimensions == 2:
        return Points(first, hash_floats(x, y, one, w, words + 1), z, w)
    if dimensions == 3:
        second, third = (
            hash_floats(x, y, z, one, words + 1),
            hash_floats(x, y, z, one * 2, words + 1),
        )
        return Points(first, second, third, w)
    second, third = hash_floats(w, x, y, z, words), hash_floats(z, w, x, y, words)
    return Points(first, second, third, hash_floats(y, z, w, x, words))
