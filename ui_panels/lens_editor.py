"""The cross-section of the lens, and its list of surfaces."""

import math
from typing import Any

import bpy
import bpy.utils.previews
import numpy as np
from numpy.typing import NDArray

from ..engine.blender.camera.lens_view import lens_view
from ..engine.optics.apertures import crossings
from ..engine.optics.errors import LensError
from .base import draw_notice
from .camera import LensPanel
from .drawing.diagram import Beams, draw_lens

_UI_UNIT_PIXELS = 20
_LARGEST_DIAGRAM_UNITS = 20
_COLUMNS = {
    "radius": "Radius",
    "thickness": "Gap",
    "ior": "IOR",
    "abbe_number": "Abbe",
    "diameter": "Diam.",
}
_NUMBER_COLUMN_UNITS = 1.6
_EDITABLE_LIST_UNITS = 26

_previews: Any = None


def _unit_pixels(context: Any) -> float:
    return _UI_UNIT_PIXELS * context.preferences.system.ui_scale


def _has_room_for_fields(context: Any) -> bool:
    """A narrow field cuts its number short without a sign of it, so -68 would read as -6."""
    return context.region.width / _unit_pixels(context) >= _EDITABLE_LIST_UNITS


def cross_section(camera: Any, scene: bpy.types.Scene, size: int) -> NDArray[np.uint8]:
    """The drawing, with the active surface marked, or the faulty one of an impossible lens."""
    settings = camera.seidel
    try:
        view = lens_view(camera, scene)
    except LensError as error:
        rows = tuple(row.at_zoom(settings.zoom) for row in settings.rows())
        return draw_lens(rows, None, size, error.surface_index, is_fault=True)
    rows = tuple(row.at_zoom(settings.zoom) for row in settings.whole_prescription().surfaces)
    lengths_mm = (view.film_width_mm, view.film_height_mm)
    if not view.lens.is_anamorphic:
        lengths_mm = (view.film_diagonal_mm,) * 2
    # A film larger than the image circle would shrink the lens to a dot and leave its fans dark.
    lit = min(0.95 * view.coverage, 1.0) if view.coverage else 1.0
    radii_mm = tuple(0.5 * lit * length_mm for length_mm in lengths_mm)
    beams = Beams(view.lens, view.film_distance_mm, view.stop_radius_mm, radii_mm)
    return draw_lens(rows, beams, size, settings.surface_index)


class SEIDEL_PT_lens_diagram(LensPanel):
    bl_label = "Cross-Section"

    def draw(self, context: Any) -> None:
        unit_pixels = _unit_pixels(context)
        units = min(max(context.region.width / unit_pixels - 2.0, 4.0), _LARGEST_DIAGRAM_UNITS)
        pixels = cross_section(
            context.camera, context.scene, 2 * math.ceil(units * unit_pixels / 2)
        )
        preview = _previews["diagram"]
        preview.image_size = pixels.shape[:2]
        preview.image_pixels.foreach_set(pixels.view(np.int32).ravel())
        self.split_layout().template_icon(preview.icon_id, scale=units)


class SEIDEL_UL_surfaces(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self,
        context: Any,
        layout: Any,
        _settings: Any,
        surface: Any,
        _icon: int,
        _active_data: Any,
        _active_property: str,
        index: int,
    ) -> None:
        row = layout.row(align=True)
        number = row.row()
        number.ui_units_x = _NUMBER_COLUMN_UNITS
        number.label(text="Stop" if surface.is_stop else str(index + 1))
        for name in _COLUMNS:
            cell = row.row(align=True)
            cell.active = surface.ior > 1.0 or name not in ("ior", "abbe_number")
            if _has_room_for_fields(context):
                cell.prop(surface, name, text="", emboss=False)
            else:
                cell.label(text=f"{getattr(surface, name):.4g}", translate=False)

    def draw_filter(self, _context: Any, _layout: Any) -> None:
        """The order of the surfaces is the lens, so they cannot be sorted or hidden."""


class SEIDEL_PT_lens_surfaces(LensPanel):
    bl_label = "Surfaces"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        settings = context.camera.seidel
        if settings.follows_preset:
            text = "Keys have switched the lens to another preset, so these rows are not in use."
            draw_notice(layout, context, text, "INFO")
        heading = layout.row(align=True)
        heading.separator()
        number = heading.row()
        number.ui_units_x = _NUMBER_COLUMN_UNITS
        number.label(text="mm")
        titles = heading.split(align=True)
        for title in _COLUMNS.values():
            cell = titles.row()
            cell.alignment = "CENTER" if _has_room_for_fields(context) else "EXPAND"
            cell.label(text=title)
        heading.label(text="", icon="BLANK1")  # Over the scroll bar.
        layout.template_list(
            "SEIDEL_UL_surfaces", "", settings, "surfaces", settings, "surface_index", rows=8
        )
        row = layout.row()
        buttons = row.row(align=True)
        buttons.operator("seidel.add_surface", text="", icon="ADD")
        buttons.operator("seidel.remove_surface", text="", icon="REMOVE")
        buttons.operator("seidel.move_surface", text="", icon="TRIA_UP").direction = "UP"
        buttons.operator("seidel.move_surface", text="", icon="TRIA_DOWN").direction = "DOWN"
        row.operator("seidel.scale_lens")
        _draw_problem(layout, context)
        column = layout.column(align=True)
        column.prop(settings, "lens_name")
        column.prop(settings, "lens_source")


def _draw_problem(layout: Any, context: Any) -> None:
    try:
        crossed = crossings(lens_view(context.camera, context.scene).lens)
    except LensError as error:
        draw_notice(layout, context, str(error), "ERROR", is_alert=True)
        return
    rows = context.camera.seidel.whole_prescription().surfaces
    numbers = [number for number, row in enumerate(rows, 1) if row.diameter_mm]
    for index, height_mm in list(crossed.items())[:1]:
        text = (
            f"Surface {numbers[index]} cuts through the next one beyond a diameter of "
            f"{2.0 * height_mm:.1f} mm. It renders, but could not be built."
        )
        draw_notice(layout, context, text, "INFO")


class _ActiveSurfacePanel(LensPanel):
    bl_parent_id = "SEIDEL_PT_lens_surfaces"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        return context.camera.seidel.surface_index < len(context.camera.seidel.surfaces)


class SEIDEL_PT_lens_surface(_ActiveSurfacePanel):
    bl_label = "Active Surface"

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        surface = _active_surface(context)
        column = layout.column()
        for name in ("radius", "thickness", "diameter", "obscuration"):
            column.prop(surface, name)
        column = layout.column(align=True)
        for items, name in (
            (surface.zoom_thicknesses, "Thickness"),
            (surface.zoom_diameters, "Diameter"),
        ):
            for position, item in enumerate(items, 2):
                column.prop(item, "value", text=f"{name}, Zoom {position}")
        column = layout.column()
        column.active = not surface.is_mirror
        for name in ("glass", "ior", "abbe_number"):
            column.prop(surface, name)
        column = layout.column()
        for name in ("is_stop", "is_mirror", "cylinder"):
            column.prop(surface, name)


class SEIDEL_PT_lens_asphere(_ActiveSurfacePanel):
    bl_label = "Asphere"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        surface = _active_surface(context)
        layout.prop(surface, "conic")
        column = layout.column(align=True)
        for term, coefficient in enumerate(surface.aspheric):
            # Blender's number fields show six decimals at most, and these terms are far smaller.
            text = f"A{2 * term + 2} = {coefficient:.4e}" if coefficient else f"A{2 * term + 2}"
            column.prop(surface, "aspheric", index=term, text=text, translate=False)


def _active_surface(context: Any) -> Any:
    settings = context.camera.seidel
    return settings.surfaces[settings.surface_index]


classes = (
    SEIDEL_PT_lens_diagram,
    SEIDEL_UL_surfaces,
    SEIDEL_PT_lens_surfaces,
    SEIDEL_PT_lens_surface,
    SEIDEL_PT_lens_asphere,
)


def register() -> None:
    global _previews
    _previews = bpy.utils.previews.new()
    _previews.new("diagram")


def unregister() -> None:
    bpy.utils.previews.remove(_previews)
