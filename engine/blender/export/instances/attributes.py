"""What nodes read from an object or its instancer, for every instance."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ....scene.attribute_keys import AttributeKey, AttributeKind
from ...arrays import read
from ...unsupported import Notes
from ..survey import Source, Survey
from .geometry_nodes import NodeInstances
from .properties_as_colors import NOT_FOUND, Rgba, property_color


class InstanceAttributes:
    def __init__(self, depsgraph: Any, found: Survey, notes: Notes) -> None:
        self._depsgraph, self._found, self._notes = depsgraph, found, notes

    def values(self, key: AttributeKey, readers: Collection[int]) -> np.ndarray:
        """(instances, 4), filled in for the sources that `readers` numbers."""
        if key.kind is AttributeKind.INSTANCER_COORDINATES:
            return self._coordinates(key.name)
        found, asks_instancer = self._found, key.kind is AttributeKind.INSTANCER
        by_source = np.zeros((len(found.sources), 4), np.float32)
        for number in readers:
            by_source[number] = _of_source(found.sources[number], key.name, asks_instancer)
        values = by_source[found.source_of]
        if asks_instancer:
            # As in Cycles, particle settings outrank Geometry Nodes, which outrank objects.
            instanced = {number for number in readers if found.sources[number].is_instance}
            for number in self._node_instances.overwrite(values, key.name, instanced):
                remark = f'attribute "{key.name}" cannot be read from Geometry Nodes instances'
                self._notes.add(remark, [found.sources[number].parent.name])
            self._overwrite_from_particles(values, key.name)
        return values

    @cached_property
    def _node_instances(self) -> NodeInstances:
        return NodeInstances(self._depsgraph, self._found)

    def _overwrite_from_particles(self, values: np.ndarray, name: str) -> None:
        colors = {
            settings: color
            for settings in self._depsgraph.ids
            if isinstance(settings, bpy.types.ParticleSettings)
            and (color := property_color([settings], name))
        }
        for row, instance in enumerate(self._depsgraph.object_instances if colors else ()):
            if (system := instance.particle_system) and system.settings in colors:
                values[row] = colors[system.settings]

    def _coordinates(self, name: str) -> np.ndarray:
        """Where on its instancer each instance stands."""
        found, instances = self._found, self._depsgraph.object_instances
        values = np.zeros((len(found.source_of), 4), np.float32)
        if name == "UV":
            values[:, :2] = read(instances, "uv", np.float32, 2, len(values))
        else:  # Cycles maps the instancer's texture space to the cube from -1 to 0.
            values[:, :3] = (read(instances, "orco", np.float32, 3, len(values)) - 1) / 2
        return values * np.array([[each.is_instance] for each in found.sources])[found.source_of]


def _of_source(source: Source, name: str, asks_instancer: bool) -> Rgba:
    if asks_instancer and (color := property_color([source.parent], name)):
        return color
    if name == "color" and name not in source.owner:
        return source.look.color
    return property_color([source.owner, source.data], name) or NOT_FOUND
