"""What a 3D viewport looks through, as a `CameraDescription`."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...kernels.kinds import Projection
from ...scene.camera.description import CameraDescription, Rectangle, SensorFit
from ..export.cameras import export_camera


def export_view(
    view: bpy.types.RegionView3D, space: bpy.types.SpaceView3D, depsgraph: bpy.types.Depsgraph
) -> CameraDescription:
    """What a 3D viewport shows over its whole region, at any number of pixels."""
    scene: Any = depsgraph.scene_eval
    if chosen := viewed_camera(view, space, scene):
        camera_object = chosen.evaluated_get(depsgraph)
        size = scene.render.resolution_x, scene.render.resolution_y
        frame = frame_in_view(camera_object.data, view, scene)
        window = Rectangle(*frame.fractions_of(0, 0), 1 / frame.width, 1 / frame.height)
        return replace(export_camera(camera_object, scene, *size), window=window)

    to_clip = np.array(view.window_matrix)
    free = CameraDescription(
        to_world=view.view_matrix.inverted(),
        sensor_fit=SensorFit.HORIZONTAL,
        frame_aspect=float(to_clip[1, 1] / to_clip[0, 0]),
    )
    width = float(2 / to_clip[0, 0])
    if view.is_perspective:
        return replace(
            free,
            focal_length_mm=free.sensor_width_mm / width,
            clip_start=space.clip_start,
            clip_end=space.clip_end,
        )
    return replace(
        free,
        projection=Projection.ORTHOGRAPHIC,
        orthographic_scale=width,
        clip_start=-space.clip_end / 2,
        clip_end=space.clip_end / 2,
    )


def viewed_camera(view: Any, space: Any, scene: Any) -> Any:
    """The camera object that a viewport looks through, or None."""
    chosen = space.camera if space.use_local_camera else scene.camera
    is_camera = view.view_perspective == "CAMERA" and chosen is not None and chosen.type == "CAMERA"
    return chosen if is_camera else None


def frame_in_view(camera: Any, view: Any, scene: Any) -> Rectangle:
    """Where a camera view draws the frame, in fractions of its region."""
    corners = np.array([[*corner, 1.0] for corner in camera.view_frame(scene=scene)])
    clipped = corners @ np.array(view.window_matrix).T
    fractions = (clipped[:, :2] / clipped[:, 3:] + 1) / 2
    return Rectangle(*fractions.min(axis=0).tolist(), *np.ptp(fractions, axis=0).tolist())
