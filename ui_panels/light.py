"""The Light tab."""

from typing import Any

from .base import SeidelPanel


class SEIDEL_PT_light(SeidelPanel):
    bl_label = "Light"
    bl_context = "data"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.light is not None

    def draw(self, context: Any) -> None:
        light = context.light
        layout: Any = self.layout
        layout.row().prop(light, "type", expand=True)

        column = self.split_layout().column()
        column.prop(light, "color")
        column.prop(light, "energy")
        if hasattr(light, "exposure"):  # Blender 4.5 and later.
            column.prop(light, "exposure")
            column.prop(light, "normalize")
            row = column.row(heading="Temperature")
            row.prop(light, "use_temperature", text="")
            field = row.row()
            field.active = light.use_temperature
            field.prop(light, "temperature", text="")
        column.separator()

        if light.type == "SUN":
            column.prop(light, "angle")
        elif light.type == "AREA":
            column.prop(light, "shape")
            sizes = column.column(align=True)
            if light.shape in {"SQUARE", "DISK"}:
                sizes.prop(light, "size")
            else:
                sizes.prop(light, "size", text="Size X")
                sizes.prop(light, "size_y", text="Y")
            column.prop(light, "spread")
        else:
            column.prop(light, "shadow_soft_size", text="Radius")
            column.prop(light, "use_soft_falloff")
        column.prop(light, "use_shadow", text="Cast Shadow")


class SEIDEL_PT_spot(SeidelPanel):
    bl_label = "Beam Shape"
    bl_context = "data"
    bl_parent_id = "SEIDEL_PT_light"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.light.type == "SPOT"

    def draw(self, context: Any) -> None:
        light = context.light
        column = self.split_layout().column()
        column.prop(light, "spot_size", text="Angle")
        column.prop(light, "spot_blend", text="Blend", slider=True)
        column.prop(light.seidel, "falloff_start")
        column.prop(light.seidel, "falloff")
        column.prop(light, "show_cone")


classes = (SEIDEL_PT_light, SEIDEL_PT_spot)
