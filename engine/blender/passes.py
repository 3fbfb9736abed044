"""Which passes a view layer asks for, and what Blender calls them."""

from typing import Any, Literal, NamedTuple

import bpy

from ..kernels.film.passes import (
    MAX_LIGHT_GROUPS,
    NAMES_BEFORE_BLENDER_5,
    SWITCHES,
    FilmPass,
    Source,
    Switch,
)
from . import denoise


class Output(NamedTuple):
    """A pass of Blender's render result."""

    name: str
    source: FilmPass
    item: int = 0  # Which light group, AOV or pair of Cryptomatte's ranks.

    @property
    def channels(self) -> str:
        return self.source.channels

    @property
    def socket(self) -> Literal["VALUE", "VECTOR", "COLOR"]:
        """Its type in the compositor."""
        if len(self.channels) == 1:
            return "VALUE"
        return "COLOR" if self.channels.upper().startswith("RGB") else "VECTOR"


COMBINED = Output(FilmPass.COMBINED.label, FilmPass.COMBINED)
# The pictures that are denoised, and the passes that keep them as they were.
NOISY = {
    FilmPass.COMBINED: Output("Noisy Image", FilmPass.COMBINED),
    FilmPass.SHADOW_CATCHER: Output("Noisy Shadow Catcher", FilmPass.SHADOW_CATCHER),
}
AOV_KINDS = "COLOR", "VALUE"
_MAX_MATTE_RANKS = 16
_NOT_PASSES = {"use_pass_combined", "use_pass_cryptomatte_accurate"}
_OTHER_SWITCHES = {"pass_render_time", "denoising_store_motion_passes"}
_ALWAYS_ON = ("denoising_pass_follow_reflections", "denoising_pass_use_albedo_roughness_weighting")
_SINCE_BLENDER_5_2 = {FilmPass.GUIDE_SPECULAR_ALBEDO, FilmPass.GUIDE_ROUGHNESS}


def is_denoised(scene: Any) -> bool:
    return scene.seidel.use_denoising and denoise.is_available()


def holder_of(switch: Switch, view_layer: Any) -> Any:
    """None for one of Cycles' while that add-on is off."""
    if switch.is_cycles:
        return getattr(view_layer, "cycles", None)
    return view_layer.seidel if switch.description else view_layer


def light_groups(view_layer: Any) -> list[str]:
    return [group.name for group in view_layer.lightgroups][:MAX_LIGHT_GROUPS]


def aovs(view_layer: Any, kind: str) -> list[str]:
    return [aov.name for aov in view_layer.aovs if aov.is_valid and aov.type == kind]


def matte_pairs(view_layer: Any) -> int:
    return int(min(view_layer.pass_cryptomatte_depth, _MAX_MATTE_RANKS) + 1) // 2


def _switched_outputs(view_layer: Any) -> list[Output]:
    names = NAMES_BEFORE_BLENDER_5 if bpy.app.version < (5, 0) else {}
    outputs: dict[str, Output] = {}
    for each in FilmPass:
        holder = each.switch and holder_of(each.switch, view_layer)
        if not (each.switch and getattr(holder, each.switch.name, False)):
            continue
        if each.source == Source.MATTE:
            for pair in range(matte_pairs(view_layer)):
                name = f"{each.label}{pair:02}"
                outputs[name] = Output(name, each, pair)
        elif each not in _SINCE_BLENDER_5_2 or bpy.app.version >= (5, 2):
            name = names.get(each, each.label)
            outputs.setdefault(name, Output(name, each))
    return [*outputs.values()]


def extra_outputs(scene: Any, view_layer: Any) -> list[Output]:
    """Every pass besides Combined."""
    outputs = _switched_outputs(view_layer)
    if is_denoised(scene):
        outputs += [NOISY[each.source] for each in (COMBINED, *outputs) if each.source in NOISY]
    named = {
        FilmPass.COLOR_AOV: aovs(view_layer, "COLOR"),
        FilmPass.VALUE_AOV: aovs(view_layer, "VALUE"),
        FilmPass.LIGHT_GROUP: [f"Combined_{name}" for name in light_groups(view_layer)],
    }
    for source, names in named.items():
        outputs += [Output(name, source, item) for item, name in enumerate(names)]
    return outputs


def to_render(scene: Any, view_layer: Any) -> frozenset[FilmPass]:
    sources = {output.source for output in extra_outputs(scene, view_layer)} - {FilmPass.COMBINED}
    if is_denoised(scene):
        sources |= {FilmPass.DENOISING_ALBEDO, FilmPass.DENOISING_NORMAL}
    return frozenset(sources)


def missing(view_layer: Any) -> list[str]:
    """The passes that were switched on for another engine, and that Seidel does not make."""
    cycles = getattr(view_layer, "cycles", None)
    names = [
        prop.name
        for holder in filter(None, (view_layer, cycles))
        for prop in holder.bl_rna.properties
        if (prop.identifier.startswith("use_pass_") or prop.identifier in _OTHER_SWITCHES)
        and prop.identifier not in {switch.name for switch in SWITCHES} | _NOT_PASSES
        and getattr(holder, prop.identifier)
    ]
    if cycles and cycles.denoising_store_passes:
        changed = (name for name in _ALWAYS_ON if not getattr(cycles, name, True))
        names += [f"Denoising Data without {cycles.bl_rna.properties[n].name}" for n in changed]
    names += [f"AOV {aov.name}, whose name is taken" for aov in view_layer.aovs if not aov.is_valid]
    beyond = view_layer.lightgroups[MAX_LIGHT_GROUPS:]
    return names + [f"Light Group {group.name}" for group in beyond]
