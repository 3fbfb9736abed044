"""Autofocus for a Blender camera: measuring a frame, and writing the result back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...render.autofocus import FocusMethod, FocusMode, Mount, find_focus, mount_of
from ...scene.camera.zones import zones_of
from .. import precompile
from ..export.cameras import export_camera
from ..export.render_settings import sampling_settings
from ..final_render import Session
from ..render_depsgraph import with_render_depsgraph
from .keyframes import curves_of


class Focus(NamedTuple):
    """A position of a camera's focusing mechanism. See `Mount` for what the setting means."""

    mount: Mount
    setting: float

    @property
    def distance(self) -> float:
        return self.mount.distance_at(self.setting)


class Autofocus:
    """Keep one for a range of frames, so that what does not move is exported once."""

    def __init__(self, camera_object: Any) -> None:
        self._object = camera_object
        self._session = Session()

    def measure(self, context: Any) -> Focus:
        """Finds the focus, but does not set it. Raises `FocusError` if there is no subject."""

        def export(depsgraph: Any) -> Any:
            scene, placed = depsgraph.scene_eval, self._object.evaluated_get(depsgraph)
            size = scene.render.resolution_x, scene.render.resolution_y
            camera = export_camera(placed, scene, *size, allow_too_close=True)
            options = placed.data.seidel
            zones = zones_of(options.af_zones)
            choices = zones, FocusMethod[options.af_method], FocusMode[options.af_mode]
            description = self._session.exporter.export_still(depsgraph, camera)
            return description, sampling_settings(scene, *size), choices

        description, settings, choices = with_render_depsgraph(context, self._object, export)
        precompile.wait(print, is_cancelled=lambda: False)
        built = self._session.builder.build(description, settings.threads)
        mount = mount_of(description.camera)
        return Focus(mount, find_focus(built, settings, mount, *choices))

    def apply(self, focus: Focus) -> list[str]:
        """Sets the focus, and returns the paths of the camera's properties that hold it."""
        camera = self._object.data
        camera.dof.focus_distance = focus.distance
        if focus.mount.camera.lens is None:
            camera.dof.use_dof, camera.dof.focus_object = True, None
            return ["dof.focus_distance"]
        camera.seidel.focus_mode = "FILM"
        camera.seidel.film_distance = focus.setting
        return ["dof.focus_distance", "seidel.film_distance"]

    def replace_keys(self, first: int, last: int, keys: Mapping[int, Focus]) -> None:
        """Keys outside the range of frames are kept."""
        camera = self._object.data
        for curve in curves_of(camera, self.apply(next(iter(keys.values())))):
            points = curve.keyframe_points
            for index in reversed(range(len(points))):
                if first <= points[index].co.x <= last:
                    points.remove(points[index], fast=True)
        for frame, focus in keys.items():
            for path in self.apply(focus):
                camera.keyframe_insert(path, frame=frame)


def is_animated(camera: Any, paths: list[str]) -> bool:
    drivers = camera.animation_data.drivers if camera.animation_data else ()
    return bool(curves_of(camera, paths)) or any(driver.data_path in paths for driver in drivers)


def smoothed(frames: Sequence[int], found: Sequence[Focus], spread_frames: float) -> list[Focus]:
    """Blurs the focus over time with a Gaussian.

    It averages 1 / distance. A focus pull looks even in that measure, and zooming leaves it alone.
    """
    if spread_frames <= 0:
        return list(found)
    times = np.array(frames, float)
    nearness = np.array([1 / focus.distance for focus in found])
    result = []
    for time, (mount, _) in zip(times, found, strict=True):
        near = slice(
            *np.searchsorted(times, [time - 4 * spread_frames, time + 4 * spread_frames + 1])
        )
        weights = np.exp(-0.5 * ((times[near] - time) / spread_frames) ** 2)
        result.append(
            Focus(mount, mount.setting_for(1 / np.average(nearness[near], weights=weights)))
        )
    return result
