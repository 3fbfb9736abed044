"""The tables of the lamps that move or have nodes, both of which need the lamp's transform."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...kernels.geometry.tables import MAX_COORDINATE
from ...kernels.lights.tables import Light
from ...kernels.vector_math import Transform
from ..description import Lamp
from ..geometry.tables import set_transforms
from ..sweeps import split_turns
from .lamps import pack_lamps

_MAX_TURN_RAD = np.radians(2)  # Between poses, a lamp then shrinks by 0.015% at most.
_MARGIN = 1.001  # Between two poses a sun follows an arc, which bulges past the straight line.


def _cover(cluster: np.ndarray, steps: np.ndarray) -> None:
    """Widens a lamp's cluster to hold it, and all that it lights, at each of its steps."""
    lower, upper = steps["lower"].min(axis=0), steps["upper"].max(axis=0)
    from_middle = (steps["lower"] + steps["upper"] - lower - upper).astype(float) / 2
    cluster["lower"], cluster["upper"] = lower, upper
    cluster["radius"] = (np.linalg.norm(from_middle, axis=1) + steps["radius"]).max() * _MARGIN
    chord = np.linalg.norm(steps["axis"] - cluster["axis"], axis=1).max()
    widest_rad = math.acos(steps["cutoff"].min()) + 2 * math.asin(min(chord / 2, 1))
    cluster["cutoff"] = math.cos(widest_rad) if widest_rad < math.pi / 2 else 0
    if cluster["cutoff"] == 0:
        cluster["slack"] = max(cluster["slack"], chord)


def _steps_of(lamp: Lamp, cluster: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its poses and its `Light` at each. One that vanishes on the way is kept still."""
    if lamp.motion is not None and (np.abs(lamp.motion) < MAX_COORDINATE).all():
        poses = split_turns(lamp.motion[None], _MAX_TURN_RAD)[0]
        lights, clusters = pack_lamps([replace(lamp, to_world=pose) for pose in poses])
        if (clusters["peak_intensity"] > 0).all():
            _cover(cluster, clusters)
            return poses, lights
    return lamp.to_world[None, :3], Light.zeros(1)


def pack_steps(
    lamps: Sequence[Lamp], lights: np.ndarray, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`Lights.lamp_poses` and `lamp_steps`. Completes the lamps' `lights` and `clusters`."""
    poses, steps, count = [np.zeros((0, 3, 4))], [Light.zeros(0)], 0
    for lamp, light, cluster in zip(lamps, lights, clusters, strict=True):
        if lamp.motion is not None or lamp.nodes is not None:
            own_poses, own_steps = _steps_of(lamp, cluster)
            light["first_step"], light["step_count"] = count, len(own_poses)
            poses.append(own_poses)
            steps.append(own_steps)
            count += len(own_poses)
    transforms = Transform.zeros(count)
    set_transforms(transforms, np.concatenate(poses))
    return transforms, np.concatenate(steps, out=Light.zeros(count))
