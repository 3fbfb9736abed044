"""Small helpers for numbers, vectors and transforms that every kernel shares."""

import math

from ..compiler import (
    Array,
    Float4,
    Struct,
    Triple,
    Vec3,
    copysign,
    floor,
    inline,
    maximum,
    minimum,
    shuffle,
    sqrt,
)

PI = math.pi
TAU = math.tau
ZERO = Vec3(0.0)
FAR = 1e30  # Beyond any scene, yet finite when doubled.
BELOW_ONE = 1 - 2**-24  # The largest float under 1.


class Transform(Struct):
    """An affine map, as the images of the axes and of the origin."""

    x_axis: Vec3
    y_axis: Vec3
    z_axis: Vec3
    origin: Vec3


@inline
def dot(a: Vec3, b: Vec3) -> float:
    product = a * b
    return product.x + product.y + product.z


@inline
def cross(a: Vec3, b: Vec3) -> Vec3:
    return shuffle(a * shuffle(b, 1, 2, 0) - shuffle(a, 1, 2, 0) * b, 1, 2, 0)


@inline
def length(v: Vec3) -> float:
    return sqrt(dot(v, v))


@inline
def normalize(v: Vec3) -> Vec3:
    """A unit vector; zero stays zero."""
    return v * (1 / sqrt(max(dot(v, v), 1e-37)))


@inline
def hypot(a: float, b: float) -> float:
    return sqrt(a * a + b * b)


@inline
def safe_sqrt(x: float) -> float:
    return sqrt(max(x, 0.0))


@inline
def clamp(x: float, low: float, high: float) -> float:
    """NaN becomes `low`."""
    return min(max(x, low), high)


@inline
def saturate3(v: Triple) -> Triple:
    return minimum(maximum(v, 0.0), 1.0)


@inline
def lerp(a: float, b: float, t: float) -> float:
    return a + (b - a) * t


@inline
def lerp3(a: Triple, b: Triple, t: float) -> Triple:
    return a + (b - a) * t


@inline
def locate(u: float, intervals: int) -> tuple[int, float]:
    """Which of the equal intervals from 0 to 1 holds `u`, and how far along that one it lies."""
    position = clamp(u, 0.0, 1.0) * intervals
    index = min(int(position), intervals - 1)
    return index, position - index


@inline
def smoothstep(t: float) -> float:
    t = clamp(t, 0.0, 1.0)
    return t * t * (3 - 2 * t)


@inline
def max_component(v: Triple) -> float:
    return max(v[0], v[1], v[2])


@inline
def min_component(v: Triple) -> float:
    return min(v[0], v[1], v[2])


@inline
def average(v: Triple) -> float:
    return (v[0] + v[1] + v[2]) * (1 / 3)


@inline
def reflect(outgoing: Vec3, normal: Vec3) -> Vec3:
    """The mirror image of a direction that points away from the surface."""
    return normal * (2 * dot(outgoing, normal)) - outgoing


@inline
def orthonormal_basis(normal: Vec3) -> tuple[Vec3, Vec3]:
    """Two tangents that make a right-handed frame with a unit normal (Duff et al. 2017)."""
    sign = copysign(1.0, normal.z)
    a = -1 / (sign + normal.z)
    b = normal.x * normal.y * a
    tangent = Vec3(1 + sign * normal.x * normal.x * a, sign * b, -sign * normal.x)
    return tangent, Vec3(b, sign + normal.y * normal.y * a, -normal.y)


@inline
def around(axis: Vec3, local_direction: Vec3) -> Vec3:
    """A direction given in a frame whose z is the unit `axis`."""
    tangent, bitangent = orthonormal_basis(axis)
    return tangent * local_direction.x + bitangent * local_direction.y + axis * local_direction.z


@inline
def cos_sin_turns(turns: float) -> tuple[float, float]:
    """Cosine and sine of an angle in whole turns, to 2e-7, in a fraction of libm's time."""
    phase = Float4(turns) + Float4(0.25, 0.0, 0.0, 0.0)
    phase -= floor(phase + 0.5)
    x = copysign(0.25 - abs(0.25 - abs(phase)), phase) * TAU  # Folded onto a quarter turn.
    x2 = x * x
    tail = 1 / 120 + x2 * (-1 / 5040 + x2 * (1 / 362880 - x2 * (1 / 39916800)))
    sine = x + x * x2 * (-1 / 6 + x2 * tail)
    return sine.x, sine.y


@inline
def transform_direction(transform: Transform, v: Vec3) -> Vec3:
    return transform.x_axis * v.x + transform.y_axis * v.y + transform.z_axis * v.z


@inline
def transform_point(transform: Transform, point: Vec3) -> Vec3:
    return transform_direction(transform, point) + transform.origin


@inline
def transform_transposed(transform: Transform, v: Vec3) -> Vec3:
    """Applies the transpose. With the inverse of a map, that carries normals along the map."""
    return Vec3(dot(transform.x_axis, v), dot(transform.y_axis, v), dot(transform.z_axis, v))


@inline
def interpolate_motion(result: Transform, steps: Array[Transform], time: float) -> None:
    """Blends two or more keyframes, which are evenly spaced over times from 0 to 1."""
    step, t = locate(time, len(steps) - 1)
    a, b = steps[step], steps[step + 1]
    result.x_axis = lerp3(a.x_axis, b.x_axis, t)
    result.y_axis = lerp3(a.y_axis, b.y_axis, t)
    result.z_axis = lerp3(a.z_axis, b.z_axis, t)
    result.origin = lerp3(a.origin, b.origin, t)


@inline
def invert_transform(result: Transform, transform: Transform) -> None:
    x, y, z, origin = transform.x_axis, transform.y_axis, transform.z_axis, transform.origin
    scale = 1 / dot(x, cross(y, z))
    row0, row1, row2 = cross(y, z) * scale, cross(z, x) * scale, cross(x, y) * scale
    result.x_axis = Vec3(row0.x, row1.x, row2.x)
    result.y_axis = Vec3(row0.y, row1.y, row2.y)
    result.z_axis = Vec3(row0.z, row1.z, row2.z)
    result.origin = -transform_direction(result, origin)
