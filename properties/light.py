"""`light.seidel`: the edge of a spot's cone."""

import math
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, PointerProperty

from .updates import tag_owner


# `spot_blend` is the share of the cone, measured in the cosine, over which the light fades.
def _falloff_start(settings: Any) -> float:
    light = settings.id_data
    if light.type != "SPOT":
        return 0.0
    cos_edge = math.cos(light.spot_size / 2)
    return 2 * math.acos(min(cos_edge + (1 - cos_edge) * light.spot_blend, 1.0))


def _set_falloff_start(settings: Any, angle: float) -> None:
    light = settings.id_data
    if light.type == "SPOT":
        cos_edge = math.cos(light.spot_size / 2)
        light.spot_blend = max(math.cos(angle / 2) - cos_edge, 0.0) / (1 - cos_edge)


class SeidelLightSettings(bpy.types.PropertyGroup):
    falloff: EnumProperty(
        name="Falloff",
        description="How a spot fades towards the edge of its cone",
        items=(
            ("SMOOTH", "Smooth", "Ease in and out, as in Cycles", 0),
            ("LINEAR", "Linear", "Fade linearly in the cosine of the angle", 1),
        ),
        default="SMOOTH",
        update=tag_owner,
    )
    falloff_start: FloatProperty(
        name="Falloff Start",
        description="Full angle of the cone at full intensity; another view of Blend",
        min=0.0,
        max=math.pi,
        subtype="ANGLE",
        get=_falloff_start,
        set=_set_falloff_start,
    )


classes = (SeidelLightSettings,)


def register() -> None:
    light: Any = bpy.types.Light
    light.seidel = PointerProperty(name="Seidel", type=SeidelLightSettings)


def unregister() -> None:
    delattr(bpy.types.Light, "seidel")
