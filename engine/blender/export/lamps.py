"""Light objects."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...kernels.kinds import RayKind
from ...scene.description import Color, Lamp, LampKind


def is_portal(light: Any) -> bool:
    """A Cycles portal guides sampling, and emits nothing."""
    return light.type == "AREA" and hasattr(light, "cycles") and light.cycles.is_portal


def export_lamp(
    name: str, light: Any, to_world: np.ndarray, tint: Color, visibility: RayKind, link_set: int
) -> Lamp:
    """`tint` is the emission of the light's node tree."""
    strength = np.multiply(light.color, tint) * light.energy
    if hasattr(light, "exposure"):  # Blender 4.5 and later.
        strength *= 2.0**light.exposure
        if light.use_temperature:
            strength *= light.temperature_color
        if not light.normalize:
            strength *= light.area(matrix_world=Matrix(to_world.tolist()))
    red, green, blue = strength.tolist()
    return Lamp(
        name=name,
        to_world=to_world,
        strength=(red, green, blue),
        visibility=visibility,
        casts_shadow=light.use_shadow,
        link_set=link_set,
        **_shape(light),
    )


def _shape(light: Any) -> dict[str, Any]:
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
