"""The records that describe lights."""

import enum
from typing import Annotated, NamedTuple

from ...compiler import Array, Float4, Int16, Int32, Struct, Vec3, inline
from ..kinds import RayKind
from ..spectrum import BLACK, Spectrum
from ..vector_math import ZERO, Transform

DISTANT = 1e13  # Suns and the world stand this far away, so that one tree holds all lights.


class LightKind(enum.IntEnum):
    SPHERE = 0
    FACING_DISC = 1  # A point or spot lamp with Soft Falloff, which faces whatever it lights.
    RECTANGLE = 2
    ELLIPSE = 3
    SUN = 4
    WORLD = 5
    TRIANGLES = 6


class Light(Struct):
    kind: LightKind
    visibility: RayKind
    link_set: Int16
    shadow_set: Int16
    casts_shadow: bool
    reads_history: bool  # Its radiance depends on the path that finds it.
    has_nodes: bool  # It is a lamp whose node tree has to be run.
    reads_distance: bool  # Those nodes ask how far away the lit point is.
    may_be_in_medium: bool
    is_spot: bool
    has_soft_falloff: bool
    has_linear_edge: bool
    position: Vec3
    strength: Spectrum  # Intensity of a point, radiance of an area, irradiance of a sun.
    # An area's half sides and its normal. For a spot, the rows that take a direction to its space.
    side_x: Vec3
    side_y: Vec3
    forward: Vec3
    radius: float
    area: float
    versine: float  # 1 - cos of half the spot's cone, the area's spread or the sun's disc.
    edge_scale: float  # 1 over the width of a spot's edge, or what normalises an area's spread.
    spread_tangent: float  # 0 where the spread is a whole hemisphere.
    parent: Int32  # 4 times its tree node plus its lane, or -1 if it is never chosen.
    # A run of an instance's emissive triangles, as a range in `Lights.emissive_triangles`.
    instance: Int32
    first_triangle: Int32
    triangle_count: Int32
    material: Int32  # Of a lamp that has nodes.
    first_property: Int32  # In `Lights.lamp_properties`.
    property_count: Int32
    first_step: Int32  # In `Lights.lamp_poses` and `lamp_steps`.
    light_group: Int32
    step_count: Int32  # Over 1 if it moves, and 0 if it neither moves nor has nodes.


class LightNode(Struct):
    """Four lights or groups of lights, one in each lane."""

    x: Float4
    y: Float4
    z: Float4
    radius: Float4
    intensity: Float4
    # Light leaves along w with a strength of at most dot(axis, w) + slack, or 1 if that is less.
    axis_x: Float4
    axis_y: Float4
    axis_z: Float4
    axis_length: Float4
    edge_sine: Float4  # Of the angle from the axis at which the light ends.
    slack: Float4
    back_share: Float4  # How much the same holds for -w.
    children: Annotated[Array[Int32], 4]  # A node, or the complement of a light's number.
    parent: Int32
    lamp_lanes: Int32  # A bit for each lane that holds a lamp.


class WorldMap(Struct):
    """A piecewise constant density over an octahedral map of directions."""

    size: Int32
    row_cdf: Array[float]
    column_cdfs: Array[float]


class Lights(Struct):
    lights: Array[Light]
    tree: Array[LightNode]  # The world has the first lane of the root.
    can_be_sampled: bool
    only_light: Int32  # If the tree holds just one; otherwise -1.
    emissive_triangles: Array[Int32]
    object_ranges: Array[Int32]  # For each object, its first emissive triangle and their count.
    run_shift: Int32  # A light holds up to 2 to this power triangles.
    lamp_visibility: RayKind  # The rays that can see any lamp, or any surface with a shadow set.
    has_shadow_links: bool
    has_linked_surfaces: bool  # Some of those links are not lamps'.
    # Evenly spaced over the shutter time for each lamp that moves. A still one with nodes has one.
    lamp_poses: Array[Transform]
    lamp_steps: Array[Light]
    lamp_properties: Array[Float4]
    world_material: Int32
    world_light: Int32
    world_map: WorldMap


class LightSample(NamedTuple):
    direction: Vec3  # Towards the light.
    radiance: Spectrum  # For a light with no size, the irradiance on a facing surface.
    distance: float
    pdf: float  # Per solid angle. 0 means that there is no sample.
    is_delta: bool


@inline
def no_light() -> LightSample:
    return LightSample(ZERO, BLACK, 0.0, 0.0, False)


@inline
def is_linked(link_set: int, lit_by: int) -> bool:
    return lit_by >> link_set & 1 != 0
