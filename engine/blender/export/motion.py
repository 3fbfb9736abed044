"""Where the camera, the instances and their points are while the shutter is open."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import memory
from .meshes.cages import adaptive_modifier
from .meshes.poses import Pose, pose_of, pose_of_cage, pose_of_hair
from .survey import GEOMETRY_TYPES, Survey, hair_systems, instance_matrices

MIN_STEPS, MAX_STEPS = 5, 33
_BYTES_PER_POSED_POINT = 160  # As read, as changes, and in the boxes of the pose.
_OPENS_AT = {"START": 0.0, "CENTER": -0.5, "END": -1.0}  # In shutter times from the frame.


class Motion(NamedTuple):
    camera: np.ndarray  # (steps, 4, 4).
    instances: np.ndarray  # (instances, steps, 4, 4), in the order that a survey finds them.
    focal_lengths_mm: list[float]  # At each step, for a perspective camera.
    shutter_s: tuple[float, float]  # When it opens and closes, in seconds from the frame.
    # Of what may deform, by its first instance and the name of a hair system, or "" for itself.
    # They are evenly spaced over the shutter time, and None where the instance is absent.
    poses: dict[tuple[int, str], list[Pose | None]]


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
    now = scene.frame_current + scene.frame_subframe
    opens = now + shutter * _OPENS_AT[scene.render.motion_blur_position]
    times = np.linspace(opens, opens + shutter, _steps(depsgraph))
    return _sample(depsgraph, camera, frame_set, times)


def sample_neighbours(
    depsgraph: Any, camera: Any, frame_set: Callable[[int, float], None]
) -> Motion:
    """Likewise through the previous frame, this one and the next, for the Vector pass."""
    now = depsgraph.scene_eval.frame_current + depsgraph.scene_eval.frame_subframe
    return _sample(depsgraph, camera, frame_set, now + np.array([-1, 0, 1]))


def _sample(
    depsgraph: Any, camera: Any, frame_set: Callable[[int, float], None], times: np.ndarray
) -> Motion:
    scene = depsgraph.scene_eval
    frame, subframe = scene.frame_current, scene.frame_subframe
    frames_per_s = scene.render.fps / scene.render.fps_base
    camera = camera.original

    identities = _identities(depsgraph)
    row_of = {identity: row for row, identity in enumerate(identities)}
    # An instance that is absent at some step, such as a dying particle, keeps the frame's pose.
    instances = np.repeat(instance_matrices(depsgraph, len(identities))[:, None], len(times), 1)
    poses, focal_lengths_mm = [], []
    shapes = _deforming(depsgraph, len(times))
    try:
        for step, time in enumerate(times.tolist()):
            frame_set(math.floor(time), time % 1)
            evaluated = camera.evaluated_get(depsgraph)
            poses.append(np.array(evaluated.matrix_world))
            if evaluated.type == "CAMERA" and evaluated.data.type == "PERSP":
                focal_lengths_mm.append(evaluated.data.lens)
            rows = np.array([row_of.get(key, -1) for key in _identities(depsgraph)], int)
            is_known = rows >= 0
            instances[rows[is_known], step] = instance_matrices(depsgraph, len(rows))[is_known]
            _read_poses(depsgraph, rows, step, len(times), shapes)
    finally:
        frame_set(frame, subframe)
    seconds = (times - frame - subframe) / frames_per_s
    return Motion(np.array(poses), instances, focal_lengths_mm, (seconds[0], seconds[-1]), shapes)


def _deforming(depsgraph: Any, most_poses: int) -> dict[tuple[int, str], list[Pose | None]]:
    """Room for the poses of all that modifiers, shape keys or nodes may move."""
    shapes: dict[tuple[int, str], list[Pose | None]] = {}
    seen, points = set(), 0
    for row, instance in enumerate(depsgraph.object_instances):
        obj = instance.object
        if obj.type not in GEOMETRY_TYPES or obj.data in seen:
            continue
        owner, parent = instance.instance_object or obj, instance.parent or obj
        if not blurs_deformation(owner, parent):
            continue
        data = obj.data
        seen.add(data)
        is_own = data == owner.data  # Otherwise nodes or a curve made it, and anything may happen.
        if is_own and not owner.original.is_deform_modified(depsgraph.scene, "RENDER"):
            continue
        count = min(max(_asked_steps(owner), _asked_steps(parent)), most_poses)
        names = [system.name for system in hair_systems(owner)] if is_own else []
        if "velocity" not in data.attributes:
            names.append("")
            points += count * len(data.vertices if obj.type == "MESH" else data.points)
        shapes |= {(row, name): [None] * count for name in names}
    remedy = "Lower the objects' Motion Blur Steps, or turn their Deformation off."
    memory.require(points * _BYTES_PER_POSED_POINT, f"{points:,} points of motion blur", remedy)
    return shapes


def _read_poses(
    depsgraph: Any,
    rows: np.ndarray,
    step: int,
    steps: int,
    shapes: dict[tuple[int, str], list[Pose | None]],
) -> None:
    """`rows` give each present instance's place at the frame."""
    due: dict[int, list[tuple[str, int]]] = {}
    for (row, name), poses in shapes.items():
        place, remainder = divmod(step * (len(poses) - 1), steps - 1)
        if not remainder:
            due.setdefault(row, []).append((name, place))
    for row, instance in zip(
        rows.tolist(), depsgraph.object_instances if due else (), strict=False
    ):
        for name, place in due.get(row, ()):
            if name:
                owner = instance.instance_object or instance.object
                shapes[row, name][place] = pose_of_hair(owner, owner.particle_systems[name])
            elif instance.object.type in GEOMETRY_TYPES:
                owner, data = instance.instance_object or instance.object, instance.object.data
                is_cage = adaptive_modifier(owner, data, depsgraph.scene_eval, True)
                shapes[row, name][place] = (
                    pose_of_cage(owner) if is_cage else pose_of(instance.object)
                )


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


def blurs_deformation(owner: Any, parent: Any) -> bool:
    """Both an object and its instancer must allow it."""
    switches = [obj.cycles for obj in (owner, parent) if hasattr(obj, "cycles")]
    return all(each.use_motion_blur and each.use_deform_motion for each in switches)


def _asked_steps(obj: Any) -> int:
    return 2 ** int(obj.cycles.motion_steps if hasattr(obj, "cycles") else 1) + 1  # type: ignore[no-any-return]


def _steps(depsgraph: Any) -> int:
    return min(max(MIN_STEPS, *map(_asked_steps, depsgraph.objects), 0), MAX_STEPS)


def _identities(depsgraph: Any) -> list[Any]:
    """For each instance, a key that is the same at other times."""
    return [
        (hash(instance.parent), hash(instance.instance_object), *instance.persistent_id[:])
        if instance.is_instance
        else hash(instance.object)
        for instance in depsgraph.object_instances
    ]
