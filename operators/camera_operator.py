"""The base of every operator that acts on a camera."""

from typing import Any

import bpy

from ..engine.errors import SeidelError


def camera_in(context: Any) -> Any:
    """The camera data in the context, else the scene's, else None."""
    if getattr(context, "camera", None):
        return context.camera
    for candidate in (getattr(context, "object", None), context.scene.camera):
        if candidate is not None and candidate.type == "CAMERA":
            return candidate.data
    return None


class CameraOperator(bpy.types.Operator):
    """Subclasses write `run`. A `SeidelError` from it is reported, and cancels the operator."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        camera = camera_in(context)
        if camera is None:
            cls.poll_message_set("Select a camera, or give the scene one")
        return camera is not None

    def execute(self, context: Any) -> Any:
        try:
            self.run(camera_in(context), context)
        except SeidelError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def run(self, camera: Any, context: Any) -> None:
        raise NotImplementedError
