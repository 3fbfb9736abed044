"""Autofocus, once or over a range of frames."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty

from ..engine.errors import SeidelError
from .camera_operator import CameraOperator, camera_in


def object_of(camera: Any, context: Any) -> Any:
    for candidate in (
        getattr(context, "object", None),
        context.scene.camera,
        *context.scene.objects,
    ):
        if candidate is not None and candidate.data == camera:
            return candidate
    raise SeidelError(f"No object in this scene uses the camera {camera.name!r}.")


class SEIDEL_OT_autofocus(CameraOperator):
    """Focus the camera on what its zones see"""

    bl_idname = "seidel.autofocus"
    bl_label = "Autofocus"

    def run(self, camera: Any, context: Any) -> None:
        from ..engine.blender.camera.autofocus import Autofocus, is_animated

        autofocus = Autofocus(object_of(camera, context))
        paths = autofocus.apply(autofocus.measure(context))
        if is_animated(camera, paths):
            self.report({"WARNING"}, "The focus is animated: insert a key to keep this value")


class SEIDEL_OT_bake_autofocus(CameraOperator):
    """Autofocus on every frame of a range, and key the result"""

    bl_idname = "seidel.bake_autofocus"
    bl_label = "Bake Autofocus"
    bl_options = {"UNDO"}

    frame_start: IntProperty(name="Start Frame", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End Frame", options={"SKIP_SAVE"})
    frame_step: IntProperty(name="Step", description="Frames between keys", default=1, min=1)
    smoothing: FloatProperty(
        name="Smoothing",
        description="In frames. A change of subject becomes a pull about four times this long",
        default=2.0,
        min=0.0,
        soft_max=25.0,
    )
    is_interactive: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> Any:
        self._default_to_scene_range(context.scene)
        self.is_interactive = not bpy.app.background
        self._object = object_of(camera_in(context), context)  # The dialog has another context.
        return context.window_manager.invoke_props_dialog(self)

    def execute(self, context: Any) -> Any:
        if not self.is_interactive:
            return super().execute(context)
        self._steps = self._bake(self._object, context.scene)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def run(self, camera: Any, context: Any) -> None:
        self._default_to_scene_range(context.scene)
        for _ in self._bake(object_of(camera, context), context.scene):
            pass

    def modal(self, context: Any, event: Any) -> Any:
        outcome = "CANCELLED" if event.type == "ESC" else "RUNNING_MODAL"
        try:
            if event.type == "TIMER":
                frame = next(self._steps)
                context.workspace.status_text_set(f"Autofocus: frame {frame}. Esc cancels")
        except StopIteration:
            outcome = "FINISHED"
        except SeidelError as error:
            self.report({"ERROR"}, str(error))
            outcome = "CANCELLED"
        if outcome != "RUNNING_MODAL":
            self.cancel(context)
        return {outcome}

    def cancel(self, context: Any) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        context.workspace.status_text_set(None)

    def _default_to_scene_range(self, scene: Any) -> None:
        for name in "frame_start", "frame_end":
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(scene, name))

    def _bake(self, camera_object: Any, scene: Any) -> Generator[int, None, None]:
        """Yields after each frame. Nothing is written until all have been measured."""
        from ..engine.blender.camera.autofocus import Autofocus, smoothed
        from ..engine.render.autofocus import FocusError

        if self.frame_end < self.frame_start:
            raise SeidelError("The end frame is before the start frame.")
        frames = [*range(self.frame_start, self.frame_end, self.frame_step), self.frame_end]
        autofocus, found, problems = Autofocus(camera_object), {}, {}
        original = scene.frame_current, scene.frame_subframe
        try:
            for frame in frames:
                scene.frame_set(frame)
                try:
                    found[frame] = autofocus.measure(bpy.context)
                except FocusError as error:
                    problems[frame] = error
                yield frame
            if not found:
                raise problems[frames[0]]
            keyed = smoothed([*found], [*found.values()], self.smoothing)
            autofocus.replace_keys(frames[0], frames[-1], dict(zip(found, keyed, strict=True)))
        finally:
            scene.frame_set(original[0], subframe=original[1])
        if problems:
            frame, problem = next(iter(problems.items()))
            self.report(
                {"WARNING"}, f"{len(problems)} frames have no key. Frame {frame}: {problem}"
            )


classes = (SEIDEL_OT_autofocus, SEIDEL_OT_bake_autofocus)
