"""Which passes a view layer asks for, and what Blender calls them."""

from typing import Any, Literal, NamedTuple

import bpy

from ..kernels.film.passes import SWITCHES, FilmPass, Switch
from . import denoise


class Output(NamedTuple):
    """A pass of Blender's render result."""

    name: str
    source: FilmPass

    @property
    def channels(self) -> str:
        return self.source.channels

    @property
    def socket(self) -> Literal["VALUE", "VECTOR", "COLOR"]:
        """Its type in the compositor."""
        if len(self.channels) == 1:
            return "VALUE"
        return "COLOR" if self.channels.startswith("RGB") else "VECTOR"


COMBINED = Output(FilmPass.COMBINED.label, FilmPass.COMBINED)
NOISY = Output("Noisy Image", FilmPass.COMBINED)
_NAMES_BEFORE_BLENDER_5 = {FilmPass.OBJECT_INDEX: "IndexOB", FilmPass.MATERIAL_INDEX: "IndexMA"}
_NOT_PASSES = {"use_pass_combined", "use_pass_cryptomatte_accurate"}
_OTHER_SWITCHES = {"pass_debug_sample_count", "pass_render_time", "denoising_store_passes"}


def is_denoised(scene: Any) -> bool:
    return scene.seidel.use_denoising and denoise.is_available()


def holder_of(switch: Switch, view_layer: Any) -> Any:
    return view_layer.seidel if switch.description else view_layer


def extra_outputs(scene: Any, view_layer: Any) -> list[Output]:
    """Every pass besides Combined."""
    names = _NAMES_BEFORE_BLENDER_5 if bpy.app.version < (5, 0) else {}
    outputs = [
        Output(names.get(each, each.label), each)
        for each in FilmPass
        if each.switch and getattr(holder_of(each.switch, view_layer), each.switch.name)
    ]
    return [*outputs, NOISY] if is_denoised(scene) else outputs


def to_render(scene: Any, view_layer: Any) -> frozenset[FilmPass]:
    sources = {output.source for output in extra_outputs(scene, view_layer)} - {FilmPass.COMBINED}
    if is_denoised(scene):
        sources |= {FilmPass.DENOISING_ALBEDO, FilmPass.DENOISING_NORMAL}
    return frozenset(sources)


def missing(view_layer: Any) -> list[str]:
    """The passes that were switched on for another engine, and that Seidel does not make."""
    holders = [view_layer, view_layer.cycles] if hasattr(view_layer, "cycles") else [view_layer]
    switched = [
        prop.name
        for holder in holders
        for prop in holder.bl_rna.properties
        if (prop.identifier.startswith("use_pass_") or prop.identifier in _OTHER_SWITCHES)
        and prop.identifier not in {switch.name for switch in SWITCHES} | _NOT_PASSES
        and getattr(holder, prop.identifier)
    ]
    aovs = [f"AOV {aov.name}" for aov in view_layer.aovs]
    return switched + aovs + [f"Light Group {group.name}" for group in view_layer.lightgroups]
