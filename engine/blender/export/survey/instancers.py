"""Reads what only the depsgraph knows about instancers, for the nodes that ask about them.

Each part takes another walk over all instances, so the instanced materials are first searched for
such nodes. Most scenes have none, and pay nothing.
"""

from array import array
from collections.abc import Collection, Iterable
from typing import Any

import bpy
import numpy as np

from ...arrays import read
from ...nodes.tree import all_nodes
from ..properties_as_colors import property_color
from .records import Instancers, Shape, Source

_MAX_LEVELS = 8  # Blender nests instances no deeper.
_COORDINATE_NODES = {"ShaderNodeTexCoord", "ShaderNodeUVMap"}


def read_instancers(
    depsgraph: Any, shapes: Iterable[Shape], sources: Iterable[Source], count: int
) -> Instancers:
    """`count` is the number of instances."""
    materials = {each for shape in shapes if shape.source.is_instanced for each in shape.materials}
    materials |= {each.data for each in sources if each.is_instanced and each.kind == "LIGHT"}
    attribute_names, coordinate_names, asks_particles = _asked_by(materials)
    numbers = _particle_numbers(depsgraph) if asks_particles else {}
    instances = depsgraph.object_instances
    coordinates = {}
    if "UV" in coordinate_names:
        coordinates["UV"] = read(instances, "uv", np.float32, 2, count)
    if "Generated" in coordinate_names:
        # Cycles maps the instancer's texture space to the cube from -1 to 0.
        coordinates["Generated"] = (read(instances, "orco", np.float32, 3, count) - 1) / 2
    if not attribute_names:
        return Instancers(coordinates, np.empty((0, _MAX_LEVELS), np.int32), {}, {}, numbers)
    return Instancers(
        coordinates,
        paths=read(instances, "persistent_id", np.int32, _MAX_LEVELS, count),
        evaluated={obj.original: obj for obj in depsgraph.ids if isinstance(obj, bpy.types.Object)},
        particles=_particles(depsgraph, attribute_names),
        particle_numbers=numbers,
    )


def _asked_by(materials: Iterable[Any]) -> tuple[set[str], set[str], bool]:
    """The attributes and coordinates that nodes ask of an instancer, and whether of particles."""
    asks_particles = False
    attribute_names: set[str] = set()
    coordinate_names: set[str] = set()
    for node in all_nodes(each.node_tree for each in materials if each and each.node_tree):
        kind = node.bl_idname
        asks_particles |= kind == "ShaderNodeParticleInfo"
        if kind == "ShaderNodeAttribute" and node.attribute_type == "INSTANCER":
            attribute_names.add(node.attribute_name)
        elif kind in _COORDINATE_NODES and node.from_instancer:
            coordinate_names.update(each.identifier for each in node.outputs if each.is_linked)
    return attribute_names, coordinate_names, asks_particles


def _particle_numbers(depsgraph: Any) -> dict[Any, np.ndarray]:
    pairs: dict[Any, array[int]] = {}
    for row, instance in enumerate(depsgraph.object_instances):
        if system := instance.particle_system:
            pairs.setdefault(system, array("i")).extend((row, instance.persistent_id[0]))
    return {system: np.array(each).reshape(-1, 2).T for system, each in pairs.items()}


def _particles(depsgraph: Any, names: Collection[str]) -> dict[Any, np.ndarray]:
    """The instances of those particle settings that have a property by one of the names."""
    rows = {
        settings: array("i")
        for settings in depsgraph.ids
        if isinstance(settings, bpy.types.ParticleSettings)
        and any(property_color([settings], name) for name in names)
    }
    for row, instance in enumerate(depsgraph.object_instances if rows else ()):
        if (system := instance.particle_system) and system.settings in rows:
            rows[system.settings].append(row)
    return {settings: np.array(each, np.int32) for settings, each in rows.items()}
