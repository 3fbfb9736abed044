"""The View Layer tab's passes and overrides, and what feeds passes in the other tabs."""

from typing import Any

from bl_ui import properties_view_layer as blenders

from ..engine.blender.passes import holder_of
from ..engine.kernels.film.passes import SWITCHES
from .base import SeidelPanel

_DATA_HEADINGS = ("Data", "Indexes", "Camera", "Debug")
_LIGHT_HEADINGS = ("Diffuse", "Glossy", "Transmission", "Volume", "Other")


def _blenders_draw(panel: str) -> Any:
    """That of one of Blender's mix-ins, whose names gained "Helper" in Blender 5."""
    return (getattr(blenders, f"{panel}Helper", None) or getattr(blenders, panel)).draw


def _draw_switches(layout: Any, view_layer: Any, headings: tuple[str, ...]) -> None:
    for heading in headings:
        column = layout.column(heading=heading, align=True)
        for switch in SWITCHES:
            if switch.heading == heading and (holder := holder_of(switch, view_layer)):
                column.prop(holder, switch.name, text=switch.label)


def _draw_light_group(layout: Any, owner: Any, view_layer: Any) -> None:
    row = layout.row(align=True)
    row.prop_search(
        owner,
        "lightgroup",
        view_layer,
        "lightgroups",
        text="Light Group",
        results_are_suggestions=True,
    )
    adding = row.column(align=True)
    adding.enabled = bool(owner.lightgroup) and owner.lightgroup not in view_layer.lightgroups
    adding.operator("scene.view_layer_add_lightgroup", icon="ADD", text="").name = owner.lightgroup


class SEIDEL_PT_passes(SeidelPanel):
    bl_label = "Passes"
    bl_context = "view_layer"

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        _draw_switches(layout, context.view_layer, _DATA_HEADINGS)
        layout.prop(context.view_layer, "pass_alpha_threshold")


class _PassesPart(SeidelPanel):
    bl_context = "view_layer"
    bl_parent_id = "SEIDEL_PT_passes"


class SEIDEL_PT_light_passes(_PassesPart):
    bl_label = "Light"

    def draw(self, context: Any) -> None:
        _draw_switches(self.split_layout(animatable=False), context.view_layer, _LIGHT_HEADINGS)


class SEIDEL_PT_cryptomatte(_PassesPart):
    bl_label = "Cryptomatte"
    draw = _blenders_draw("ViewLayerCryptomattePanel")


class SEIDEL_PT_aovs(_PassesPart):
    bl_label = "Shader AOV"
    draw = _blenders_draw("ViewLayerAOVPanel")


class SEIDEL_PT_light_groups(_PassesPart):
    bl_label = "Light Groups"
    draw = _blenders_draw("ViewLayerLightgroupsPanel")


class SEIDEL_PT_object_light_group(SeidelPanel):
    bl_label = "Light Group"
    bl_context = "object"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.object is not None

    def draw(self, context: Any) -> None:
        _draw_light_group(self.split_layout(animatable=False), context.object, context.view_layer)


class SEIDEL_PT_world_passes(SeidelPanel):
    bl_label = "Passes"
    bl_context = "world"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.world is not None

    def draw(self, context: Any) -> None:
        layout, world = self.split_layout(animatable=False), context.world
        _draw_light_group(layout, world, context.view_layer)
        mist = layout.column(align=True)
        mist.active = context.view_layer.use_pass_mist
        mist.prop(world.mist_settings, "start", text="Mist Start")
        mist.prop(world.mist_settings, "depth")
        mist.prop(world.mist_settings, "falloff")
        occlusion = layout.column()
        occlusion.active = context.view_layer.use_pass_ambient_occlusion
        occlusion.prop(world.light_settings, "distance", text="Occlusion Distance")


class SEIDEL_PT_override(SeidelPanel):
    bl_label = "Override"
    bl_context = "view_layer"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        for name in ("material_override", "world_override", "samples"):
            layout.prop(context.view_layer, name)
        column = layout.column(heading="Include", align=True)
        column.prop(context.view_layer, "use_sky", text="Environment")
        column.prop(context.view_layer, "use_solid", text="Surfaces")
        column.prop(context.view_layer, "use_strand", text="Curves")
        column.prop(context.view_layer, "use_motion_blur", text="Motion Blur")


classes = (
    SEIDEL_PT_passes,
    SEIDEL_PT_light_passes,
    SEIDEL_PT_cryptomatte,
    SEIDEL_PT_aovs,
    SEIDEL_PT_light_groups,
    SEIDEL_PT_override,
    SEIDEL_PT_object_light_group,
    SEIDEL_PT_world_passes,
)
