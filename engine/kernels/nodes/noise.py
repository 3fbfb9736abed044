"""The Noise Texture: gradient noise (Perlin 2002), summed into fractals (Ebert et al. 2003)."""

from ...compiler import Float4, Int4, any_lane, floor, inline, noinline, where
from ..lane_math import lane_sum
from ..vector_math import clamp, lerp
from .arithmetic import truncate
from .hashes import first_lanes, jenkins, option
from .instruction_set import Fractal

MAX_DETAIL = 15.0
PERIOD = 100000.0  # Coordinates wrap round here, before floats grow too coarse.
AMPLITUDES = Float4(0.25, 0.6616, 0.982, 0.8344)  # Bring each dimension's range to -1 to 1.
CORNER_X = Float4(0.0, 1.0, 0.0, 1.0)
CORNER_Y = Float4(0.0, 0.0, 1.0, 1.0)


@inline
def _signed(value: Float4, bits: Int4, bit: int) -> Float4:
    return where((bits & bit) != 0, -value, value)


@inline
def _slopes(bits: Int4, x: Float4, y: Float4, z: Float4, w: Float4, dimensions: int) -> Float4:
    """Each lane's offset from a corner, times the gradient that the corner's hash picks."""
    if dimensions == 3:
        choice = bits & 15
        second = where(choice < 4, y, where((choice | 2) == 14, x, z))
        return _signed(where(choice < 8, x, y), bits, 1) + _signed(second, bits, 2)
    if dimensions == 2:
        keep = (bits & 4) == 0
        return _signed(where(keep, x, y), bits, 1) + _signed(2 * where(keep, y, x), bits, 2)
    if dimensions == 1:
        return _signed(Float4((bits & 7) + 1) * x, bits, 8)
    choice = bits & 31
    total = _signed(where(choice < 24, x, y), bits, 1) + _signed(where(choice < 16, y, z), bits, 2)
    return total + _signed(where(choice < 8, z, w), bits, 4)


@inline
def _square(cell: Int4, inside: Float4, k: int, m: int, dimensions: int) -> Float4:
    """The four corners in x and y, `k` cells along z and `m` along w."""
    x, y = Int4(CORNER_X) + cell.x, Int4(CORNER_Y) + cell.y
    bits = jenkins(x, y, Int4(cell.z + k), Int4(cell.w + m), Int4(dimensions))
    z, w = Float4(inside.z - k), Float4(inside.w - m)
    return _slopes(bits, inside.x - CORNER_X, inside.y - CORNER_Y, z, w, dimensions)


@inline
def _perlin(position: Float4, dimensions: int) -> float:
    """From -1 to 1."""
    if any_lane(abs(position) >= PERIOD):
        wrapped = position - PERIOD * truncate(position / PERIOD)
        position = where(abs(position) < 1e6, wrapped, wrapped + 0.5)
    position = first_lanes(position, dimensions)
    corner = floor(position)
    cell, inside = Int4(corner), position - corner
    fade = inside * inside * inside * (inside * (inside * 6 - 15) + 10)
    total = Float4(0.0)
    for m in range(2 if dimensions == 4 else 1):
        squares = _square(cell, inside, 0, m, dimensions)
        if dimensions >= 3:
            squares += (_square(cell, inside, 1, m, dimensions) - squares) * fade.z
        total += squares * (fade.w if m else 1 - fade.w)
    weights = abs((1 - CORNER_X - fade.x) * (1 - CORNER_Y - fade.y))
    return lane_sum(total * weights) * AMPLITUDES[dimensions - 1]


@noinline
def noise(mode: int, position: Float4, octaves: Float4, shape: Float4) -> float:
    """A fractional detail blends between the results with and without one more octave.

    Options: dimensions, `Fractal`. `octaves`: detail, roughness, lacunarity. `shape`: offset, gain.
    """
    dimensions, fractal = option(mode, 0), option(mode, 1)
    detail, roughness = clamp(octaves.x, 0.0, MAX_DETAIL), max(octaves.y, 0.0)
    offset, gain = shape.x, shape.y
    if fractal == Fractal.RIDGED_MULTIFRACTAL:
        detail = floor(detail)
    count = int(-floor(-detail)) + 1
    value = 1.0 if fractal == Fractal.MULTIFRACTAL else 0.0
    frequency, amplitude, total_amplitude, weight, before = 1.0, 1.0, 0.0, 1.0, 0.0
    for octave in range(count):
        place = position * frequency
        # Three dimensions, the usual case, get their own inlined copy, which runs faster.
        signal = _perlin(place, 3) if dimensions == 3 else _perlin(place, dimensions)
        before = value
        if fractal == Fractal.FBM:
            value += signal * amplitude
        elif fractal == Fractal.NORMALIZED_FBM:
            total_amplitude += amplitude
            value = lerp(value, 0.5 * signal + 0.5, amplitude / total_amplitude)
        elif fractal == Fractal.MULTIFRACTAL:
            value *= signal * amplitude + 1
        elif fractal == Fractal.HETERO_TERRAIN:
            value += (signal + offset) * amplitude * (value if octave else 1.0)
        elif fractal == Fractal.RIDGED_MULTIFRACTAL:
            signal = (offset - abs(signal)) ** 2 * weight
            value += signal * amplitude
            weight = clamp(signal * gain, 0.0, 1.0)
        elif weight > 0.001:  # HYBRID_MULTIFRACTAL.
            signal = (signal + offset) * amplitude * min(weight, 1.0)
            value += signal
            weight = signal * gain
        frequency *= octaves.z
        amplitude *= roughness
    return lerp(value, before, count - 1 - detail)
