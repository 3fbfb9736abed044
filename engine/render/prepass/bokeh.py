"""Decides which emitters are small and blurred enough to be joined to the aperture."""

import numpy as np

from ...kernels.integrator.estimators.bokeh import measure_bokeh
from ...kernels.integrator.params import Bokeh
from ...kernels.kinds import RayKind
from ...kernels.lights.tables import LightKind
from ...kernels.scene import Scene
from ...scene.build import BuiltScene
from ..settings import Region

_LEAST_BLUR = 4  # An emitter is joined if its blur covers this many times its sharp image.
_CONNECTIONS_PER_BLURRED_PIXEL = 1.5
_MOST_PER_PIXEL, _MOST_PER_SAMPLE = 0.75, 200_000
_MAX_EMITTERS = 20_000
# Past this, a round lamp looks different from each part of the aperture.
_MAX_LAMP_RADIUS_RAD = 0.02


def plan_bokeh(built: BuiltScene, scene: Scene, region: Region) -> Bokeh:
    """`per_sample` is 0 where connections would not help."""
    lights, geometry = scene.lights.lights, scene.geometry
    if not scene.camera.is_connectable or not built.camera.is_still:
        return Bokeh()
    eye = np.asarray(built.camera.to_world, np.float32)[:3, 3]
    is_seen = (lights["parent"] >= 0) & (lights["visibility"] & RayKind.CAMERA != 0)
    if scene.camera.shutter.rolling_delay > 0:  # The time then follows from the pixel that is hit.
        may_move = (lights["kind"] == LightKind.TRIANGLES) & built.has_moving_geometry
        is_seen &= ~may_move & (lights["step_count"] <= 1)
    largest = _MAX_LAMP_RADIUS_RAD * np.linalg.norm(lights["position"] - eye, axis=1)
    is_round = (lights["kind"] <= LightKind.FACING_DISC) & (lights["radius"] > 0)
    lamps = np.flatnonzero(is_seen & is_round & (lights["radius"] < largest))
    runs = np.flatnonzero(is_seen & (lights["kind"] == LightKind.TRIANGLES))
    owners = np.asarray(geometry.objects)[geometry.instances["object"][lights["instance"][runs]]]
    runs = runs[~(owners["is_holdout"] | owners["is_shadow_catcher"])]
    instances, emitters, counts = np.unique(
        lights["instance"][runs], return_inverse=True, return_counts=True
    )
    if not 0 < len(lamps) + len(instances) <= _MAX_EMITTERS:
        return Bokeh()

    boxes = built.instance_bounds.take(instances)
    centres = np.concatenate([boxes.centres, lights["position"][lamps]], dtype=np.float32)
    radii = np.append(np.linalg.norm(boxes.half_sides, axis=2).max(axis=1), lights["radius"][lamps])
    measures = np.empty((len(centres), 2), np.float32)
    measure_bokeh(scene, region, centres, measures)
    blurs_px2, footprints = measures.T
    images_px2 = np.pi * (radii / footprints) ** 2
    wanted = np.where(blurs_px2 > _LEAST_BLUR * np.maximum(images_px2, 2), blurs_px2, 0.0)
    if not wanted.any():
        return Bokeh()

    weights = np.zeros(len(lights) + 1)
    weights[runs + 1], weights[lamps + 1] = (
        wanted[emitters] / counts[emitters],
        wanted[len(instances) :],
    )
    cdf = np.cumsum(weights)
    most = min(_MOST_PER_PIXEL * region.width * region.height, _MOST_PER_SAMPLE)
    per_sample = int(min(_CONNECTIONS_PER_BLURRED_PIXEL * cdf[-1], most)) + 1
    return Bokeh(cdf=(cdf / cdf[-1]).astype(np.float32), eye=eye, per_sample=per_sample)
