"""The camera's model, and a real lens's stop, focus and figures."""

import math
from typing import Any

import bpy

from ..engine.blender.camera.lens_view import LensView, lens_view, millimetres_per_unit
from ..engine.optics.errors import LensError
from ..engine.optics.field import image_circle_mm
from ..operators.lens_editing import fitting_sensor_scale
from .base import SeidelPanel, draw_notice


class CameraPanel(SeidelPanel):
    bl_context = "data"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.camera is not None


class LensPanel(CameraPanel):
    bl_parent_id = "SEIDEL_PT_camera"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.camera.seidel.model == "LENS"


def _view_if_possible(context: Any) -> LensView | None:
    try:
        return lens_view(context.camera, context.scene)
    except LensError:
        return None


def _draw_figure(layout: Any, name: str, value: str) -> None:
    split = layout.split(factor=0.4)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=name)
    split.label(text=value, translate=False)


def _distance_text(distance_mm: float, scene: Any) -> str:
    if math.isinf(distance_mm):
        return "infinity"
    system = scene.unit_settings.system
    if system == "NONE":
        return f"{distance_mm / millimetres_per_unit(scene):.4g}"
    return bpy.utils.units.to_string(system, "LENGTH", 1e-3 * distance_mm, precision=3)


def _field_of_view_text(view: LensView) -> str:
    across = view.angle_of_view(view.film_width_mm, "X")
    up = view.angle_of_view(view.film_height_mm, "Y")
    if across and up:
        return f"{math.degrees(across):.1f}° × {math.degrees(up):.1f}°"
    circle = view.angle_of_view(image_circle_mm(view.lens, "X"))
    return f"{math.degrees(circle):.1f}° across the circle" if circle else "none"


class SEIDEL_PT_camera(CameraPanel):
    bl_label = "Seidel Camera"

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        settings = context.camera.seidel
        layout.prop(settings, "model")
        if settings.model == "SPHERICAL":
            layout.prop(settings, "fisheye_factor")
        elif settings.model == "LENS":
            _draw_lens_choice(layout, context)


def _draw_lens_choice(layout: Any, context: Any) -> None:
    camera = context.camera
    settings = camera.seidel
    layout.prop(settings, "lens_preset")
    row = layout.row(align=True)
    row.operator("seidel.import_lens", text="Import", icon="IMPORT")
    row.operator("seidel.export_lens", text="Export", icon="EXPORT")
    try:
        view = lens_view(camera, context.scene)
    except LensError as error:
        draw_notice(layout, context, str(error), "ERROR", is_alert=True)
        return
    if settings.whole_prescription().zoom_positions > 1:
        layout.prop(settings, "zoom")
    if view.lens.is_anamorphic:
        layout.prop(settings, "use_desqueeze")
    if view.coverage == 0.0:
        text = "No light gets through the lens. Check its diameters."
        draw_notice(layout, context, text, "ERROR", is_alert=True)
    elif view.coverage < 1.0:
        text = (
            f"The lens lights a circle of {view.coverage * view.film_diagonal_mm:.1f} mm, and the "
            f"frame's diagonal is {view.film_diagonal_mm:.1f} mm, so the corners will be black."
        )
        sensor_mm = camera.sensor_height if camera.sensor_fit == "VERTICAL" else camera.sensor_width
        offer = f"Use a {sensor_mm * fitting_sensor_scale(view):.1f} mm Sensor"
        draw_notice(layout, context, text, "INFO").operator("seidel.fit_sensor", text=offer)


class SEIDEL_PT_lens_focus(LensPanel):
    bl_label = "Stop and Focus"

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        settings, dof = context.camera.seidel, context.camera.dof
        column = layout.column()
        column.prop(dof, "aperture_fstop")
        column.prop(dof, "aperture_blades")
        column.prop(dof, "aperture_rotation")
        column.prop(settings, "use_auto_exposure")

        column = layout.column()
        column.row().prop(settings, "focus_mode", expand=True)
        if settings.focus_mode == "FILM":
            column.prop(settings, "film_distance", text="Film (mm)")
            column.operator("seidel.solve_film_distance", text="Set from Focus Distance")
        else:
            column.prop(dof, "focus_object", text="Object")
            if dof.focus_object and dof.focus_object.type == "ARMATURE":
                column.prop_search(
                    dof, "focus_subtarget", dof.focus_object.data, "bones", text="Bone"
                )
            row = column.row()
            row.active = dof.focus_object is None
            row.prop(dof, "focus_distance", text="Distance")

        view = _view_if_possible(context)
        if view and view.subject_mm < view.figures.closest_focus_mm:
            closest = _distance_text(view.figures.closest_focus_mm, context.scene)
            text = f"This lens cannot focus closer than {closest} from the film."
            draw_notice(layout, context, text, "ERROR", is_alert=True)


class SEIDEL_PT_lens_figures(LensPanel):
    bl_label = "Figures"

    def draw(self, context: Any) -> None:
        column = self.split_layout().column(align=True)
        view = _view_if_possible(context)
        if view is None:
            column.label(text="The lens is impossible")
            return
        scene, figures = context.scene, view.figures
        near_mm, far_mm = view.depth_of_field_mm
        is_wide_open = view.f_number == figures.f_number
        stop = "wide open" if is_wide_open else f"widest f/{figures.f_number:.2f}"
        _draw_figure(column, "Focal Length", f"{figures.focal_length_mm:.2f} mm")
        _draw_figure(column, "Back Focus", f"{figures.back_focal_distance_mm:.2f} mm")
        _draw_figure(column, "F-Number", f"f/{view.f_number:.2f}, {stop}")
        _draw_figure(column, "Field of View", _field_of_view_text(view))
        _draw_figure(column, "Closest Focus", _distance_text(figures.closest_focus_mm, scene))
        _draw_figure(column, "Focused At", _distance_text(view.subject_mm, scene))
        _draw_figure(column, "Near Limit", _distance_text(near_mm, scene))
        _draw_figure(column, "Far Limit", _distance_text(far_mm, scene))


classes = (SEIDEL_PT_camera, SEIDEL_PT_lens_focus, SEIDEL_PT_lens_figures)
