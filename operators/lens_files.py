"""Importing and exporting lenses, from a file browser, a script or a dropped file."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..engine.optics.errors import LensError
from ..engine.optics.formats.files import (
    EXTENSIONS,
    FORMATS,
    NATIVE_EXTENSION,
    read_lens,
    write_lens,
)
from ..properties.paths import BLEND_RELATIVE
from .camera_operator import CameraOperator, camera_in

_FORMAT_LABELS = ", ".join(each.label for each in FORMATS.values())


class _LensFileOperator(CameraOperator):
    """A file browser has no camera in its context, so the one it was opened for is remembered."""

    filepath: StringProperty(
        name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE", *BLEND_RELATIVE}
    )

    _browsing_for: str | None = None

    def browse(self, context: Any) -> set[str]:
        self._browsing_for = camera_in(context).name_full
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def chosen(self, camera: Any) -> tuple[Any, Path]:
        if not self.filepath:
            raise LensError("No file was chosen.")
        opened_for = (item for item in bpy.data.cameras if item.name_full == self._browsing_for)
        return next(opened_for, camera), Path(bpy.path.abspath(self.filepath))


class SEIDEL_OT_import_lens(_LensFileOperator):
    bl_idname = "seidel.import_lens"
    bl_label = "Import Lens"
    bl_description = f"Load a lens from a file: Seidel, {_FORMAT_LABELS}"
    bl_options = {"UNDO"}

    filter_glob: StringProperty(
        default=";".join(f"*{extension}" for extension in EXTENSIONS), options={"HIDDEN"}
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        return self.execute(context) if self.filepath else self.browse(context)

    def run(self, camera: Any, context: Any) -> None:
        camera, path = self.chosen(camera)
        lens, notes = read_lens(path)
        camera.seidel.set_lens(lens)
        camera.seidel.model = "LENS"
        self.report({"INFO"}, f"{camera.name} now has the lens {lens.name}")
        for note in notes:
            self.report({"WARNING"}, f"{path.name}: {note}")


class SEIDEL_OT_export_lens(_LensFileOperator):
    """Save the lens, with all its zoom positions, in Seidel's readable format"""

    bl_idname = "seidel.export_lens"
    bl_label = "Export Lens"
    bl_options = set()

    filter_glob: StringProperty(default=f"*{NATIVE_EXTENSION}", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, _event: Any) -> Any:
        name = camera_in(context).seidel.lens_name or "lens"
        self.filepath = self.filepath or bpy.path.clean_name(name) + NATIVE_EXTENSION
        return self.browse(context)

    def check(self, _context: Any) -> bool:
        """Adds our extension, so that clicking another program's file never overwrites it."""
        typed = self.filepath
        if bpy.path.basename(typed):
            self.filepath = bpy.path.ensure_ext(typed, NATIVE_EXTENSION)
        return self.filepath != typed

    def run(self, camera: Any, context: Any) -> None:
        camera, path = self.chosen(camera)
        write_lens(camera.seidel.whole_prescription(), path)
        self.report({"INFO"}, f"Saved the lens as {path}")


class SEIDEL_FH_lens(bpy.types.FileHandler):
    bl_idname = "SEIDEL_FH_lens"
    bl_label = "Seidel Lens"
    bl_import_operator = SEIDEL_OT_import_lens.bl_idname
    bl_file_extensions = ";".join(EXTENSIONS)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        is_over_the_scene = context.area and context.area.type in ("VIEW_3D", "PROPERTIES")
        return bool(is_over_the_scene and context.engine == "SEIDEL" and camera_in(context))


def _menu_entry(operator: type[bpy.types.Operator], text: str) -> Any:
    def draw(menu: Any, context: Any) -> None:
        if context.engine == "SEIDEL":
            menu.layout.operator(operator.bl_idname, text=text)

    return draw


_MENU_ENTRIES = {
    "TOPBAR_MT_file_import": _menu_entry(SEIDEL_OT_import_lens, "Camera Lens (.zmx, .seq, ...)"),
    "TOPBAR_MT_file_export": _menu_entry(SEIDEL_OT_export_lens, "Camera Lens (.lens)"),
}

classes = (SEIDEL_OT_import_lens, SEIDEL_OT_export_lens, SEIDEL_FH_lens)


def register() -> None:
    for menu, draw in _MENU_ENTRIES.items():
        getattr(bpy.types, menu).append(draw)


def unregister() -> None:
    for menu, draw in _MENU_ENTRIES.items():
        getattr(bpy.types, menu).remove(draw)
