"""A ray, what it hit, and how it came about."""

from ...compiler import Int16, Int32, Struct, Vec3, inline
from ..kinds import RayKind
from ..vector_math import FAR


class Ray(Struct):
    origin: Vec3
    direction: Vec3
    max_distance: float
    time: float  # From 0 to 1 over the shutter.
    visibility: Int32  # It hits only what is visible to one of these `RayKind`s.
    # The triangle, strand or sphere that it leaves, which it cannot hit again. Instance -1 is none.
    skipped_instance: Int32
    skipped_triangle: Int32


class Hit(Struct):
    distance: float  # The ray's `max_distance` if it hit nothing.
    instance: Int32  # -1 for nothing.
    triangle: Int32
    leaf: Int32  # Where the bvh keeps the triangle: a reference, and a lane in its low bits.
    weight1: float  # Barycentric weights of the second and third vertices.
    weight2: float


class RayHistory(Struct):
    """What the Light Path node reads."""

    kind: RayKind  # A transmission ray is a diffuse or a glossy ray as well.
    length: float
    is_singular: bool
    is_reflection: bool
    portal_depth: Int16
    depth: Int32  # Bounces so far. Transparent surfaces do not count.
    diffuse_depth: Int32
    glossy_depth: Int32
    transmission_depth: Int32
    transparent_depth: Int32


@inline
def clear_history(history: RayHistory, kind: RayKind) -> None:
    """For a ray that has met nothing yet, and may be of any length."""
    history.kind, history.length = kind, FAR
    history.is_singular, history.is_reflection = False, False
    history.depth, history.diffuse_depth, history.glossy_depth = 0, 0, 0
    history.transmission_depth, history.transparent_depth, history.portal_depth = 0, 0, 0
