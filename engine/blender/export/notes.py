"""The step that tells the user what an export approximated or left out."""

from ...scene.description import SceneDescription
from ..unsupported import Notes
from .cycles_settings import Contents, note_ignored_settings
from .instances.attributes import InstanceAttributes
from .materials import Materials
from .survey import Survey


def write_notes(
    found: Survey,
    materials: Materials,
    attributes: InstanceAttributes,
    unblurred: list[tuple[str, str]],
    description: SceneDescription,
) -> list[str]:
    notes = Notes()
    _note_node_trees(found, materials, notes)
    for name, source in attributes.unreadable:
        remark = f'attribute "{name}" cannot be read from Geometry Nodes instances'
        notes.add(remark, [source.parent.name])
    for remark, name in unblurred:
        notes.add(remark, [name])
    contents = Contents(found, description)
    note_ignored_settings(contents, notes)
    if found.scene.seidel.integrator == "PHOTON" and contents.scatters_inside:
        notes.add("Photon mapping cannot scatter in fog or under a surface, so Automatic is used")
    return notes.lines()


def _note_node_trees(found: Survey, materials: Materials, notes: Notes) -> None:
    for shape, slots in zip(found.shapes, materials.slots, strict=True):
        for index in slots:
            for remark in materials.remarks[index]:
                material = materials.descriptions[index]
                notes.add(f'material "{material.name}": {remark}', [shape.source.name])
    for remark in materials.remarks[materials.world]:
        notes.add(f'World "{found.world.name}": {remark}')
    for number, tree in materials.lights.items():
        for remark in tree.remarks:
            notes.add(remark, [found.sources[number].name])
