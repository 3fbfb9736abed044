"""Custom and built-in properties, as the Attribute node reads them."""

from collections.abc import Iterable
from typing import Any

import bpy

Rgba = tuple[float, ...]
NOT_FOUND: Rgba = (0.0, 0.0, 0.0, 0.0)


def property_color(owners: Iterable[Any], name: str) -> Rgba | None:
    """From the first owner that has a number or up to four by that name or data path."""
    colors = (_as_color(_look_up(owner, name)) for owner in owners if owner is not None and name)
    return next((color for color in colors if color is not None), None)


def _look_up(owner: Any, name: str) -> Any:
    for path in (f'["{bpy.utils.escape_identifier(name)}"]', name):
        try:
            return owner.path_resolve(path)
        except ValueError:
            continue
    return None


def _as_color(value: Any) -> Rgba | None:
    if isinstance(value, int | float):
        return float(value), float(value), float(value), 1.0
    try:
        numbers = tuple(value) if 0 < len(value) <= 4 else ()
    except TypeError:
        return None
    if not numbers or not all(type(number) in (int, float) for number in numbers):
        return None
    return (*map(float, numbers), *(0.0, 0.0, 0.0, 1.0)[len(numbers) :])
