"""Exporting the scene camera's calibration and ST-maps."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty

from ..engine.blender.calibration.shots import add_pinhole_camera, scene_shot
from ..engine.blender.farm.saved_picture import expose_bundled_modules
from ..engine.errors import SeidelError
from ..engine.render.calibration import files
from ..engine.render.calibration.opencv import calibration
from ..engine.render.calibration.shot import Shot
from ..engine.render.calibration.st_maps import matching_pinhole
from ..properties.paths import BLEND_RELATIVE
from .camera_operator import CameraOperator

POOR_FIT_PX = 1.0


class _SceneCameraExport(CameraOperator):
    """Subclasses write `export`. Size and border are the scene's, so the camera is too."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if context.scene.camera is None:
            cls.poll_message_set("The scene has no camera")
        return context.scene.camera is not None

    def invoke(self, context: Any, _event: Any) -> Any:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, _camera: Any, context: Any) -> None:
        self.export(scene_shot(context), context)
        if context.scene.render.use_multiview:
            self.report({"WARNING"}, "This is for the camera itself, and not for its stereo views")

    def export(self, shot: Shot, context: Any) -> None:
        raise NotImplementedError


class SEIDEL_OT_export_calibration(_SceneCameraExport):
    """Save the scene camera's intrinsics, distortion and pose as JSON, in OpenCV's terms"""

    bl_idname = "seidel.export_calibration"
    bl_label = "Export Calibration"

    filepath: StringProperty(
        name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE", *BLEND_RELATIVE}
    )
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = self.filepath or "calibration.json"
        return super().invoke(context, event)

    def check(self, _context: Any) -> bool:
        typed = self.filepath
        if bpy.path.basename(typed):
            self.filepath = bpy.path.ensure_ext(typed, ".json")
        return self.filepath != typed

    def export(self, shot: Shot, _context: Any) -> None:
        if not bpy.path.basename(self.filepath):
            raise SeidelError("No file was chosen.")
        path = Path(bpy.path.abspath(self.filepath))
        files.check_folder(path.parent)
        contents = calibration(shot)
        files.write_json(contents, path)
        model, rms_px, max_px = (contents[key] for key in ("model", "rms_px", "max_px"))
        self.report(
            {"WARNING" if max_px > POOR_FIT_PX else "INFO"},
            f"Saved {path}. OpenCV's {model.lower()} model fits to {rms_px:.2f} px, "
            f"and to {max_px:.2f} px at worst",
        )


class SEIDEL_OT_export_st_maps(_SceneCameraExport):
    """Save maps that give a pinhole's picture the scene camera's distortion, and take it away"""

    bl_idname = "seidel.export_st_maps"
    bl_label = "Export ST-Maps"

    directory: StringProperty(
        name="Folder", subtype="DIR_PATH", options={"SKIP_SAVE", *BLEND_RELATIVE}
    )
    largest_scale: FloatProperty(
        name="Largest Scale",
        description="Limits the overscan: each side of the pinhole's picture is at most this many "
        "times the render's. A fisheye would need more than any picture can have",
        default=2.0,
        min=1.0,
        max=16.0,
    )
    use_add_camera: BoolProperty(
        name="Add Pinhole Camera",
        description="Add the camera whose picture the maps distort, as a child of the scene's",
    )

    def export(self, shot: Shot, context: Any) -> None:
        if not self.directory:
            raise SeidelError("No folder was chosen.")
        folder = Path(bpy.path.abspath(self.directory))
        files.check_folder(folder)
        expose_bundled_modules()
        pinhole = matching_pinhole(shot, self.largest_scale)
        files.write_st_maps(shot, pinhole, folder)
        ideal = pinhole.shot
        if self.use_add_camera:
            add_pinhole_camera(context, ideal.camera)
        self.report(
            {"INFO"},
            f"Saved the maps in {folder}. Their pinhole renders {ideal.width} x {ideal.height} "
            f"pixels, with {ideal.camera.focal_length_mm:.3f} mm on a sensor "
            f"{ideal.camera.sensor_width_mm:.3f} mm wide, from {shot.entrance_pupil_mm:.2f} mm "
            f"in front of the camera. {files.PINHOLE} has the rest",
        )
        if pinhole.coverage < 1:
            self.report(
                {"WARNING"},
                f"The pinhole misses {1 - pinhole.coverage:.1%} of the lit picture, where the "
                "map's blue is 0. Raise Largest Scale to see more",
            )


classes = (SEIDEL_OT_export_calibration, SEIDEL_OT_export_st_maps)
