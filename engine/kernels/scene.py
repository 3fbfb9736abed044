"""Everything that kernels know of a scene, and the scratch space for shading one point of it."""

from ..compiler import Array, Struct, Vec3, inline
from .bvh.layout import Line
from .cameras import Camera
from .closure import Shader
from .geometry.tables import Geometry, ShadingPoint
from .lights.tables import Lights
from .nodes import Shading, ShadingScratch, evaluate_material
from .sampling.wavelengths import Spectrum


class Scene(Struct):
    geometry: Geometry
    lines: Array[Line]
    shading: Shading
    lights: Lights
    spectrum: Spectrum
    camera: Camera
    lower: Vec3  # The bounds of all geometry.
    upper: Vec3
    has_transparency: bool


class Probe(Struct):
    """A point, and room to run its material."""

    point: ShadingPoint
    scratch: ShadingScratch


@inline
def shaders_at(scene: Scene, probe: Probe) -> Array[Shader]:
    return evaluate_material(
        scene.shading, scene.geometry, scene.camera, probe.point, probe.scratch
    )
