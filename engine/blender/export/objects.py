"""The step that gives each shape a `SceneObject`, and places it wherever it has an instance."""

from collections.abc import Hashable, Mapping

import numpy as np

from ...scene.description import Instances, Mesh, SceneObject
from .instances.attributes import InstanceAttributes
from .light_linking import Linking, ObjectLinks
from .materials import Materials, Slots
from .motion import Motion, is_moving
from .passes import Labels, ObjectLabels
from .survey import Source, Survey


def export_objects(
    found: Survey,
    materials: Materials,
    meshes: Mapping[Hashable, Mesh],
    links: Linking,
    labels: Labels,
) -> tuple[list[SceneObject], list[int]]:
    """The objects, and the index among them of each shape. Linked duplicates share one."""
    objects: list[SceneObject] = []
    indices: dict[Hashable, int] = {}
    object_of_shape = []
    for shape, slots in zip(found.shapes, materials.slots, strict=True):
        source, mesh = shape.source, meshes[shape.geometry]
        linked, labelled = links.of(source), labels.of(shape)
        # Meshes that merely happen to be equal are each displaced in their own place.
        is_displaced = any(materials.descriptions[slot].displacement for slot in slots)
        shared = (mesh, shape.geometry) if is_displaced else mesh
        index = indices.setdefault((shared, slots, source.look, linked, labelled), len(objects))
        if index == len(objects):
            objects.append(_scene_object(source, mesh, slots, linked, labelled))
        object_of_shape.append(index)
    return objects, object_of_shape


def export_instances(
    found: Survey,
    object_of_shape: list[int],
    attributes: InstanceAttributes,
    motion: Motion | None,
    neighbours: Motion | None,
) -> Instances:
    """The survey's instances that show geometry, followed by those of their hair."""
    object_of_source = np.full(len(found.sources), -1, np.int32)
    hair_rows, hair_objects = [], []
    for shape, index in zip(found.shapes, object_of_shape, strict=True):
        if shape.hair is None:
            object_of_source[shape.source_number] = index
        else:
            hair_rows.append(np.flatnonzero(found.source_of == shape.source_number))
            hair_objects.append(np.full(len(hair_rows[-1]), index, np.int32))

    object_of = object_of_source[found.source_of]
    kept = np.flatnonzero(object_of >= 0)
    rows = np.concatenate([kept, *hair_rows])
    moving = poses = None
    if motion is not None and (is_blurred := is_moving(found, motion)[rows]).any():
        moving = np.flatnonzero(is_blurred).astype(np.int32)
        poses = motion.instances[rows[moving]]
    return Instances(
        objects=np.concatenate([object_of[kept], *hair_objects]),
        to_world=found.to_world[rows],
        random=found.random[rows],
        moving=moving,
        motion=poses,
        attribute_keys=attributes.keys,
        attributes=attributes.values[rows] if attributes.keys else None,
        neighbours=neighbours.instances[rows, ::2] if neighbours else None,
    )


def _scene_object(
    source: Source, mesh: Mesh, slots: Slots, links: ObjectLinks, labels: ObjectLabels
) -> SceneObject:
    look = source.look
    return SceneObject(
        name=source.name,
        mesh=mesh,
        materials=slots,
        visibility=look.visibility,
        is_holdout=look.is_holdout,
        is_shadow_catcher=look.is_shadow_catcher,
        pass_index=look.pass_index,
        color=look.color,
        **links._asdict(),
        **labels._asdict(),
        # Rounding makes Blender's default, a single-precision 0.1, equal to the record's own.
        terminator_geometry_offset=round(look.terminator_geometry_offset, 6),
        terminator_shading_offset=round(look.terminator_shading_offset, 6),
    )
