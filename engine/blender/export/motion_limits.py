"""Notes on the movements that Seidel's motion blur leaves sharp."""

from typing import Any

import numpy as np

from ..unsupported import Notes
from . import motion
from .survey import GEOMETRY_TYPES, Survey

ZOOM = "Motion blur leaves out the camera's change of focal length"


def note_unblurred(found: Survey, moves: motion.Motion, notes: Notes) -> None:
    lamps = []
    for number, source in enumerate(found.sources):
        if motion.is_frozen(source.parent):
            continue
        if source.kind == "LIGHT":
            lamps.append(number)
        elif source.kind in GEOMETRY_TYPES and _has_velocity(source.data, source.parent):
            notes.add('motion blur leaves out the "velocity" attribute', [source.name])
    shown = np.flatnonzero(np.isin(found.source_of, lamps))
    is_moving = (moves.instances[shown] != found.to_world[shown, None]).any(axis=(1, 2, 3))
    for number in np.unique(found.source_of[shown[is_moving]]):
        notes.add("motion blur leaves out a lamp's movement", [found.sources[number].name])


def _has_velocity(data: Any, obj: Any) -> bool:
    """Cycles blurs by this attribute, which simulations and caches write."""
    is_wanted = not hasattr(obj, "cycles") or obj.cycles.use_deform_motion
    return is_wanted and "velocity" in data.attributes
