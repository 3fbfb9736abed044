"""Instructions that depend on their operands alone, and so can be folded ahead of a render."""

from ...compiler import (
    Array,
    Float4,
    Int4,
    Vec3,
    copysign,
    cos,
    entry,
    exp,
    floor,
    inline,
    log,
    maximum,
    minimum,
    noinline,
    sin,
    sqrt,
    where,
    with_lane,
)
from ..lane_math import arctan2, safe_divide
from ..vector_math import PI, TAU, clamp, cross, dot, max_component, min_component, normalize
from .hashes import hash_color
from .instruction_set import Op


@inline
def truncate(value: Float4) -> Float4:
    return copysign(floor(abs(value)), value)


@inline
def _equirectangular(d: Float4) -> Float4:
    angles = arctan2(Float4(d.y, d.z, 0.0, 0.0), Float4(d.x, sqrt(d.x * d.x + d.y * d.y), 1.0, 1.0))
    return angles * Float4(-1 / TAU, 1 / PI, 0.0, 0.0) + 0.5


@inline
def _decode_srgb(color: Float4) -> Float4:
    base = (color + 0.055) * (1 / 1.055)
    s = sqrt(maximum(base, 0.0))  # The polynomial is within 0.02% of s**0.8, up to white.
    power = 0.0437384 + s * (1.2635065 + s * (-0.5470775 + s * (0.3310702 - s * 0.0912376)))
    return with_lane(where(color < 0.04045, color * (1 / 12.92), base * base * power), 3, color.w)


@inline
def _power(base: float, exponent: float) -> float:
    if exponent == 0:
        return 1.0
    if base == 0 or (base < 0 and exponent != floor(exponent)):
        return 0.0
    return base**exponent


@noinline
def _fresnel(cosine: float, ior: float) -> float:
    """The Fresnel node. Unlike the BSDFs' formula, it must take any cosine and any ior."""
    c = abs(cosine)
    g_squared = ior * ior - 1 + c * c
    if not g_squared > 0:
        return 1.0
    g = sqrt(g_squared)
    across, ratio = (g - c) / (g + c), (c * (g + c) - 1) / (c * (g - c) + 1)
    return 0.5 * across * across * (1 + ratio * ratio)


@noinline
def _rgb_to_hsv(rgb: Vec3) -> Vec3:
    value = max_component(rgb)
    chroma = value - min_component(rgb)
    if value == 0 or chroma == 0:
        return Vec3(0.0, 0.0, value)
    if rgb.x == value:
        sixths = (rgb.y - rgb.z) / chroma
    elif rgb.y == value:
        sixths = 2 + (rgb.z - rgb.x) / chroma
    else:
        sixths = 4 + (rgb.x - rgb.y) / chroma
    return Vec3(sixths / 6 + (sixths < 0), chroma / value, value)


@noinline
def _hsv_to_rgb(hsv: Vec3) -> Vec3:
    hue = hsv.x
    if not 0 <= hue <= 1:  # Blender does not wrap round: it repeats the last sixth.
        hue = (5 + hue * 6 % 1) / 6
    phase = (Vec3(5.0, 3.0, 1.0) + hue * 6) * (1 / 6)
    phase = (phase - floor(phase)) * 6
    return hsv.z * (1 - hsv.y * maximum(minimum(minimum(phase, 4 - phase), 1.0), 0.0))


@inline
def _checker(position: Float4) -> float:
    # The nudge keeps a face that lies on a whole coordinate from flickering between two cells.
    cell = Int4(floor((position + 0.000001) * 0.999999))
    return (cell.x ^ cell.y ^ cell.z) & 1


@inline
def _ramp(table: Array[Float4], first: int, row: float, last_row: float) -> Float4:
    row = clamp(row, 0.0, last_row)
    below = int(min(row, last_row - 1))
    low = table[first + below]
    return low + (table[first + below + 1] - low) * (row - below)


@inline
def compute(op: int, mode: int, a: Float4, b: Float4, c: Float4, tables: Array[Float4]) -> Float4:
    """For the instructions that have a table, `mode` is where it starts."""
    if op == Op.ADD:
        return a + b
    if op == Op.SUBTRACT:
        return a - b
    if op == Op.MULTIPLY:
        return a * b
    if op == Op.DIVIDE:
        return safe_divide(a, b)
    if op == Op.MULTIPLY_ADD:
        return a * b + c
    if op == Op.MINIMUM:
        return minimum(a, b)
    if op == Op.MAXIMUM:
        return maximum(a, b)
    if op == Op.CLAMP:
        return minimum(maximum(a, b), c)
    if op == Op.MIX:
        return a * (1 - c) + b * c
    if op == Op.FLOOR:
        return floor(a)
    if op == Op.TRUNCATE:
        return truncate(a)
    if op == Op.ABSOLUTE:
        return abs(a)
    if op == Op.SQUARE_ROOT:
        return sqrt(maximum(a, 0.0))
    if op == Op.LESS:
        return where(a < b, Float4(1.0), 0.0)
    if op == Op.SELECT:
        return where(a != 0, b, c)
    if op == Op.ARCTAN2:
        return arctan2(a, b)
    if op == Op.POWER:
        return Float4(_power(a.x, b.x))
    if op == Op.LOGARITHM:
        return Float4(log(a.x) if a.x > 0 else 0.0)
    if op == Op.EXPONENTIAL:
        return Float4(exp(a.x))
    if op == Op.SINE:
        return Float4(sin(a.x))
    if op == Op.COSINE:
        return Float4(cos(a.x))
    if op == Op.FRESNEL:
        return Float4(_fresnel(a.x, b.x))
    if op == Op.LANE:
        return Float4(a[mode])
    if op == Op.WITH_LANE:
        return with_lane(a, mode, b.x)
    if op == Op.DOT:
        return Float4(dot(Vec3(a), Vec3(b)))
    if op == Op.CROSS:
        return Float4(cross(Vec3(a), Vec3(b)))
    if op == Op.NORMALIZE:
        return Float4(normalize(Vec3(a)))
    if op == Op.TRANSFORM:
        return (
            tables[mode] * a.x + tables[mode + 1] * a.y + tables[mode + 2] * a.z + tables[mode + 3]
        )
    if op == Op.RAMP:
        return _ramp(tables, mode, a.x, b.x)
    if op == Op.RGB_TO_HSV:
        return Float4(_rgb_to_hsv(Vec3(a)))
    if op == Op.HSV_TO_RGB:
        return Float4(_hsv_to_rgb(Vec3(a)))
    if op == Op.DECODE_SRGB:
        return _decode_srgb(a)
    if op == Op.EQUIRECTANGULAR:
        return _equirectangular(a)
    if op == Op.CHECKER:
        return Float4(_checker(a))
    return hash_color(a, mode)


@entry
def fold(op: int, mode: int, operands: Array[Float4]) -> Float4:
    """One instruction, for Python. Its table, if it has one, follows its three operands."""
    return compute(op, mode, operands[0], operands[1], operands[2], operands)
