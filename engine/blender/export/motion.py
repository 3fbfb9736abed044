"""Where the camera and the instances are while the shutter is open."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .survey import instance_matrices

STEPS = 5
MAX_STEPS = 33
_OPENS_AT = {"START": 0.0, "CENTER": -0.5, "END": -1.0}  # In shutter times from the frame.


class Motion(NamedTuple):
    camera: np.ndarray  # (steps, 4, 4).
    instances: np.ndarray  # (instances, steps, 4, 4), in the depsgraph's order at the frame.


def is_blurred(depsgraph: Any) -> bool:
    render = depsgraph.scene_eval.render
    is_on = render.use_motion_blur and depsgraph.view_layer_eval.use_motion_blur
    return is_on and render.motion_blur_shutter > 0


def sample(depsgraph: Any, camera: Any, frame_set: Callable[[int, float], None]) -> Motion:
    """Step through the shutter time and return to the frame. Evaluated data does not survive."""
    scene = depsgraph.scene_eval
    frame, subframe = scene.frame_current, scene.frame_subframe
    shutter = scene.render.motion_blur_shutter
    opens = frame + subframe + shutter * _OPENS_AT[scene.render.motion_blur_position]
    times = np.linspace(opens, opens + shutter, _steps(depsgraph))
    camera = camera.original

    identities = _identities(depsgraph)
    places = {identity: place for place, identity in enumerate(identities)}
    # An instance that is absent at some step, such as a dying particle, is held where it is now.
    instances = np.repeat(instance_matrices(depsgraph, len(identities))[:, None], len(times), 1)
    poses = []
    try:
        for step, time in enumerate(times.tolist()):
            frame_set(math.floor(time), time % 1)
            poses.append(np.array(camera.evaluated_get(depsgraph).matrix_world))
            found = np.array([places.get(key, -1) for key in _identities(depsgraph)], int)
            instances[found[found >= 0], step] = instance_matrices(depsgraph, len(found))[
                found >= 0
            ]
    finally:
        frame_set(frame, subframe)
    return Motion(np.array(poses), instances)


def is_frozen(obj: Any) -> bool:
    """Whether the object's own Motion Blur switch, which belongs to Cycles, is off."""
    return hasattr(obj, "cycles") and not obj.cycles.use_motion_blur


def blurs_deformation(obj: Any) -> bool:
    return not is_frozen(obj) and (not hasattr(obj, "cycles") or obj.cycles.use_deform_motion)


def _steps(depsgraph: Any) -> int:
    asked = (2**obj.cycles.motion_steps + 1 for obj in depsgraph.objects if hasattr(obj, "cycles"))
    return min(max(STEPS, max(asked, default=0)), MAX_STEPS)


def _identities(depsgraph: Any) -> list[Any]:
    return [
        (hash(instance.parent), hash(instance.instance_object), *instance.persistent_id[:])
        if instance.is_instance
        else hash(instance.object)
        for instance in depsgraph.object_instances
    ]
