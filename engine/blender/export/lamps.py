"""The step that makes a `Lamp` of each light object, and of each sun in the world's sky."""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ...kernels.kinds import RayKind
from ...kernels.nodes.instruction_set import ObjectValue, Op
from ...scene.description import Color, Lamp, LampKind
from ...scene.materials.expressions import Expression
from .instances.attributes import InstanceAttributes
from .light_linking import Linking, ObjectLinks
from .materials import Materials
from .motion import Motion, is_moving
from .passes import Labels
from .survey import Source, Survey


def export_lamps(
    found: Survey,
    materials: Materials,
    attributes: InstanceAttributes,
    links: Linking,
    labels: Labels,
    motion: Motion | None,
) -> list[Lamp]:
    lamps = []
    for row in np.flatnonzero(np.isin(found.source_of, list(materials.lights))).tolist():
        number = found.source_of[row]
        source, tree = found.sources[number], materials.lights[number]
        lamp = _lamp(source, found.to_world[row].copy(), tree.tint, links.of(source))
        if tree.nodes is not None:
            properties = tuple(_property(found, attributes, row, each) for each in tree.properties)
            lamp = replace(lamp, nodes=tree.nodes, properties=properties)
        if motion is not None and is_moving(found, motion, np.array([row]))[0]:
            lamp = replace(lamp, motion=motion.instances[row].copy())
        if group := labels.group_of(source):
            lamp = replace(lamp, light_group=group)
        lamps.append(lamp)
    sees_sky = world_visibility(found.world)
    if found.scene.render.film_transparent:
        sees_sky &= ~RayKind.CAMERA
    return lamps + [
        replace(sun, visibility=sun.visibility & sees_sky, light_group=labels.world_group)
        for sun in materials.suns
    ]


def world_visibility(world: Any) -> RayKind:
    if not hasattr(world, "cycles_visibility"):  # The switches belong to the Cycles add-on.
        return RayKind.ALL
    switched = (RayKind.CAMERA, RayKind.DIFFUSE, RayKind.GLOSSY, RayKind.TRANSMISSION)
    shown = (kind for kind in switched if getattr(world.cycles_visibility, str(kind.name).lower()))
    scatter = RayKind.VOLUME_SCATTER if world.cycles_visibility.scatter else 0
    return RayKind.SHADOW | scatter | sum(shown)


def _property(
    found: Survey, attributes: InstanceAttributes, row: int, output: Expression
) -> tuple[float, ...]:
    """What an Attribute or Object Info node gives on one instance of a light."""
    if output.op == Op.INSTANCE_ATTRIBUTE:
        return tuple(attributes.values[row, attributes.keys.index(output.data)].tolist())
    look = found.sources[found.source_of[row]].look
    if output.mode == ObjectValue.COLOR:
        return look.color
    return (float(found.random[row] if output.mode == ObjectValue.RANDOM else look.pass_index),) * 4


def _lamp(source: Source, to_world: np.ndarray, tint: Color, links: ObjectLinks) -> Lamp:
    """`tint` is the emission of the light's node tree, where that is constant."""
    light = source.data
    strength = np.multiply(light.color, tint) * light.energy
    if hasattr(light, "exposure"):  # Blender 4.5 and later.
        strength *= 2.0**light.exposure
        if light.use_temperature:
            strength *= light.temperature_color
        if not light.normalize:
            strength *= light.area(matrix_world=Matrix(to_world.tolist()))
    red, green, blue = strength.tolist()
    return Lamp(
        name=source.name,
        to_world=to_world,
        strength=(red, green, blue),
        visibility=source.look.visibility,
        casts_shadow=light.use_shadow,
        link_set=links.link_set,
        shadow_set=links.shadow_set,
        **_fields_by_type(light),
    )


def _fields_by_type(light: Any) -> dict[str, Any]:
    """The fields of `Lamp` that depend on the type of light."""
    if light.type == "SUN":
        return {"kind": LampKind.SUN, "angle_rad": light.angle}
    if light.type == "AREA":
        is_round = light.shape in {"DISK", "ELLIPSE"}
        return {
            "kind": LampKind.ELLIPSE if is_round else LampKind.RECTANGLE,
            "size": (light.size, light.size if light.shape in {"SQUARE", "DISK"} else light.size_y),
            "spread_rad": light.spread,
        }
    bulb = {"radius": light.shadow_soft_size, "soft_falloff": light.use_soft_falloff}
    if light.type == "POINT":
        return {"kind": LampKind.POINT, **bulb}
    return {
        "kind": LampKind.SPOT,
        "spot_size_rad": light.spot_size,
        "spot_blend": light.spot_blend,
        "linear_edge": light.seidel.falloff == "LINEAR",
        **bulb,
    }
