"""Where the camera and the instances are while the shutter is open."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .survey import Survey, instance_matrices

MIN_STEPS, MAX_STEPS = 5, 33
_OPENS_AT = {"START": 0.0, "CENTER": -0.5, "END": -1.0}  # In shutter times from the frame.


class Motion(NamedTuple):
    camera: np.ndarray  # (steps, 4, 4).
    instances: np.ndarray  # (instances, steps, 4, 4), in the order that a survey finds them.
    is_zooming: bool  # Whether the camera's focal length changes.


def sample_motion(
    depsgraph: Any, camera: Any, frame_set: Callable[[int, float], None]
) -> Motion | None:
    """Steps through the shutter time and returns to the frame. None if motion blur is off.

    Stepping frees all evaluated data, so this has to come before the survey.
    """
    scene = depsgraph.scene_eval
    shutter = scene.render.motion_blur_shutter
    is_on = scene.render.use_motion_blur and depsgraph.view_layer_eval.use_motion_blur
    if not is_on or shutter <= 0:
        return None
    frame, subframe = scene.frame_current, scene.frame_subframe
    opens = frame + subframe + shutter * _OPENS_AT[scene.render.motion_blur_position]
    times = np.linspace(opens, opens + shutter, _steps(depsgraph))
    camera = camera.original

    identities = _identities(depsgraph)
    row_of = {identity: row for row, identity in enumerate(identities)}
    # An instance that is absent at some step, such as a dying particle, keeps the frame's pose.
    instances = np.repeat(instance_matrices(depsgraph, len(identities))[:, None], len(times), 1)
    poses, focal_lengths_mm = [], set()
    try:
        for step, time in enumerate(times.tolist()):
            frame_set(math.floor(time), time % 1)
            evaluated = camera.evaluated_get(depsgraph)
            poses.append(np.array(evaluated.matrix_world))
            if evaluated.type == "CAMERA" and evaluated.data.type == "PERSP":
                focal_lengths_mm.add(evaluated.data.lens)
            rows = np.array([row_of.get(key, -1) for key in _identities(depsgraph)], int)
            is_known = rows >= 0
            instances[rows[is_known], step] = instance_matrices(depsgraph, len(rows))[is_known]
    finally:
        frame_set(frame, subframe)
    return Motion(np.array(poses), instances, is_zooming=len(focal_lengths_mm) > 1)


def is_moving(found: Survey, motion: Motion, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """For each instance, or for those in `rows`: whether it moves and is to be blurred."""
    numbers = found.source_of[rows]
    is_blurred = np.zeros(len(found.sources), bool)
    for number in np.flatnonzero(np.bincount(numbers)):
        is_blurred[number] = not is_blur_off(found.sources[number].parent)
    differs = motion.instances[rows] != found.to_world[rows, None]
    return differs.any(axis=(1, 2, 3)) & is_blurred[numbers]


def is_blur_off(obj: Any) -> bool:
    """Whether the object's own Motion Blur switch, which belongs to Cycles, is off."""
    return hasattr(obj, "cycles") and not obj.cycles.use_motion_blur


def blurs_deformation(obj: Any) -> bool:
    return not is_blur_off(obj) and (not hasattr(obj, "cycles") or obj.cycles.use_deform_motion)


def _steps(depsgraph: Any) -> int:
    asked = (2**obj.cycles.motion_steps + 1 for obj in depsgraph.objects if hasattr(obj, "cycles"))
    return min(max(MIN_STEPS, max(asked, default=0)), MAX_STEPS)


def _identities(depsgraph: Any) -> list[Any]:
    """For each instance, a key that is the same at other times."""
    return [
        (hash(instance.parent), hash(instance.instance_object), *instance.persistent_id[:])
        if instance.is_instance
        else hash(instance.object)
        for instance in depsgraph.object_instances
    ]
