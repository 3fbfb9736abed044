"""What a survey finds. The Blender data in it is evaluated, and lasts until the scene next updates.

An *instance* is one entry in Blender's list of what to render, so an ordinary object is one too.
Arrays with a row for each instance keep the order of that list.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....kernels.kinds import RayKind

# Curves, text and metaballs are absent: Blender presents their surfaces as mesh instances.
GEOMETRY_TYPES = {"MESH", "CURVES", "POINTCLOUD"}


class Look(NamedTuple):
    """All that makes two objects with the same geometry render differently."""

    materials: tuple[Any, ...]  # By slot, before any override. None for an empty slot.
    visibility: RayKind
    is_holdout: bool
    is_shadow_catcher: bool
    pass_index: int
    color: tuple[float, float, float, float]
    receivers: Any  # The light linking collection, if any.
    blockers: Any  # Likewise for shadow linking.
    terminator_geometry_offset: float
    terminator_shading_offset: float


@dataclass(slots=True)
class Source:
    """An object, or what a group of instances has in common."""

    name: str
    kind: str  # Blender's object type, but a smoke domain is a VOLUME too.
    data: Any  # The mesh, light and so on.
    owner: Any  # The object whose data this is, or whose node tree made it.
    parent: Any  # The object that instances it; otherwise the owner again.
    look: Look
    vertex_groups: Sequence[str]
    hair_systems: Sequence[Any]  # The owner's particle systems that render as strands.
    is_instanced: bool
    shows_self: bool
    shows_particles: bool
    # A mesh in Edit Mode has no arrays to read. This lends a copy of it that has.
    edit_mode_copy: Callable[[], AbstractContextManager[Any]] | None
    smoke: Any  # The settings of its fluid domain, if that simulates a gas.


class Shape(NamedTuple):
    """Geometry to be rendered: a source's own, or that of one of its hair systems."""

    source_number: int
    source: Source
    materials: tuple[Any, ...]  # By slot, after the view layer's override.
    hair: Any = None

    @property
    def geometry(self) -> Hashable:
        """Equal for the shapes that share a mesh."""
        if self.source.kind == "VOLUME":  # The material says how its grids are interpolated.
            return self.source.data, self.materials
        return self.hair or self.source.data


class Instancers(NamedTuple):
    """What ties instances to their instancers. A part is read only if some node asks for it."""

    # Where each instance stands on its instancer, as "Generated" and as "UV" coordinates.
    coordinates: Mapping[str, np.ndarray]
    paths: np.ndarray  # (instances, levels): Blender's persistent ids, innermost level first.
    evaluated: Mapping[Any, Any]  # The evaluated object for each original one.
    particles: Mapping[Any, np.ndarray]  # The instances that each particle settings block makes.
    # For each particle system: the instances that it makes, and their particles' numbers.
    particle_numbers: Mapping[Any, np.ndarray]


class Survey(NamedTuple):
    scene: Any
    view_layer: Any
    world: Any  # None if the view layer shows none.
    space: Any  # The 3D viewport, if it is one that is rendered.
    is_for_render: bool  # Whether modifiers and particles have their render settings.
    sources: list[Source]
    shown: dict[int, Source]  # By number: the sources that the viewport does not hide.
    shapes: list[Shape]
    source_of: np.ndarray  # (instances,) int32, into `sources`.
    to_world: np.ndarray  # (instances, 4, 4) float32.
    random: np.ndarray  # (instances,) float32: Object Info's Random.
    instancers: Instancers

    def is_deformed(self, source: Source) -> bool:
        """Whether modifiers or shape keys move a mesh's vertices."""
        mode = "RENDER" if self.is_for_render else "PREVIEW"
        original = source.owner.original
        return source.kind == "MESH" and original.is_deform_modified(self.scene.original, mode)
