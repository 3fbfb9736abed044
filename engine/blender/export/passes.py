"""What only passes need of an export: light groups, Cryptomatte's names and Vector's motion."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...kernels.film.passes import Source as PassSource
from ...kernels.kinds import AttributeDomain, Projection
from ...render.settings import RenderSettings
from ...scene.attribute_keys import SHIFT_KEYS
from ...scene.camera.description import CameraDescription
from ...scene.camera.motion import without_scale
from ...scene.description import Attribute, MatteNames, Mesh
from ..passes import light_groups
from .deformation import deform
from .motion import Motion
from .survey import Shape, Source, Survey

_NO_MATERIAL = "default_surface"  # Cycles' name for it.


class ObjectLabels(NamedTuple):
    """Fields of `SceneObject`."""

    light_group: int = 0
    matte_names: MatteNames | None = None


class Labels:
    """Without light groups or Cryptomatte it reads nothing, and linked duplicates stay alike."""

    def __init__(self, found: Survey, settings: RenderSettings | None) -> None:
        names = light_groups(found.view_layer) if settings else []
        self._groups = {name: number for number, name in enumerate(names, 1)}
        wanted = settings.passes if settings else ()
        self._has_mattes = any(each.source == PassSource.MATTE for each in wanted)
        self.world_group = self._groups.get(found.world.lightgroup, 0) if found.world else 0

    def group_of(self, source: Source) -> int:
        """As in Cycles, an instance that has none is in its instancer's."""
        if not self._groups:
            return 0
        return self._groups.get(source.owner.lightgroup or source.parent.lightgroup, 0)

    def of(self, shape: Shape) -> ObjectLabels:
        names = _matte_names(shape) if self._has_mattes else None
        return ObjectLabels(self.group_of(shape.source), names)


def _matte_names(shape: Shape) -> MatteNames:
    """An object's asset is its topmost parent."""
    asset: Any = shape.source.owner
    while asset.parent:
        asset = asset.parent
    materials = tuple(each.name if each else _NO_MATERIAL for each in shape.materials)
    return MatteNames(shape.source.name, asset.name, materials)


def with_shifts(
    found: Survey, meshes: Mapping[Hashable, Mesh], neighbours: Motion
) -> tuple[dict[Hashable, Mesh], list[tuple[str, str]]]:
    """Gives what deforms its shifts to the neighbouring frames. Also returns remarks on objects."""
    posed, remarks = deform(found, meshes, neighbours)
    shifted = {**meshes}
    for geometry, mesh in posed.items():
        if mesh is not meshes[geometry] and mesh.deformation is not None:
            ends = mesh.deformation.positions[[0, -1]]
            shifts = (Attribute(AttributeDomain.VERTEX, each) for each in ends)
            attributes = {**mesh.attributes, **dict(zip(SHIFT_KEYS, shifts, strict=True))}
            shifted[geometry] = replace(meshes[geometry], attributes=attributes)
    return shifted, [(text.replace("motion blur", "Vector"), name) for text, name in remarks]


def camera_changes(camera: CameraDescription, neighbours: Motion) -> np.ndarray:
    """For `SceneDescription`. The description's pose may be that of one stereo eye."""
    before, now, after, eye = (
        np.vstack([without_scale(pose), (0, 0, 0, 1)])
        for pose in (*neighbours.camera, camera.to_world)
    )
    zooms, lengths_mm = np.ones(2), neighbours.focal_lengths_mm
    if camera.projection is Projection.PERSPECTIVE and len(lengths_mm) == len(neighbours.camera):
        zooms = np.divide(lengths_mm[::2], lengths_mm[1])
    inverse = np.linalg.pinv
    return np.array([
        eye @ np.diag([zoom, zoom, 1, 1]) @ inverse(then @ inverse(now) @ eye)
        for then, zoom in zip((before, after), zooms, strict=True)
    ])  # fmt: skip
