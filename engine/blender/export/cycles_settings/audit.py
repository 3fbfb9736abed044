"""Checks a scene's settings against the table, and notes those that Seidel ignores."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...unsupported import Notes
from ..survey import GEOMETRY_TYPES, Survey
from .conditions import Contents, Setting
from .table import OF_BLENDER, OF_THE_ADD_ON, Group, Named

_IN_EVERY_GROUP = {"rna_type", "name"}

Owners = dict[Any, list[str]]  # For each scene, light and so on: the objects that its notes name.


def note_ignored_settings(contents: Contents, notes: Notes) -> None:
    """The work grows with the number of distinct objects and materials, not of instances."""
    owners_by_kind = _owners(contents.found)
    for path, group in (*OF_THE_ADD_ON.items(), *OF_BLENDER.items()):
        kind, _, member = path.partition(".")
        owners = owners_by_kind[kind]
        sample = _holder(next(iter(owners), None), member)
        if sample is None:  # The scene has no such owner, or the Cycles add-on is off.
            continue
        named = dict(group.named)
        if path in OF_THE_ADD_ON:
            named |= {prop.identifier: _unknown(prop) for prop in unsorted(sample, group)}
        for name, entry in named.items():
            if prop := sample.bl_rna.properties.get(name):
                for owner in _where_it_matters(contents, owners, member, prop, entry):
                    notes.add(entry.remark, owners[owner])


def unsorted(holder: Any, group: Group) -> list[Any]:
    """The properties of a struct that its group in the table does not mention."""
    known = {*group.names, *_IN_EVERY_GROUP}
    return [prop for prop in holder.bl_rna.properties if prop.identifier not in known]


def _unknown(prop: Any) -> Named:
    return Named(f'Cycles\' "{prop.name}" is a setting that Seidel does not know, and is ignored')


def _holder(owner: Any, member: str) -> Any:
    return getattr(owner, member, None) if member else owner


def _where_it_matters(
    contents: Contents, owners: Owners, member: str, prop: Any, entry: Named
) -> Iterator[Any]:
    name = prop.identifier
    default = _default(prop) if entry.default is None else entry.default
    is_sequence = isinstance(default, tuple)
    for owner in owners:
        holder = _holder(owner, member)
        value = tuple(getattr(holder, name)) if is_sequence else getattr(holder, name)
        # An enum whose items are computed declares no default, so being stored counts too.
        if value != default and holder.is_property_set(name):
            setting = Setting(contents, owner, value, default)
            if all(condition(setting) for condition in entry.conditions):
                yield owner


def _default(prop: Any) -> Any:
    if prop.type == "POINTER":
        return None
    if prop.type == "COLLECTION":
        return ()
    if getattr(prop, "is_array", False):
        return tuple(prop.default_array)
    return prop.default_flag if prop.is_enum_flag else prop.default


def _owners(found: Survey) -> defaultdict[str, Owners]:
    """All that holds settings in a scene, by the first word of the table's paths."""
    camera, space = found.scene.camera, found.space
    owners: defaultdict[str, Owners] = defaultdict(lambda: defaultdict(list))
    for kind, owner in {
        "scene": found.scene,
        "view_layer": found.view_layer,
        "world": found.world,
        "camera": camera.data if camera and camera.type == "CAMERA" else None,
        "shading": space and space.shading,
    }.items():
        if owner is not None:
            owners[kind][owner] = []

    override = found.view_layer.material_override
    for source in found.shown.values():
        name, obj = source.name, source.owner
        if source.kind == "LIGHT":
            owners["light"][source.data].append(name)
            owners["light_object"][obj].append(name)
        elif source.kind in GEOMETRY_TYPES:
            owners["object"][obj].append(name)
            owners["object"][source.parent].append(name)
            for material in source.look.materials:
                if shown := override or material:
                    owners["material"][shown].append(name)
        if obj.type == "MESH":
            owners["mesh"][obj.original.data].append(name)  # Modifiers drop a mesh's settings.
            if (modifiers := obj.modifiers) and modifiers[-1].type == "SUBSURF":
                owners["subdivision_modifier"][modifiers[-1]].append(name)
    return owners
