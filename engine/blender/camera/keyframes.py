"""Reading and moving the keys of a data-block's properties."""

import math
from collections.abc import Callable
from typing import Any

import bpy


def curves_of(owner: Any, paths: list[str]) -> list[Any]:
    animation = owner.animation_data
    if animation is None or animation.action is None:
        return []
    holders = [animation.action]
    if bpy.app.version >= (4, 4):
        slot = animation.action_slot
        strips = (strip for layer in animation.action.layers for strip in layer.strips)
        holders = [strip.channelbag(slot) for strip in strips if slot]
    return [curve for bag in holders if bag for curve in bag.fcurves if curve.data_path in paths]


def value_at(owner: Any, path: str, frame: float) -> float:
    curves = curves_of(owner, [path])
    return curves[0].evaluate(frame) if curves else owner.path_resolve(path)


def rekey(owner: Any, path: str, value_for: Callable[[float], float]) -> None:
    """Give each existing key the value for its frame. If `value_for` raises, none changes."""
    for curve in curves_of(owner, [path]):
        values = [value_for(key.co.x) for key in curve.keyframe_points]
        for key, value in zip(curve.keyframe_points, values, strict=True):
            # Each write makes Blender replay the animation, which discards unkeyed edits.
            if not math.isclose(key.co.y, value, rel_tol=1e-6):
                key.co_ui.y = value  # Unlike `co`, this takes the handles along.
        curve.update()
