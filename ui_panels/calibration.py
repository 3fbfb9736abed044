"""Calibration and ST-maps, in the camera's tab."""

from typing import Any

from .base import draw_notice
from .camera import CameraPanel


class SEIDEL_PT_calibration(CameraPanel):
    bl_label = "Calibration"
    bl_parent_id = "SEIDEL_PT_camera"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        scene = context.scene
        if scene.camera is None or scene.camera.data != context.camera:
            text = "Only the scene's camera can be exported, and this is another."
            draw_notice(layout, context, text, "INFO")
            return
        column = layout.column(align=True)
        column.operator("seidel.export_calibration", text="Export Calibration...", icon="EXPORT")
        column.operator("seidel.export_st_maps", text="Export ST-Maps...", icon="UV")
        layout.prop(scene.seidel, "use_calibration_files")


classes = (SEIDEL_PT_calibration,)
