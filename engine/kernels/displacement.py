"""Runs a material's displacement at the vertices of a mesh."""

from ..compiler import Array, Int32, Vec3, entry, local
from .geometry.surface import describe_chosen_point
from .geometry.tables import clear_arrival
from .kinds import RayKind
from .scene import Scene, ShadingContext, closures_at
from .vector_math import ZERO, length


@entry
def find_offsets(
    scene: Scene, corners: Array[Int32], offsets: Array[Vec3], start: int, end: int
) -> None:
    """For a range of `corners`, which count three to a triangle of the scene's only instance.

    Each material emits its offset.
    """
    context = local(ShadingContext)
    point = context.point
    for index in range(start, end):
        corner = corners[index] % 3
        clear_arrival(point, RayKind.CAMERA)
        point.instance, point.triangle, point.outgoing = 0, corners[index] // 3, ZERO
        point.weight1, point.weight2 = float(corner == 1), float(corner == 2)
        describe_chosen_point(scene.geometry, point)
        point.outgoing = point.normal
        point.footprint = (length(point.edge1) + length(point.edge2)) / 2
        offsets[index] = Vec3(closures_at(scene, context)[0].emission_color)
