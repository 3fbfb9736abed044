"""The hashes behind Blender's procedural textures. Any other would give other patterns."""

from ..backend import Float4, Int4, any_lane, float_as_bits, inline, kernel, shuffle, where
from ..node_kinds import OPTION_BITS

LANES = Float4(0.0, 1.0, 2.0, 3.0)
JENKINS_SEED = 0xDEADBEEF + 13 - 2**32


@inline
def option(mode: int, index: int) -> int:
    return (mode >> OPTION_BITS * index) & ((1 << OPTION_BITS) - 1)


@inline
def first_lanes(value: Float4, count: int) -> Float4:
    """The others become zero."""
    return where(count > LANES, value, 0.0)


@inline
def lane_sum(value: Float4) -> float:
    return (value.x + value.y) + (value.z + value.w)


@inline
def _rotated(bits: Int4, count: int) -> Int4:
    return (bits << count) | (bits >> (32 - count))


@inline
def _stir(a: Int4, b: Int4, c: Int4, count: int) -> tuple[Int4, Int4, Int4]:
    return b, c + b, (a - c) ^ _rotated(c, count)


@kernel
def jenkins(x: Int4, y: Int4, z: Int4, w: Int4, words: Int4) -> Int4:
    """Bob Jenkins' lookup3 of a key of one to four words in each lane. Unused words must be 0."""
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


@kernel
def hash_floats(x: Float4, y: Float4, z: Float4, w: Float4, words: Int4) -> Float4:
    """A number from 0 to 1 for the key in each lane."""
    bits = jenkins(float_as_bits(x), float_as_bits(y), float_as_bits(z), float_as_bits(w), words)
    return Float4(bits >> 1) * 2.0**-31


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
def hash_position(key: Float4, dimensions: int) -> Float4:
    """A number from 0 to 1 for each dimension."""
    if dimensions < 4:
        return hash_color(key, dimensions)
    x, y = shuffle(key, 0, 3, 2, 1), shuffle(key, 1, 0, 3, 2)
    return hash_floats(x, y, shuffle(key, 2, 1, 0, 3), shuffle(key, 3, 2, 1, 0), Int4(4))


@inline
def _entangle(v: Int4, dimensions: int) -> Int4:
    x, y, z, w = v.x, v.y, v.z, v.w
    if dimensions == 2:
        x += y * 1664525
        y += x * 1664525
    else:
        x += y * (z if dimensions == 3 else w)
        y += z * x
        z += x * y
        w += y * z
    return Int4(x, y, z, w)


@inline
def hash_cell(cell: Float4, dimensions: int) -> Float4:
    """PCG in two to four dimensions (Jarzynski and Olano 2020), with Blender's signed shift."""
    v = _entangle(Int4(cell) * 1664525 + 1013904223, dimensions)
    v ^= where(v < 0, (v >> 16) | -0x10000, v >> 16)
    return Float4(_entangle(v, dimensions) & 0x7FFFFFFF) * 2.0**-31
