"""The attributes that Geometry Nodes stores on instances.

Blender's list of instances does not give them out. But an instance's persistent id is a path, with
a number for each level of nesting, and following it through the instancer's geometry leads to them.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ..meshes.attributes import FIELDS, read_attribute
from ..survey import Survey

_UNUSED_LEVEL = 2**31 - 1  # Blender pads a short path with this.
# The types of object that show each part of their geometry themselves, and not as an instance.
_SHOWN_BY = {
    "mesh": ("MESH",),
    "curves": ("CURVE", "FONT", "CURVES"),
    "pointcloud": ("POINTCLOUD",),
    "volume": ("VOLUME",),
    "grease_pencil": ("GREASEPENCIL",),
}


def overwrite_from_geometry_nodes(
    values: np.ndarray, found: Survey, name: str, sources: Collection[int]
) -> list[int]:
    """Sets the rows of the sources' instances that have the attribute. Inner levels win.

    Returns the sources with instances whose paths could not be followed.
    """
    by_parent: dict[Any, list[np.ndarray]] = {}
    for number, rows in _grouped(found.source_of, np.arange(len(values))):
        if number in sources:
            by_parent.setdefault(found.sources[number].parent, []).append(rows)
    descent = _Descent(values, found, name)
    for parent, groups in by_parent.items():
        descent.enter_object(parent, np.concatenate(groups), 0)
    return np.unique(found.source_of[descent.is_lost]).tolist()


class _Descent:
    """Follows many paths at once, from the outermost instancer inwards.

    `rows` are the instances whose paths lead to a place, and `depth` counts the levels passed.
    """

    def __init__(self, values: np.ndarray, found: Survey, name: str) -> None:
        self._values, self._found, self._name = values, found, name
        self._paths = found.instancers.paths
        self._lengths = (self._paths != _UNUSED_LEVEL).sum(axis=1)
        self.is_lost = np.zeros(len(values), bool)

    def _deeper_than(self, rows: np.ndarray, depth: int) -> np.ndarray:
        return rows[self._lengths[rows] > depth]

    def _numbers(self, rows: np.ndarray, depth: int) -> np.ndarray:
        """The number that each path has at a level."""
        return self._paths[rows, self._lengths[rows] - 1 - depth]

    def enter_object(self, obj: Any, rows: np.ndarray, depth: int) -> None:
        rows, obj = self._deeper_than(rows, depth), self._found.instancers.evaluated.get(obj, obj)
        if not len(rows):
            return
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            members = obj.instance_collection.all_objects[:]
            for number, group in _grouped(self._numbers(rows, depth), rows):
                self._enter_one_of(members[number : number + 1], group, depth + 1)
        elif obj.instance_type in ("VERTS", "FACES"):
            self._enter_one_of(obj.original.children, rows, depth + 1)
        elif any(modifier.type == "NODES" for modifier in obj.modifiers):
            if hasattr(obj, "evaluated_geometry"):
                self._enter_geometry(obj.evaluated_geometry(), obj.type, rows, depth)
            else:  # Python can read the geometry only from Blender 4.5 on.
                self.is_lost[rows] = True

    def _enter_one_of(self, candidates: Sequence[Any], rows: np.ndarray, depth: int) -> None:
        """For levels whose number does not say which object was instanced."""
        rows = self._deeper_than(rows, depth)
        if not len(rows):
            return
        if len(candidates) == 1:
            self.enter_object(candidates[0], rows, depth)
            return
        originals = {candidate.original for candidate in candidates}
        for number, group in _grouped(self._found.source_of[rows], rows):
            owner = self._found.sources[number].owner
            if owner.original in originals:
                self.enter_object(owner, group, depth)
            else:
                self.is_lost[group] = True

    def _enter_geometry(self, geometry: Any, shown_by: str, rows: np.ndarray, depth: int) -> None:
        parts = (part for part, kinds in _SHOWN_BY.items() if shown_by not in kinds)
        if any(getattr(geometry, part) is not None for part in parts):
            depth += 1  # Those parts take a level of their own, with the instances as the last.
        rows, table = self._deeper_than(rows, depth), geometry.instances_pointcloud()
        if table is None or not len(rows):
            return
        places = _places(table, self._numbers(rows, depth))
        # Blender puts particles in the table too, but without ids, and without any attributes.
        self.is_lost[rows[places < 0]] = "id" in table.attributes
        rows, places = rows[places >= 0], places[places >= 0]
        attribute = table.attributes.get(self._name)
        if attribute is not None and attribute.data_type in FIELDS:
            self._values[rows] = _as_colors(read_attribute(attribute))[places]

        references = geometry.instance_references()
        for number, group in _grouped(_integers(table, ".reference_index")[places], rows):
            reference = references[number]
            if isinstance(reference, bpy.types.Object):
                self.enter_object(reference, group, depth + 1)
            elif isinstance(reference, bpy.types.Collection):
                self._enter_collection(reference, group, depth + 1)
            elif reference is not None:
                self._enter_geometry(reference, "", group, depth + 1)

    def _enter_collection(self, collection: Any, rows: np.ndarray, depth: int) -> None:
        """Each visible member has two numbers: for itself, and for what it instances."""
        hidden = "hide_render" if self._found.is_for_render else "hide_viewport"
        members = [*dict.fromkeys(_visible_objects(collection, hidden))]
        rows = self._deeper_than(rows, depth + 1)
        for number, group in _grouped(self._numbers(rows, depth) // 2, rows):
            self._enter_one_of(members[number : number + 1], group, depth + 1)


def _grouped(keys: np.ndarray, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(rows[order], starts[1:]), strict=False)


def _integers(table: Any, name: str) -> np.ndarray:
    return read_attribute(table.attributes[name]).ravel()


def _places(table: Any, numbers: np.ndarray) -> np.ndarray:
    """The instance in `table` that each number stands for, or -1."""
    has_ids = "id" in table.attributes and table.attributes["id"].data_type == "INT"
    ids = _integers(table, "id") if has_ids else np.arange(len(table.points))
    known, first_places = np.unique(ids, return_index=True)
    if len(known) < len(ids):
        # Blender renumbers repeated ids at random, but still lists the instances in their order.
        known, first_seen = np.unique(numbers, return_index=True)
        first_places = np.argsort(np.argsort(first_seen))
        if len(known) != len(ids):
            return np.full(len(numbers), -1)
    nearest = np.searchsorted(known, numbers).clip(max=len(known) - 1)
    return np.where(known[nearest] == numbers, first_places[nearest], -1)


def _as_colors(values: np.ndarray) -> np.ndarray:
    colors = np.zeros((len(values), 4), np.float32)
    colors[:, 3] = 1
    colors[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values
    return colors


def _visible_objects(collection: Any, hidden: str) -> Iterator[Any]:
    yield from (obj for obj in collection.objects if not getattr(obj, hidden))
    for child in collection.children:
        if not getattr(child, hidden):
            yield from _visible_objects(child, hidden)
