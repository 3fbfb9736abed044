"""The View Layer tab: passes and overrides."""

from typing import Any

from ..engine.blender.passes import holder_of
from ..engine.kernels.film.passes import SWITCHES
from .base import SeidelPanel


class SEIDEL_PT_passes(SeidelPanel):
    bl_label = "Passes"
    bl_context = "view_layer"

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        for heading in dict.fromkeys(switch.heading for switch in SWITCHES):
            column = layout.column(heading=heading, align=True)
            for switch in SWITCHES:
                if switch.heading == heading:
                    holder = holder_of(switch, context.view_layer)
                    column.prop(holder, switch.name, text=switch.label)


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


classes = (SEIDEL_PT_passes, SEIDEL_PT_override)
