"""The autofocus panel, and its zones in the camera view."""

from typing import Any

import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from ..engine.blender.camera.focus_zones import frame_in_region
from ..engine.scene.camera.description import Rectangle
from ..engine.scene.camera.zones import zones_of
from .camera import CameraPanel

_ACTIVE_COLOUR = (0.3, 1.0, 0.35, 1.0)
_OTHER_COLOUR = (0.9, 0.9, 0.9, 1.0)
_OUTLINE_COLOUR = (0.0, 0.0, 0.0, 0.6)
_BRACKET = 0.3  # The share of each side that a corner's arm covers.

_draw_handlers: list[Any] = []


class SEIDEL_UL_focus_zones(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self,
        context: Any,
        layout: Any,
        settings: Any,
        zone: Any,
        icon: int,
        active_data: Any,
        active_property: str,
        index: int,
    ) -> None:
        layout.label(text=f"Zone {index + 1}", icon="PIVOT_BOUNDBOX", translate=False)
        if settings.af_mode == "AVERAGE":
            layout.prop(zone, "weight", emboss=False)


class SEIDEL_PT_autofocus(CameraPanel):
    bl_label = "Autofocus"
    bl_parent_id = "SEIDEL_PT_camera"

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        settings = context.camera.seidel
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("seidel.autofocus", icon="PIVOT_BOUNDBOX")
        row.operator("seidel.bake_autofocus", text="Bake...", icon="KEYFRAME")
        layout.prop(settings, "af_method")
        if len(settings.af_zones) > 1:
            layout.prop(settings, "af_mode")

        row = layout.row()
        row.template_list(
            "SEIDEL_UL_focus_zones", "", settings, "af_zones", settings, "af_zone_index", rows=3
        )
        buttons = row.column(align=True)
        buttons.operator("seidel.add_focus_zone", text="", icon="ADD")
        buttons.operator("seidel.remove_focus_zone", text="", icon="REMOVE")
        layout.operator("seidel.place_focus_zone", text="Place in View", icon="EYEDROPPER")
        if settings.af_zone_index < len(settings.af_zones):
            _draw_zone(self.split_layout(), settings.af_zones[settings.af_zone_index])
        elif not settings.af_zones:
            layout.label(text="With no zones, the middle is used", icon="INFO")


def _draw_zone(layout: Any, zone: Any) -> None:
    for pair in ("x", "y"), ("width", "height"):
        column = layout.column(align=True)
        for name in pair:
            column.prop(zone, name)


def _brackets(box: Rectangle) -> list[tuple[float, float]]:
    """The ends of the lines that mark a box's four corners."""
    points = []
    for x, inward_x in (box.left, box.width), (box.left + box.width, -box.width):
        for y, inward_y in (box.bottom, box.height), (box.bottom + box.height, -box.height):
            points += [(x, y), (x + _BRACKET * inward_x, y), (x, y), (x, y + _BRACKET * inward_y)]
    return points


def _draw_zones_in_view() -> None:
    context: Any = bpy.context
    if context.engine != "SEIDEL" or not context.space_data.overlay.show_overlays:
        return
    camera, frame = frame_in_region(context.area, context.region, context.scene) or (None, None)
    if camera is None or frame is None:
        return
    settings = camera.seidel
    if not (settings.af_zones or settings.model == "LENS" or camera.dof.use_dof):
        return
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for index, zone in enumerate(zones_of(settings.af_zones)):
        points = [(x, y, 0.0) for x, y in _brackets(frame.part(zone.window))]
        batch = batch_for_shader(shader, "LINES", {"pos": points})
        is_active = bool(settings.af_zones) and index == settings.af_zone_index
        for colour, width in (
            (_OUTLINE_COLOUR, 3.5),
            (_ACTIVE_COLOUR if is_active else _OTHER_COLOUR, 1.5),
        ):
            shader.uniform_float("color", colour)
            shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
            batch.draw(shader)
    gpu.state.blend_set("NONE")


classes = (SEIDEL_UL_focus_zones, SEIDEL_PT_autofocus)


def register() -> None:
    view = bpy.types.SpaceView3D
    _draw_handlers.append(view.draw_handler_add(_draw_zones_in_view, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_draw_handlers.pop(), "WINDOW")
