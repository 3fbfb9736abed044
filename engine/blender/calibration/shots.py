"""From Blender's scene and camera to a `Shot`, and from a `Shot` to a new camera."""

from dataclasses import replace
from typing import Any

import bpy
from mathutils import Matrix

from ...render.calibration.shot import Shot
from ...scene.camera.description import CameraDescription, Rectangle
from ..export.cameras import export_camera, focus_distance, subject_distance_mm
from ..export.render_settings import border


def scene_shot(context: Any) -> Shot:
    """What the scene's camera would render now, without stereo."""
    depsgraph = context.evaluated_depsgraph_get()
    scene, render = depsgraph.scene_eval, context.scene.render
    camera_object = context.scene.camera and context.scene.camera.evaluated_get(depsgraph)
    width, height = (
        max(side * render.resolution_percentage // 100, 1)
        for side in (render.resolution_x, render.resolution_y)
    )
    camera = export_camera(camera_object, scene, width, height)
    return shot_of(camera, camera_object, scene, width, height)


def shot_of(
    camera: CameraDescription, camera_object: Any, scene: Any, width: int, height: int
) -> Shot:
    """`width` and `height` are the whole frame's. The picture is smaller if it is cropped."""
    render = scene.render
    region = border(render, width, height)
    if region and render.use_crop_to_border and region.width and region.height:
        x, y, across, up = region
        window = Rectangle(x / width, y / height, across / width, up / height)
        camera, width, height = replace(camera, window=window), across, up
    shot = Shot(camera, width, height, render.pixel_aspect_x / render.pixel_aspect_y)
    if camera_object.type != "CAMERA":
        return shot
    if (lens := camera.lens) and camera_object.data.seidel.focus_mode == "FILM":
        focus_mm = subject_distance_mm(lens.prescription, lens.film_distance_mm, lens.f_number)
    else:
        focus_mm = focus_distance(camera_object) * 1000 * scene.unit_settings.scale_length
    return replace(shot, focus_distance_mm=focus_mm)


def add_pinhole_camera(context: Any, pinhole: CameraDescription) -> Any:
    """A child of the scene's camera, so that it follows that one's moves."""
    parent = context.scene.camera
    data = bpy.data.cameras.new(f"{parent.name} Pinhole")
    data.sensor_fit = "HORIZONTAL"
    data.lens, data.sensor_width = pinhole.focal_length_mm, pinhole.sensor_width_mm
    data.shift_x, data.shift_y = pinhole.shift
    if parent.type == "CAMERA":
        data.clip_start, data.clip_end = parent.data.clip_start, parent.data.clip_end
    child = bpy.data.objects.new(data.name, data)
    context.scene.collection.objects.link(child)
    child.parent = parent
    child.matrix_world = Matrix(pinhole.to_world)
    return child
