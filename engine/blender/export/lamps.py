"""The step that makes a `Lamp` of each light object, and of each sun in the world's sky."""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ...kernels.kinds import RayKind
from ...scene.description import Color, Lamp, LampKind
from .light_linking import LinkSets
from .materials import Materials
from .survey import Source, Survey


def export_lamps(found: Survey, materials: Materials, links: LinkSets) -> list[Lamp]:
    lamps = []
    for row in np.flatnonzero(np.isin(found.source_of, list(materials.lights))):
        number = found.source_of[row]
        source, (tint, _) = found.sources[number], materials.lights[number]
        link_set = links.link_set(source.look.receivers)
        lamps.append(_lamp(source, found.to_world[row].copy(), tint, link_set))
    sees_sky = world_visibility(found.world)
    if found.scene.render.film_transparent:
        sees_sky &= ~RayKind.CAMERA
    return lamps + [replace(sun, visibility=sun.visibility & sees_sky) for sun in materials.suns]


def world_visibility(world: Any) -> RayKind:
    if not hasattr(world, "cycles_visibility"):  # The switches belong to the Cycles add-on.
        return RayKind.ALL
    switched = (RayKind.CAMERA, RayKind.DIFFUSE, RayKind.GLOSSY, RayKind.TRANSMISSION)
    shown = (kind for kind in switched if getattr(world.cycles_visibility, str(kind.name).lower()))
    scatter = RayKind.VOLUME_SCATTER if world.cycles_visibility.scatter else 0
    return RayKind.SHADOW | scatter | sum(shown)


def _lamp(source: Source, to_world: np.ndarray, tint: Color, link_set: int) -> Lamp:
    """`tint` is the emission of the light's node tree."""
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
        link_set=link_set,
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
