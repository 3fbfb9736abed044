"""Which passes a view layer asks for, and what Blender calls them."""

from operator import attrgetter
from typing import Any, Literal, NamedTuple

import bpy

from ..render.settings import Pass
from . import denoise


class Output(NamedTuple):
    name: str
    channels: str
    socket: Literal["VALUE", "VECTOR", "COLOR"]  # Its type in the compositor.
    source: Pass


# Named as Cycles names them, so that a compositor tree keeps its links.
_OBJECT_INDEX, _MATERIAL_INDEX = (
    ("Object Index", "Material Index") if bpy.app.version >= (5, 0) else ("IndexOB", "IndexMA")
)
COMBINED = Output("Combined", "RGBA", "COLOR", Pass.COMBINED)
NOISY = Output("Noisy Image", "RGBA", "COLOR", Pass.COMBINED)
_BY_SWITCH = {
    "use_pass_z": [Output("Depth", "Z", "VALUE", Pass.DEPTH)],
    "use_pass_position": [Output("Position", "XYZ", "VECTOR", Pass.POSITION)],
    "use_pass_normal": [Output("Normal", "XYZ", "VECTOR", Pass.NORMAL)],
    "use_pass_uv": [Output("UV", "UVA", "VECTOR", Pass.UV)],
    "use_pass_object_index": [Output(_OBJECT_INDEX, "X", "VALUE", Pass.OBJECT_INDEX)],
    "use_pass_material_index": [Output(_MATERIAL_INDEX, "X", "VALUE", Pass.MATERIAL_INDEX)],
    "seidel.use_pass_albedo": [Output("Albedo", "RGB", "COLOR", Pass.ALBEDO)],
    "seidel.use_pass_caustics": [Output("Caustics", "RGB", "COLOR", Pass.CAUSTICS)],
    "seidel.use_pass_range": [Output("Range", "X", "VALUE", Pass.RANGE)],
    "seidel.use_pass_rays": [
        Output("Ray Origin", "XYZ", "VECTOR", Pass.RAY_ORIGIN),
        Output("Ray Direction", "XYZ", "VECTOR", Pass.RAY_DIRECTION),
    ],
    "seidel.use_pass_denoising_data": [
        Output("Denoising Albedo", "RGB", "COLOR", Pass.DENOISING_ALBEDO),
        Output("Denoising Normal", "XYZ", "VECTOR", Pass.DENOISING_NORMAL),
    ],
}
_NOT_PASSES = {"use_pass_combined", "use_pass_cryptomatte_accurate"}
_OTHER_SWITCHES = {"pass_debug_sample_count", "pass_render_time", "denoising_store_passes"}


def is_denoised(scene: Any) -> bool:
    return scene.seidel.use_denoising and denoise.is_available()


def extra_outputs(scene: Any, view_layer: Any) -> list[Output]:
    """Every pass besides Combined."""
    chosen = [switch for switch in _BY_SWITCH if attrgetter(switch)(view_layer)]
    outputs = [output for switch in chosen for output in _BY_SWITCH[switch]]
    return [*outputs, NOISY] if is_denoised(scene) else outputs


def to_render(scene: Any, view_layer: Any) -> frozenset[Pass]:
    sources = {output.source for output in extra_outputs(scene, view_layer)} - {Pass.COMBINED}
    if is_denoised(scene):
        sources |= {Pass.DENOISING_ALBEDO, Pass.DENOISING_NORMAL}
    return frozenset(sources)


def missing(view_layer: Any) -> list[str]:
    """The passes that were switched on for another engine, and that Seidel does not make."""
    holders = [view_layer, view_layer.cycles] if hasattr(view_layer, "cycles") else [view_layer]
    switched = [
        prop.name
        for holder in holders
        for prop in holder.bl_rna.properties
        if (prop.identifier.startswith("use_pass_") or prop.identifier in _OTHER_SWITCHES)
        and prop.identifier not in _BY_SWITCH.keys() | _NOT_PASSES
        and getattr(holder, prop.identifier)
    ]
    aovs = [f"AOV {aov.name}" for aov in view_layer.aovs]
    return switched + aovs + [f"Light Group {group.name}" for group in view_layer.lightgroups]
