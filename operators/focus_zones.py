"""Adding, removing and placing autofocus zones."""

from typing import Any

from ..engine.blender.camera.focus_zones import frame_in_region
from .camera_operator import CameraOperator, camera_in

_SHORTEST_DRAG_PIXELS = 8
_NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "NUMPAD_0", "HOME"}
_HINT = (
    "Click in the camera view to place the focus zone, or drag a box. Shift adds one. Esc cancels"
)


def _add_zone(settings: Any) -> Any:
    zone = settings.af_zones.add()
    settings.af_zone_index = len(settings.af_zones) - 1
    return zone


def redraw(context: Any) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


class SEIDEL_OT_add_focus_zone(CameraOperator):
    """Add a zone in the middle of the frame"""

    bl_idname = "seidel.add_focus_zone"
    bl_label = "Add Focus Zone"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, camera: Any, context: Any) -> None:
        _add_zone(camera.seidel)
        redraw(context)


class SEIDEL_OT_remove_focus_zone(CameraOperator):
    """Remove the active zone"""

    bl_idname = "seidel.remove_focus_zone"
    bl_label = "Remove Focus Zone"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        camera = camera_in(context)
        return camera is not None and camera.seidel.af_zone_index < len(camera.seidel.af_zones)

    def run(self, camera: Any, context: Any) -> None:
        settings = camera.seidel
        settings.af_zones.remove(settings.af_zone_index)
        settings.af_zone_index = max(min(settings.af_zone_index, len(settings.af_zones) - 1), 0)
        redraw(context)


class SEIDEL_OT_place_focus_zone(CameraOperator):
    """Click or drag in the camera view to put the active zone there. Shift adds a new one"""

    bl_idname = "seidel.place_focus_zone"
    bl_label = "Place Focus Zone"
    bl_options = {"UNDO"}

    def invoke(self, context: Any, event: Any) -> Any:
        self._camera = camera_in(context)
        self._zone: Any = None
        if not self._frames(context):
            self.report({"ERROR"}, "Look through this camera in a 3D viewport first (Numpad 0)")
            return {"CANCELLED"}
        context.window.cursor_modal_set("CROSSHAIR")
        context.workspace.status_text_set(_HINT)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def run(self, camera: Any, context: Any) -> None:
        self.report({"WARNING"}, "Placing a zone needs a click. Scripts can set its x and y")

    def modal(self, context: Any, event: Any) -> Any:
        if self._zone is not None:
            self._stretch(event)
            redraw(context)
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                self.cancel(context)
                return {"FINISHED"}
        elif event.type in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "PRESS":
            self._press(context, event)
        elif event.type in _NAVIGATION:
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)

    def _frames(self, context: Any) -> list[tuple[Any, Any]]:
        """Each region that looks through the camera, and its frame in the window's pixels."""
        frames = []
        for area in context.screen.areas:
            for region in area.regions:
                camera, frame = frame_in_region(area, region, context.scene) or (None, None)
                if frame and camera == self._camera:
                    moved = frame._replace(
                        left=frame.left + region.x, bottom=frame.bottom + region.y
                    )
                    frames.append((region, moved))
        return frames

    def _press(self, context: Any, event: Any) -> None:
        x, y = event.mouse_x, event.mouse_y
        for region, frame in self._frames(context):
            is_in_region = 0 <= x - region.x < region.width and 0 <= y - region.y < region.height
            if is_in_region and all(0 <= part <= 1 for part in frame.fractions_of(x, y)):
                settings = self._camera.seidel
                is_new = event.shift or settings.af_zone_index >= len(settings.af_zones)
                zone = _add_zone(settings) if is_new else settings.af_zones[settings.af_zone_index]
                zone.x, zone.y = frame.fractions_of(x, y)
                self._zone, self._frame, self._start = zone, frame, (x, y)
                redraw(context)
                return

    def _stretch(self, event: Any) -> None:
        end = event.mouse_x, event.mouse_y
        if min(abs(a - b) for a, b in zip(self._start, end, strict=True)) < _SHORTEST_DRAG_PIXELS:
            return
        x0, y0 = self._frame.fractions_of(*self._start)
        x1, y1 = (min(max(part, 0.0), 1.0) for part in self._frame.fractions_of(*end))
        zone = self._zone
        zone.x, zone.y = (x0 + x1) / 2, (y0 + y1) / 2
        zone.width, zone.height = abs(x1 - x0), abs(y1 - y0)


classes = (SEIDEL_OT_add_focus_zone, SEIDEL_OT_remove_focus_zone, SEIDEL_OT_place_focus_zone)
