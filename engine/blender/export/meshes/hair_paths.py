"""The points of a particle system's strands.

Blender's API gives them out one at a time, which takes seconds for each million. So they are copied
from the cache in which it keeps them, wherever that proves to be laid out as expected.
"""

import ctypes
import itertools
from typing import Any

import bpy
import numpy as np

_NEWEST_KNOWN = (5, 3)
# `ParticleSystem` begins with pointers. These are their places, from DNA_particle_types.h.
_SETTINGS, _PARENTS, _CHILDREN, _PARENT_PATHS, _CHILD_PATHS = 2, 3, 4, 7, 8
# `ParticleCacheKey`. A path's first key says how many segments it has; -1 hides it.
_KEY = np.dtype({"names": ["co", "segments"], "formats": ["3f4", "i4"], "offsets": [0, 56]})
_CHECKED_STRANDS = 8


def modifier_of(system: Any) -> Any:
    modifiers = (each for each in system.id_data.modifiers if each.type == "PARTICLE_SYSTEM")
    return next((each for each in modifiers if each.particle_system == system), None)


def shown_strands(system: Any, is_for_render: bool) -> tuple[range, int]:
    """The numbers of the strands that Cycles draws, and the points on each."""
    settings = system.settings
    parents, children = len(system.particles), len(system.child_particles)
    if not is_for_render:
        children = children * settings.display_percentage // 100
    points = 2 ** (settings.render_step if is_for_render else settings.display_step) + 1
    if not getattr(modifier_of(system), "show_render" if is_for_render else "show_viewport", False):
        return range(0), points
    if not children or settings.child_type == "NONE":
        return range(parents), points
    extra = settings.kink_extra_steps if settings.kink == "SPIRAL" else 0
    return range(parents, parents + children), points + extra


def read_paths(obj: Any, system: Any, is_for_render: bool) -> np.ndarray:
    """(strands, points, 3) in the object's space. A strand that is cut short repeats its tip."""
    numbers, points = shown_strands(system, is_for_render)
    # This asks Blender whether it has a path for the last strand, and so for all before it.
    while numbers and not any(system.co_hair(obj, particle_no=numbers[-1], step=0)):
        if any(system.co_hair(obj, particle_no=numbers[-1], step=1)):
            break
        numbers = numbers[:-1]
    paths = _copied_from_cache(system, numbers, points) if numbers else None
    some = numbers[:: max(len(numbers) // _CHECKED_STRANDS, 1)]
    if paths is None or not np.allclose(
        paths[:: some.step], _asked_for(obj, system, some, points), 1e-4, 1e-4
    ):
        paths = _asked_for(obj, system, numbers, points)
    to_object = np.array(obj.matrix_world.inverted_safe(), np.float32)
    for block in np.array_split(paths.reshape(-1, 3), len(paths) // 4096 + 1):
        block[:] = block @ to_object[:3, :3].T + to_object[:3, 3]
    return paths


def _asked_for(obj: Any, system: Any, numbers: range, points: int) -> np.ndarray:
    """In the world. Blender puts the points that a strand lacks at the origin."""
    point_on = system.co_hair
    asked = (point_on(obj, particle_no=n, step=step)[:] for n in numbers for step in range(points))
    paths = np.fromiter(asked, "3f4", len(numbers) * points).reshape(-1, points, 3)
    _repeat_tips(paths, (paths.any(axis=2) * np.arange(points)).max(axis=1))
    return paths


def _repeat_tips(paths: np.ndarray, segments: np.ndarray) -> None:
    short = np.flatnonzero(segments < paths.shape[1] - 1)
    steps = np.minimum(np.arange(paths.shape[1]), segments[short, None])
    paths[short] = paths[short[:, None], steps]


def _memory(address: int, dtype: Any, count: int) -> np.ndarray:
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype)


def _copied_from_cache(system: Any, numbers: range, points: int) -> np.ndarray | None:
    """In the world. No pointer is followed unless those beside it are what the API says."""
    if bpy.app.version[:2] > _NEWEST_KNOWN or len(numbers) < 2 or not system.particles:
        return None
    pointers = _memory(system.as_pointer(), np.uintp, _CHILD_PATHS + 1).tolist()
    known = {_SETTINGS: system.settings, _PARENTS: system.particles[0]}
    if numbers.start:
        known[_CHILDREN] = system.child_particles[0]
    table = pointers[_CHILD_PATHS if numbers.start else _PARENT_PATHS]
    if not table or any(pointers[place] != each.as_pointer() for place, each in known.items()):
        return None
    addresses = _memory(table, np.intp, len(numbers))
    is_next = np.diff(addresses) == points * _KEY.itemsize
    if not is_next[0]:
        return None

    # Blender allocates the paths in runs.
    paths, segments = np.empty((len(numbers), points, 3), np.float32), np.empty(len(numbers), int)
    bounds = [0, *(np.flatnonzero(~is_next) + 1).tolist(), len(numbers)]
    for start, end in itertools.pairwise(bounds):
        keys = _memory(int(addresses[start]), _KEY, (end - start) * points).reshape(-1, points)
        paths[start:end], segments[start:end] = keys["co"], keys["segments"][:, 0]
    paths[segments < 0] = 0
    _repeat_tips(paths, segments.clip(0))
    return paths
