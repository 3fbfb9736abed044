"""The step that translates the node trees of a survey's materials, world and lights."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from ...kernels.nodes.instruction_set import Op
from ...scene.attribute_keys import AttributeKey, AttributeKind
from ...scene.description import Lamp
from ...scene.materials.description import MaterialDescription
from .. import passes
from ..nodes import MaterialExporter
from ..nodes.lamp_trees import LampTree
from ..nodes.surroundings import Surroundings
from .meshes.attributes import find_stored
from .properties_as_colors import NOT_FOUND, Rgba, property_color
from .survey import GEOMETRY_TYPES, Source, Survey

Slots = tuple[int, ...]  # The index of the material in each of a shape's slots.


@dataclass(frozen=True)
class Materials:
    descriptions: list[MaterialDescription]
    remarks: list[tuple[str, ...]]  # For each description: what was approximated or left out.
    slots: list[Slots]  # For each of the survey's shapes.
    world: int
    suns: tuple[Lamp, ...]  # From the world's Sky Textures.
    lights: Mapping[int, LampTree]  # By source number, for the lights that shine.

    @cached_property
    def attribute_keys(self) -> dict[Slots, list[AttributeKey]]:
        """What the materials in each set of slots read from meshes and instances."""
        used = {slots: [self.descriptions[index] for index in slots] for slots in set(self.slots)}
        # A Raycast node may read them from any object.
        steps = (step for row in used.values() for each in row for step in each.expressions)
        anywhere = dict.fromkeys(s.data for s in steps if s.op == Op.RAYCAST and s.data)
        return {
            slots: [*(key for each in row for key in each.attribute_keys), *anywhere]
            for slots, row in used.items()
        }


def export_materials(found: Survey, exporter: MaterialExporter) -> Materials:
    exporter.set_time(found.scene)
    exporter.set_surroundings(_surroundings(found))

    @cache
    def indices(materials: tuple[Any, ...]) -> Slots:
        return tuple(map(exporter.index_of, materials))

    slots = [
        (exporter.volume_index(shape.materials),)
        if shape.source.kind == "VOLUME"
        else indices(shape.materials)
        for shape in found.shapes
    ]
    world = exporter.world_index(found.world)
    lights = {
        number: exporter.lamp(source.data)
        for number, source in found.shown.items()
        if _shines(source)
    }
    suns = exporter.suns(world)
    return Materials(exporter.descriptions, exporter.remarks, slots, world, suns, lights)


def _shines(source: Source) -> bool:
    """Cycles' portals are area lights too, but they emit nothing."""
    if source.kind != "LIGHT" or not source.shows_self:
        return False
    light = source.data
    return not (light.type == "AREA" and hasattr(light, "cycles") and light.cycles.is_portal)


def _surroundings(found: Survey) -> Surroundings:
    # The exporter outlives the survey, so these functions must not hold on to its large arrays.
    owners = found.view_layer, found.scene, found.scene.world
    meshes = {source.data for source in found.shown.values() if source.kind in GEOMETRY_TYPES}

    def view_layer_property(name: str) -> Rgba:
        return property_color(owners, name) or NOT_FOUND

    @cache
    def has_2d_attribute(name: str) -> bool:
        key = AttributeKey(AttributeKind.NAMED, name)
        stored = (find_stored(mesh, key) for mesh in meshes)
        return any(each and each.data_type == "FLOAT2" for each in stored)

    volumes = (shape for shape in found.shapes if shape.source.kind == "VOLUME")
    is_on_voxels = {material for shape in volumes for material in shape.materials}.__contains__

    surroundings = Surroundings(view_layer_property, has_2d_attribute, is_on_voxels)
    if found.space is None:
        colors, values = (passes.aovs(found.view_layer, kind) for kind in passes.AOV_KINDS)
        surroundings = surroundings._replace(color_aovs=colors, value_aovs=values)
    if found.world is None:
        return surroundings
    return surroundings._replace(occlusion_distance=found.world.light_settings.distance)
