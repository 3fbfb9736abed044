"""Which rays see an object or the world."""

from typing import Any

from .base import SeidelPanel

RAY_KINDS = ("camera", "diffuse", "glossy", "transmission")


class SEIDEL_PT_object_rays(SeidelPanel):
    bl_label = "Ray Visibility"
    bl_context = "object"
    bl_parent_id = "OBJECT_PT_visibility"

    def draw(self, context: Any) -> None:
        obj = context.object
        column = self.split_layout().column()
        for kind in RAY_KINDS:
            column.prop(obj, f"visible_{kind}", text=kind.title())
        if obj.type != "LIGHT":
            column.prop(obj, "visible_shadow", text="Shadow")
            column.separator()
            column.prop(obj, "is_shadow_catcher")


class SEIDEL_PT_world_rays(SeidelPanel):
    bl_label = "Ray Visibility"
    bl_context = "world"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        # Blender keeps these switches in the Cycles add-on, which a user can turn off.
        return super().poll(context) and hasattr(context.world, "cycles_visibility")

    def draw(self, context: Any) -> None:
        column = self.split_layout().column()
        for kind in RAY_KINDS:
            column.prop(context.world.cycles_visibility, kind)


classes = (SEIDEL_PT_object_rays, SEIDEL_PT_world_rays)
