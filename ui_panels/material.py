"""The Material tab, beside Blender's own panels for the nodes."""

from typing import Any

from .base import SeidelPanel


class MaterialPanel(SeidelPanel):
    bl_context = "material"

    @classmethod
    def poll(cls, context: Any) -> bool:
        material = context.material
        return super().poll(context) and material is not None and not material.is_grease_pencil


class SEIDEL_PT_dispersion(MaterialPanel):
    bl_label = "Dispersion"

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        settings = context.material.seidel
        layout.prop(settings, "medium")
        if settings.medium == "CUSTOM":
            layout.prop(settings, "abbe_number")
        else:
            layout.label(text="The measured index replaces the node's IOR", icon="INFO")


class SEIDEL_PT_material_settings(MaterialPanel):
    bl_label = "Settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        self.split_layout().prop(context.material, "pass_index")


classes = (SEIDEL_PT_dispersion, SEIDEL_PT_material_settings)
