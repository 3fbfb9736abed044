"""The View Layer tab: passes and overrides."""

from typing import Any

from .base import SeidelPanel


class SEIDEL_PT_passes(SeidelPanel):
    bl_label = "Passes"
    bl_context = "view_layer"

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        view_layer = context.view_layer

        column = layout.column(heading="Data", align=True)
        column.prop(view_layer, "use_pass_z", text="Depth")
        for switch in ("use_pass_position", "use_pass_normal", "use_pass_uv"):
            column.prop(view_layer, switch)
        column.prop(view_layer.seidel, "use_pass_denoising_data")

        column = layout.column(heading="Light", align=True)
        column.prop(view_layer.seidel, "use_pass_albedo")
        column.prop(view_layer.seidel, "use_pass_caustics")

        column = layout.column(heading="Indexes", align=True)
        column.prop(view_layer, "use_pass_object_index")
        column.prop(view_layer, "use_pass_material_index")

        column = layout.column(heading="Camera", align=True)
        column.prop(view_layer.seidel, "use_pass_range")
        column.prop(view_layer.seidel, "use_pass_rays")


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
