"""Merging renders of disjoint sample ranges, from a file browser or a script."""

import itertools
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty

from ..engine.blender.farm.saved_picture import expose_bundled_modules
from ..engine.errors import SeidelError
from ..engine.render.farm import merge
from ..properties.paths import BLEND_RELATIVE


class SEIDEL_OT_merge_renders(bpy.types.Operator):
    """Merge EXR renders that have different sample offsets into one with all their samples"""

    bl_idname = "seidel.merge_renders"
    bl_label = "Merge Renders"

    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE", *BLEND_RELATIVE})
    files: CollectionProperty(
        type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"}
    )
    filter_glob: StringProperty(default="*.exr", options={"HIDDEN"})
    output: StringProperty(
        name="Output",
        description="File to write, in the renders' folder unless it is a whole path. "
        "If empty, merged.exr, with a number where that exists",
        options={"SKIP_SAVE"},
    )
    use_any_scene: BoolProperty(
        name="Any Scene",
        description="Merge even if the scenes differ, as they can by rounding between two "
        "versions of Blender or two kinds of processor",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> Any:
        expose_bundled_modules()
        folder = Path(bpy.path.abspath(self.directory))
        paths = [folder / bpy.path.abspath(file.name) for file in self.files if file.name]
        output = folder / bpy.path.abspath(self.output) if self.output else _unused_name(folder)
        try:
            summary, *notes = merge.merge(paths, output, not self.use_any_scene)
        except SeidelError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, summary)
        for note in notes:
            self.report({"WARNING"}, note)
        return {"FINISHED"}


def _unused_name(folder: Path) -> Path:
    names = itertools.chain(["merged.exr"], (f"merged_{n}.exr" for n in itertools.count(2)))
    return next(folder / name for name in names if not (folder / name).exists())


classes = (SEIDEL_OT_merge_renders,)
