"""What nodes read from an object or its instancer, for every instance."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ....scene.attribute_keys import AttributeKey, AttributeKind
from ..materials import Materials
from ..properties_as_colors import NOT_FOUND, Rgba, property_color
from ..survey import Source, Survey
from .geometry_nodes import overwrite_from_geometry_nodes
from .particles import write_particles


class InstanceAttributes(NamedTuple):
    keys: tuple[AttributeKey, ...]
    values: np.ndarray  # (the survey's instances, keys, 4) float32.
    unreadable: list[tuple[str, Source]]  # Attributes that Geometry Nodes may hold out of reach.


def instance_attributes(found: Survey, materials: Materials) -> InstanceAttributes:
    readers = _readers(found, materials)
    values = np.zeros((len(found.source_of), len(readers), 4), np.float32)
    unreadable = []
    for column, (key, numbers) in zip(values.swapaxes(0, 1), readers.items(), strict=True):
        instanced = {number for number in numbers if found.sources[number].is_instanced}
        if key.kind is AttributeKind.INSTANCER_COORDINATES:
            _write_coordinates(column, found, key.name, instanced)
            continue
        if key.kind is AttributeKind.PARTICLE:
            write_particles(column, found, key.name)
            continue
        column[:] = _properties(found, key, numbers)[found.source_of]
        if key.kind is AttributeKind.INSTANCER and instanced:
            # As in Cycles, particle settings outrank Geometry Nodes, which outrank objects.
            missed = overwrite_from_geometry_nodes(column, found, key.name, instanced)
            unreadable += [(key.name, found.sources[number]) for number in missed]
            for settings, rows in found.instancers.particles.items():
                if color := property_color([settings], key.name):
                    column[rows] = color
    return InstanceAttributes(tuple(readers), values, unreadable)


def _readers(found: Survey, materials: Materials) -> dict[AttributeKey, set[int]]:
    """For each attribute that varies by instance, the sources whose materials read it."""
    keys_of = {
        slots: [key for key in keys if key.kind.is_per_instance]
        for slots, keys in materials.attribute_keys.items()
    }
    readers: defaultdict[AttributeKey, set[int]] = defaultdict(set)
    for shape, slots in zip(found.shapes, materials.slots, strict=True):
        for key in keys_of[slots]:
            readers[key].add(shape.source_number)
    for number, tree in materials.lights.items():
        for key in (each.data for each in tree.properties if each.data is not None):
            readers[key].add(number)
    return readers


def _write_coordinates(
    column: np.ndarray, found: Survey, name: str, instanced: Collection[int]
) -> None:
    """Where on its instancer each instance stands. An object with no instancer keeps its zeros."""
    if instanced:
        coordinates = found.instancers.coordinates[name]
        has_instancer = np.isin(found.source_of, list(instanced))[:, None]
        np.copyto(column[:, : coordinates.shape[1]], coordinates, where=has_instancer)


def _properties(found: Survey, key: AttributeKey, numbers: Collection[int]) -> np.ndarray:
    """(sources, 4), filled in for the sources with those numbers."""
    colors = np.zeros((len(found.sources), 4), np.float32)
    for number in numbers:
        colors[number] = _property(found.sources[number], key)
    return colors


def _property(source: Source, key: AttributeKey) -> Rgba:
    if key.kind is AttributeKind.INSTANCER and (color := property_color([source.parent], key.name)):
        return color
    if key.name == "color" and key.name not in source.owner:
        return source.look.color
    return property_color([source.owner, source.data], key.name) or NOT_FOUND
