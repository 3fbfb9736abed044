"""The buttons of the lens editor."""

from typing import Any

from bpy.props import EnumProperty, FloatProperty

from ..engine.blender.camera.lens_view import LensView, lens_view, match_frame
from ..engine.optics.errors import LensError
from ..engine.optics.glass import AIR
from ..engine.optics.paraxial import first_order
from ..engine.optics.prescription import MAX_SURFACES, Surface
from .camera_operator import CameraOperator, camera_in

# The very edge of an image circle is too dim and soft to use.
_USABLE_CIRCLE = 0.93
_FIRST_SURFACE = Surface(radius_mm=0.0, thickness_mm=1.0, diameter_mm=20.0, glass=AIR)


def fitting_sensor_scale(view: LensView) -> float:
    """What the sensor's size must be multiplied by to fill the image circle."""
    return _USABLE_CIRCLE * view.coverage


class _ActiveSurfaceOperator(CameraOperator):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        camera = camera_in(context)
        return camera is not None and camera.seidel.surface_index < len(camera.seidel.surfaces)


class SEIDEL_OT_add_surface(CameraOperator):
    """Add a flat surface behind the active one. It changes nothing until it is edited"""

    bl_idname = "seidel.add_surface"
    bl_label = "Add Surface"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, camera: Any, context: Any) -> None:
        settings = camera.seidel
        rows = settings.rows()
        if len(rows) >= MAX_SURFACES:
            raise LensError(f"A lens may have at most {MAX_SURFACES} surfaces.")
        index = min(settings.surface_index + 1, len(rows))
        new = _FIRST_SURFACE
        with settings.rewriting():
            if rows:
                before = rows[index - 1]
                gaps_mm = (before.thickness_mm, *before.zoom_thicknesses_mm)
                half_mm = 0.5 * min(gaps_mm, key=abs)
                diameter_mm = max(row.diameter_mm for row in rows[index - 1 : index + 1])
                new = Surface(0.0, half_mm, diameter_mm, before.glass)
                row = settings.surfaces[index - 1]
                row.thickness -= half_mm
                for item in row.zoom_thicknesses:
                    item.value -= half_mm
            settings.surfaces.add().assign(new)
            settings.surfaces.move(len(rows), index)
        settings.surface_index = index
        settings.lens_edited(moves_focus=True)


class SEIDEL_OT_remove_surface(_ActiveSurfaceOperator):
    """Remove the active surface. The others stay where they are"""

    bl_idname = "seidel.remove_surface"
    bl_label = "Remove Surface"

    def run(self, camera: Any, context: Any) -> None:
        settings = camera.seidel
        index = settings.surface_index
        with settings.rewriting():
            if index > 0:
                _add_gap(settings.surfaces[index - 1], settings.surfaces[index])
            settings.surfaces.remove(index)
        settings.surface_index = max(index - 1, 0)
        settings.lens_edited(moves_focus=True)


def _add_gap(row: Any, removed: Any) -> None:
    while len(row.zoom_thicknesses) < len(removed.zoom_thicknesses):
        row.zoom_thicknesses.add().value = row.thickness
    gaps_mm = [item.value for item in removed.zoom_thicknesses]
    for position, item in enumerate(row.zoom_thicknesses):
        item.value += gaps_mm[position] if position < len(gaps_mm) else removed.thickness
    row.thickness += removed.thickness


class SEIDEL_OT_move_surface(_ActiveSurfaceOperator):
    """Swap the active surface with its neighbour"""

    bl_idname = "seidel.move_surface"
    bl_label = "Move Surface"

    direction: EnumProperty(
        items=(("UP", "Up", "Towards the scene", 0), ("DOWN", "Down", "Towards the film", 1))
    )

    def run(self, camera: Any, context: Any) -> None:
        settings = camera.seidel
        target = settings.surface_index + (-1 if self.direction == "UP" else 1)
        if 0 <= target < len(settings.surfaces):
            settings.surfaces.move(settings.surface_index, target)
            settings.surface_index = target
            settings.lens_edited(moves_focus=True)


class SEIDEL_OT_scale_lens(CameraOperator):
    """Scale the whole lens to a focal length. Its f-number stays, and its image circle scales"""

    bl_idname = "seidel.scale_lens"
    bl_label = "Scale to Focal Length"

    focal_length: FloatProperty(
        name="Focal Length", description="In mm", default=50.0, min=0.1, max=100_000.0
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        self.focal_length = camera_in(context).seidel.focal_length or self.focal_length
        return context.window_manager.invoke_props_dialog(self)

    def run(self, camera: Any, context: Any) -> None:
        settings = camera.seidel
        factor = self.focal_length / first_order(settings.prescription()).focal_length_mm
        settings.set_lens(settings.whole_prescription().scaled(factor))


class SEIDEL_OT_fit_sensor(CameraOperator):
    """Resize the camera's sensor so that the lens lights all of it"""

    bl_idname = "seidel.fit_sensor"
    bl_label = "Fit Sensor to Lens"

    def run(self, camera: Any, context: Any) -> None:
        scale = fitting_sensor_scale(lens_view(camera, context.scene))
        if not scale:
            raise LensError("No light gets through the lens. Check its diameters.")
        camera.sensor_width *= scale
        camera.sensor_height *= scale
        match_frame(camera, context.scene)


class SEIDEL_OT_solve_film_distance(CameraOperator):
    """Set the film distance that focuses on the camera's focus distance"""

    bl_idname = "seidel.solve_film_distance"
    bl_label = "Film Distance from Focus Distance"
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, camera: Any, context: Any) -> None:
        camera.seidel.refocus()


classes = (
    SEIDEL_OT_add_surface,
    SEIDEL_OT_remove_surface,
    SEIDEL_OT_move_surface,
    SEIDEL_OT_scale_lens,
    SEIDEL_OT_fit_sensor,
    SEIDEL_OT_solve_film_distance,
)
