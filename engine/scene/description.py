"""A scene as plain data: what the exporter writes and the builder reads.

Lengths are in Blender units and colours in the file's linear working space. Nothing here is
changed once made, so the builder reuses its work on any `Mesh` or material that it has seen.
"""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..kernels.kinds import AttributeDomain, PrimitiveKind, RayKind
from .attribute_keys import AttributeKey
from .camera.description import CameraDescription
from .materials.description import MaterialDescription
from .voxels.description import Voxels

Color = tuple[float, float, float]
MAX_LINK_SETS = 63
EVERY_LINK_SET = (1 << MAX_LINK_SETS) - 1


@dataclass(frozen=True, eq=False)
class Attribute:
    domain: AttributeDomain
    values: np.ndarray  # (elements, 1 to 4) float32.


@dataclass(frozen=True, eq=False)
class Deformation:
    """What to add to a mesh's arrays in each of its poses, evenly spaced over the shutter time."""

    positions: np.ndarray  # (poses, vertices, 3) float32.
    normals: np.ndarray | None = None  # (poses, n, 3) int16, halved so that it fits.
    radii: np.ndarray | None = None  # (poses, vertices) float32.


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles; or, with none of those, strands through its positions or spheres around them.

    A strand takes a triangle's place as the owner of slots and attributes.
    """

    name: str
    positions: np.ndarray  # (vertices, 3) float32.
    triangles: np.ndarray  # (triangles, 3) int32, into positions.
    corners: np.ndarray | None = None  # (triangles, 3) int32, into whatever is stored per corner.
    slots: np.ndarray | None = None  # (triangles,) int16, into an object's materials; None is 0.
    normals: np.ndarray | None = None  # (n, 3) int16, unit vectors times 32767; None is flat.
    normal_domain: AttributeDomain = AttributeDomain.VERTEX
    attributes: Mapping[AttributeKey, Attribute] = field(default_factory=dict)
    # Generated texture coordinates run from 0 to 1 over centre - half size to centre + half size.
    texture_centre: tuple[float, float, float] = (0.0, 0.0, 0.0)
    texture_half_size: tuple[float, float, float] = (1.0, 1.0, 1.0)
    voxels: Voxels | None = None  # Then the mesh is a box around them.

    @property
    def voxel_size(self) -> float:
        """The shortest edge of any voxel, or 0 if there are none."""
        grids = self.voxels.grids.values() if self.voxels else ()
        return min((channels[0].voxel_size for channels in grids), default=0.0)

    primitive: PrimitiveKind = PrimitiveKind.TRIANGLE
    radii: np.ndarray | None = None  # (vertices,) float32, for strands and spheres.
    strand_starts: np.ndarray | None = None  # (strands + 1,) int32, into positions.
    is_linear: bool = False  # Round strands run straight from point to point, with round ends.
    ribbon_pieces: int = 4  # Flat pieces in each segment of a ribbon: 1, 2, 4, 8 or 16.
    deformation: Deformation | None = None

    @property
    def face_count(self) -> int:
        """Its triangles, strands or spheres."""
        if self.strand_starts is not None:
            return len(self.strand_starts) - 1
        return len(self.triangles if self.primitive == PrimitiveKind.TRIANGLE else self.positions)

    @property
    def primitive_count(self) -> int:
        """Its triangles, segments or spheres."""
        if self.strand_starts is not None:
            return len(self.positions) - self.face_count
        return self.face_count

    @property
    def pose_count(self) -> int:
        return len(self.deformation.positions) if self.deformation else 0

    @property
    def is_plain(self) -> bool:
        return self.primitive == PrimitiveKind.TRIANGLE and self.deformation is None


class MatteNames(NamedTuple):
    """What Cryptomatte calls an object."""

    object: str
    asset: str
    materials: tuple[str, ...] = ()  # By slot.


@dataclass(frozen=True)
class SceneObject:
    """What all the instances of one object share."""

    name: str
    mesh: Mesh
    materials: tuple[int, ...]  # At least one. A slot past the end uses the last.
    visibility: RayKind = RayKind.ALL
    is_holdout: bool = False
    is_shadow_catcher: bool = False
    pass_index: int = 0
    color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    # Light linking: an emitter lights the objects whose `lit_by` has bit `link_set`. 0 is unlinked.
    link_set: int = 0
    lit_by: int = EVERY_LINK_SET
    # Shadow linking: likewise, an emitter is shadowed by the objects that block its set.
    shadow_set: int = 0
    blocks: int = EVERY_LINK_SET
    is_listed_blocker: bool = False  # Whether any blocker collection names it, to include or not.
    # Blender's Shadow Terminator settings, which hide the facets of a coarse, smooth-shaded mesh.
    terminator_geometry_offset: float = 0.1
    terminator_shading_offset: float = 0.0
    light_group: int = 0  # Counted from 1. 0 is none.
    matte_names: MatteNames | None = None


@dataclass(frozen=True, eq=False)
class Instances:
    objects: np.ndarray  # (instances,) int32, into `SceneDescription.objects`.
    to_world: np.ndarray  # (instances, 4, 4) float32, for column vectors, as Blender prints them.
    random: np.ndarray | None = None  # (instances,) float32: Object Info's Random.
    moving: np.ndarray | None = None  # (moving,) int32: the instances with motion blur.
    motion: np.ndarray | None = None  # (moving, steps, 4, 4), evenly spaced over the shutter time.
    attribute_keys: tuple[AttributeKey, ...] = ()
    attributes: np.ndarray | None = None  # (instances, attribute keys, 4) float32.
    neighbours: np.ndarray | None = None  # (instances, 2, 4, 4) at the previous and next frames.


class LampKind(enum.Enum):
    POINT = enum.auto()
    SPOT = enum.auto()
    RECTANGLE = enum.auto()
    ELLIPSE = enum.auto()
    SUN = enum.auto()


@dataclass(frozen=True, eq=False)
class Lamp:
    """A light object, shining along its -Z."""

    name: str
    kind: LampKind
    to_world: np.ndarray  # (4, 4).
    strength: Color  # Blender's power or strength, times colour, exposure and temperature.
    radius: float = 0.0  # Point and spot.
    soft_falloff: bool = True
    spot_size_rad: float = np.pi / 4
    spot_blend: float = 0.15
    linear_edge: bool = False
    size: tuple[float, float] = (1.0, 1.0)  # Area, before the object's scale.
    spread_rad: float = np.pi
    angle_rad: float = 0.0  # The sun's diameter.
    visibility: RayKind = RayKind.ALL & ~RayKind.CAMERA
    casts_shadow: bool = True
    link_set: int = 0
    shadow_set: int = 0
    nodes: MaterialDescription | None = None  # Their emission is a factor on `strength`.
    properties: tuple[tuple[float, ...], ...] = ()  # RGBA that they read: see `LampValue`.
    motion: np.ndarray | None = None  # (steps, 4, 4), evenly spaced over the shutter time.
    light_group: int = 0


@dataclass(frozen=True, eq=False)
class SceneDescription:
    camera: CameraDescription
    materials: Sequence[MaterialDescription]
    world: int  # The material that gives the background's emission.
    objects: Sequence[SceneObject]
    instances: Instances
    lamps: Sequence[Lamp] = ()
    world_visibility: RayKind = RayKind.ALL
    rec709_to_working: np.ndarray = field(default_factory=lambda: np.eye(3))
    world_light_group: int = 0
    # (2, 4, 4): each moves a point to where the camera sees it as the previous or next frame's did.
    camera_changes: np.ndarray | None = None
