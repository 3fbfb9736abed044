"""The step that tells the user what an export approximated or left out."""

import numpy as np

from ...scene.description import SceneDescription
from ..unsupported import Notes
from .cycles_settings import Contents, note_ignored_settings
from .instances.attributes import InstanceAttributes
from .materials import Materials
from .motion import Motion, blurs_deformation, is_moving
from .survey import GEOMETRY_TYPES, Survey

HAIR_REMARK = "hair is rendered as thin tubes, without its attributes"
KIND_REMARKS = {
    "CURVES": HAIR_REMARK,
    "POINTCLOUD": "points are rendered as small polyhedra, without their attributes",
    "VOLUME": "volume objects are not rendered",
}


def write_notes(
    found: Survey,
    materials: Materials,
    attributes: InstanceAttributes,
    motion: Motion | None,
    description: SceneDescription,
) -> list[str]:
    notes = Notes()
    _note_objects(found, notes)
    _note_node_trees(found, materials, notes)
    for name, source in attributes.unreadable:
        remark = f'attribute "{name}" cannot be read from Geometry Nodes instances'
        notes.add(remark, [source.parent.name])
    note_ignored_settings(Contents(found, description), notes)
    if motion is not None:
        _note_unblurred(found, motion, notes)
    return notes.lines()


def _note_objects(found: Survey, notes: Notes) -> None:
    for source in found.shown.values():
        is_empty = source.kind in ("CURVES", "POINTCLOUD") and not source.data.points
        if source.kind in KIND_REMARKS and not is_empty:
            notes.add(KIND_REMARKS[source.kind], [source.name])
        if source.owner.light_linking.blocker_collection is not None:
            notes.add("shadow linking is ignored", [source.name])
        if source.hair_systems and source.shows_particles:
            notes.add(HAIR_REMARK, [source.name])
        elif source.hair_systems and source.owner != source.parent:
            notes.add("particle hair is left out of instances", [source.name])


def _note_node_trees(found: Survey, materials: Materials, notes: Notes) -> None:
    for shape, slots in zip(found.shapes, materials.slots, strict=True):
        for index in slots:
            for remark in materials.remarks[index]:
                material = materials.descriptions[index]
                notes.add(f'material "{material.name}": {remark}', [shape.source.name])
    for remark in materials.remarks[materials.world]:
        notes.add(f'World "{found.world.name}": {remark}')
    for number, (_, remarks) in materials.lights.items():
        for remark in remarks:
            notes.add(remark, [found.sources[number].name])


def _note_unblurred(found: Survey, motion: Motion, notes: Notes) -> None:
    """The movements that Cycles blurs, and Seidel does not."""
    for source in found.shown.values():
        if source.kind not in GEOMETRY_TYPES or not blurs_deformation(source.parent):
            continue
        if found.is_deformed(source):
            notes.add("motion blur leaves out deformation", [source.name])
        if "velocity" in source.data.attributes:  # Simulations and caches write it.
            notes.add('motion blur leaves out the "velocity" attribute', [source.name])
    lights = [number for number, source in found.shown.items() if source.kind == "LIGHT"]
    rows = np.flatnonzero(np.isin(found.source_of, lights))
    for number in np.unique(found.source_of[rows[is_moving(found, motion, rows)]]):
        notes.add("motion blur leaves out a lamp's movement", [found.sources[number].name])
    if motion.is_zooming:
        notes.add("Motion blur leaves out the camera's change of focal length")
