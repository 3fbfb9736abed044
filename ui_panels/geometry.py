"""The shape of hair, and each object's motion blur. Blender keeps both in the Cycles add-on."""

from typing import Any

from .base import SeidelPanel


class SEIDEL_PT_curves(SeidelPanel):
    bl_label = "Curves"
    bl_context = "render"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and hasattr(context.scene, "cycles_curves")

    def draw(self, context: Any) -> None:
        layout, settings = self.split_layout(animatable=False), context.scene.cycles_curves
        layout.prop(settings, "shape", text="Shape")
        if settings.shape == "RIBBONS":
            layout.prop(settings, "subdivisions", text="Subdivisions")


class SEIDEL_PT_object_motion_blur(SeidelPanel):
    bl_label = "Motion Blur"
    bl_context = "object"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and hasattr(context.object, "cycles")

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.active = context.scene.render.use_motion_blur
        layout.prop(context.object.cycles, "use_motion_blur", text="")

    def draw(self, context: Any) -> None:
        layout, settings = self.split_layout(), context.object.cycles
        layout.active = context.scene.render.use_motion_blur and settings.use_motion_blur
        layout.prop(settings, "motion_steps", text="Steps")
        if context.object.type not in ("CAMERA", "LIGHT"):
            layout.prop(settings, "use_deform_motion", text="Deformation")


classes = (SEIDEL_PT_curves, SEIDEL_PT_object_motion_blur)
