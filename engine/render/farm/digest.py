"""A name for what a render shows, the same in every run, on every machine and in every release.

It is the hash of a text that spells the scene out under the names of `stored_names`. A pickle
would not do. Its bytes depend on the code's own names, on the order of sets, on which objects are
shared, and on materials that earlier frames have left in the list.
"""

import dataclasses
import enum
import functools
import hashlib
import weakref
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from ...kernels.film.passes import Source
from ...kernels.kinds import RayKind
from ...scene.description import Mesh, SceneDescription
from ...scene.materials.description import DEFAULTS, Image, MaterialDescription
from ...scene.materials.expressions import Expression, expression
from ..settings import RenderSettings
from .stored_names import (
    BY_NAME,
    BY_POSITION,
    CLOSURE_INPUTS,
    CLOSURE_INPUTS_LEFT_OUT,
    LEFT_OUT,
    MEMBERS,
)

_PLAIN = {int, float, bool, str, bytes, type(None)}
# Digests of large records. They are immutable, and an animation reuses them on every frame.
_known: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


def scene_digest(description: SceneDescription) -> str:
    """It ignores the names of things, and materials that nothing uses."""
    materials: Any = description.materials
    used = {description.world, *(index for each in description.objects for index in each.materials)}
    # Being hidden from a kind of ray that the scene never sends changes nothing.
    unsent = (
        RayKind(0) if any(materials[index].volume for index in used) else RayKind.VOLUME_SCATTER
    )
    resolved: Any = {
        "objects": [
            replace(
                owner,
                materials=tuple(materials[index] for index in owner.materials),
                visibility=owner.visibility | unsent,
            )
            for owner in description.objects
        ],
        "lamps": [replace(lamp, visibility=lamp.visibility | unsent) for lamp in description.lamps],
        "world": materials[description.world],
        "world_visibility": description.world_visibility | unsent,
        "materials": None,
    }
    return digest(replace(description, **resolved))


def sampled_settings(settings: RenderSettings) -> RenderSettings:
    """With defaults in place of the settings that do not change what the film holds."""
    if all(each.source == Source.CHIEF_RAY for each in settings.passes):
        settings = replace(settings, pass_alpha_threshold=RenderSettings.pass_alpha_threshold)
    return replace(settings, threads=1, time_limit_s=0.0)


def digest(value: Any) -> str:
    return hashlib.sha256(_text(value).encode()).hexdigest()[:32]


def _text(value: Any) -> str:
    if type(value) in _PLAIN:
        return repr(value)
    if isinstance(value, enum.Enum):
        return f"<{_member_name(value)}>"
    if type(value) in (tuple, list):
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
            _known[value] = digest(_stored(value))
        return _known[value]
    return _text(_stored(value))


def _stored(record: Any) -> dict[str, Any] | list[Any]:
    """A record's listed fields, and those of its others that differ from their defaults."""
    if isinstance(record, MaterialDescription):
        record = _with_stored_inputs(record)
    kind: type = type(record)
    names = BY_POSITION.get(kind) or BY_NAME.get(kind, {})
    listed = {stored: getattr(record, name) for name, stored in names.items()}
    added = {
        name: getattr(record, name)
        for name, default in _added_fields(kind).items()
        if not _is_default(getattr(record, name), default)
    }
    if kind in BY_POSITION:
        return [*listed.values(), added] if added else [*listed.values()]
    return listed | added


@functools.cache
def _added_fields(kind: Any) -> dict[str, Any]:
    """Each field that `stored_names` does not mention, and its default or `MISSING`."""
    if kind is Expression:
        return {}
    if dataclasses.is_dataclass(kind):
        defaults = {
            field.name: field.default_factory()
            if callable(field.default_factory)
            else field.default
            for field in dataclasses.fields(kind)
        }
    else:
        defaults = dict.fromkeys(kind._fields, dataclasses.MISSING) | kind._field_defaults
    mentioned = {name for table in (BY_NAME, BY_POSITION, LEFT_OUT) for name in table.get(kind, ())}
    return {name: default for name, default in defaults.items() if name not in mentioned}


def _is_default(value: Any, default: Any) -> bool:
    if default is dataclasses.MISSING:
        return False
    is_numeric = isinstance(value, int | float | tuple)  # Then 1 and 1.0 are the same.
    return (is_numeric and np.array_equal(value, default)) or _text(value) == _text(default)


def _with_stored_inputs(material: MaterialDescription) -> MaterialDescription:
    for each in material.expressions:  # Inputs first, so that a long chain does not recurse.
        _text(each)

    def stored(inputs: Mapping[str, Expression]) -> dict[str, Expression]:
        return {
            CLOSURE_INPUTS.get(name, name): value
            for name, value in inputs.items()
            if name in CLOSURE_INPUTS or value is not expression(DEFAULTS.get(name, 0))
            if name not in CLOSURE_INPUTS_LEFT_OUT
        }

    return replace(material, closures=[(kind, stored(inputs)) for kind, inputs in material.inputs])


def _member_name(member: enum.Enum) -> str:
    names = MEMBERS.get(type(member), {})
    if not isinstance(member, RayKind):
        return names.get(member.name, member.name)
    # Things are visible by default, so a kind of ray that is not listed counts where it is off.
    shown = [stored for name, stored in names.items() if RayKind[name] in member]
    hidden = [f"-{kind.name}" for kind in RayKind.ALL & ~member if kind.name not in names]
    return "|".join((["ALL"] if len(shown) == len(names) else shown or ["None"]) + hidden)
