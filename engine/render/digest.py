"""A name for what a render shows, the same in every run of Blender and on every machine.

A pickle would not do. Its bytes depend on the order of sets, on which objects are shared, and on
materials that earlier frames have left in the list.
"""

import dataclasses
import enum
import hashlib
import weakref
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from ..scene.description import Lamp, Mesh, SceneDescription, SceneObject
from ..scene.material import Image, MaterialDescription
from ..scene.material_expressions import Expression

_PLAIN = {int, float, bool, str, bytes, type(None)}
# These never change, and an animation brings the same ones back frame after frame.
_known: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


def scene_digest(description: SceneDescription) -> str:
    """Renaming things leaves it as it is, and so do materials that nothing uses."""
    materials = description.materials
    objects = [
        _fields(owner) | {"materials": [materials[index] for index in owner.materials]}
        for owner in description.objects
    ]
    resolved = {"objects": objects, "world": materials[description.world], "materials": None}
    return digest(_fields(description) | resolved)


def digest(value: Any) -> str:
    return hashlib.sha256(_text(value).encode()).hexdigest()[:32]


def _text(value: Any) -> str:
    if type(value) in _PLAIN:
        return repr(value)
    if isinstance(value, enum.Enum):
        return f"<{value.name}>"
    if isinstance(value, tuple | list):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, np.ndarray):
        contents = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return f"<{value.dtype.str} {value.shape} {contents}>"
    if isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        return f"{{{','.join(sorted(map(_text, items)))}}}"
    if isinstance(value, Mesh | Image | MaterialDescription | Expression):
        if value not in _known:
            _known[value] = digest(_contents(value))
        return _known[value]
    return _text(_fields(value))


def _contents(value: Mesh | Image | MaterialDescription | Expression) -> Any:
    if isinstance(value, Expression):
        return value.op, value.inputs, value.mode, value.data
    if isinstance(value, MaterialDescription):
        for expression in value.expressions:  # Inputs first, so a long chain does not recurse.
            _text(expression)
        return _fields(value) | {"shaders": value.inputs}
    return _fields(value)


def _fields(value: Any) -> dict[str, Any]:
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mesh | SceneObject | Lamp | MaterialDescription):
        del fields["name"]
    return fields
