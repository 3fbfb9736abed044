"""Everything that kernels know of a scene, and the scratch space for shading one point of it."""

from ..compiler import Array, Struct, Vec3, inline
from .bvh.layout import CacheLine
from .cameras import Camera
from .closure import Closure
from .geometry.tables import Geometry, ShadingPoint
from .lights.tables import Lights
from .nodes import Shading, ShadingScratch, evaluate_material
from .nodes.side_rays import evaluate_with_side_rays
from .sampling.shading import ShadingSeed
from .sampling.wavelengths import Observer
from .volumes.majorants import Volumes


class Scene(Struct):
    geometry: Geometry
    bvh: Array[CacheLine]
    shading: Shading
    lights: Lights
    volumes: Volumes
    observer: Observer
    camera: Camera
    lower: Vec3  # The bounds of all geometry.
    upper: Vec3
    has_transparency: bool


class ShadingContext(Struct):
    """A point, and room to run its material."""

    point: ShadingPoint
    scratch: ShadingScratch


@inline
def closures_at(scene: Scene, context: ShadingContext) -> Array[Closure]:
    return evaluate_material(
        scene.shading, scene.geometry, scene.camera, context.point, context.scratch
    )


@inline
def closures_at_vertex(scene: Scene, context: ShadingContext, seed: ShadingSeed) -> Array[Closure]:
    """Where a path has hit a surface. Only there do nodes trace rays of their own."""
    point, shading = context.point, scene.shading
    if not shading.materials[point.material].traces_side_rays:
        return closures_at(scene, context)
    return evaluate_with_side_rays(
        shading, scene.geometry, scene.bvh, scene.camera, point, context.scratch, seed
    )
