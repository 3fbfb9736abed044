"""The step that tells the user what an export approximated or left out."""

import numpy as np

from ...scene.description import SceneDescription
from ..unsupported import Notes
from .cycles_settings import Contents, note_ignored_settings
from .instances.attributes import InstanceAttributes
from .materials import Materials
from .motion import Motion, is_moving
from .survey import Survey

KIND_REMARKS = {
    "VOLUME": "volume objects are not rendered",
}


def write_notes(
    found: Survey,
    materials: Materials,
    attributes: InstanceAttributes,
    motion: Motion | None,
    unblurred: list[tuple[str, str]],
    description: SceneDescription,
) -> list[str]:
    notes = Notes()
    _note_objects(found, notes)
    _note_node_trees(found, materials, notes)
    for name, source in attributes.unreadable:
        remark = f'attribute "{name}" cannot be read from Geometry Nodes instances'
        notes.add(remark, [source.parent.name])
    for remark, name in unblurred:
        notes.add(remark, [name])
    note_ignored_settings(Contents(found, description), notes)
    if motion is not None:
        _note_unblurred(found, motion, notes)
    return notes.lines()


def _note_objects(found: Survey, notes: Notes) -> None:
    for source in found.shown.values():
        if source.kind in KIND_REMARKS:
            notes.add(KIND_REMARKS[source.kind], [source.name])
        if source.owner.light_linking.blocker_collection is not None:
            notes.add("shadow linking is ignored", [source.name])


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
    lights = [number for number, source in found.shown.items() if source.kind == "LIGHT"]
    rows = np.flatnonzero(np.isin(found.source_of, lights))
    for number in np.unique(found.source_of[rows[is_moving(found, motion, rows)]]):
        notes.add("motion blur leaves out a lamp's movement", [found.sources[number].name])
    if motion.is_zooming:
        notes.add("Motion blur leaves out the camera's change of focal length")
