"""Checks a scene's settings against the table, and notes those that Seidel ignores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ...unsupported import Notes
from .conditions import Contents, Setting
from .owners import owners_of
from .table import OF_BLENDER, OF_THE_ADD_ON, Group, Named

_IN_EVERY_GROUP = {"rna_type", "name"}


def note_ignored_settings(contents: Contents, notes: Notes) -> None:
    """The work grows with the number of distinct objects and materials, not of instances."""

    @cache
    def names_by_owner(kind: str) -> dict[Any, list[str]]:
        names = defaultdict(list)
        for owner, name in owners_of(kind, contents.found):
            names[owner].append(name)
        return names

    for path, group in (*OF_THE_ADD_ON.items(), *OF_BLENDER.items()):
        kind, _, member = path.partition(".")
        first_owner, _ = next(owners_of(kind, contents.found), (None, ""))
        sample = _holder(first_owner, member)
        if sample is None:  # The scene has no such owner, or the Cycles add-on is off.
            continue
        named = dict(group.named)
        if path in OF_THE_ADD_ON:
            named |= {prop.identifier: _unknown(prop) for prop in unsorted(sample, group)}
        for name, entry in named.items():
            if (prop := sample.bl_rna.properties.get(name)) and entry.is_enabled(contents.scene):
                names = names_by_owner(kind)
                for owner in _where_it_matters(contents, names, member, prop, entry):
                    notes.add(entry.remark, filter(None, names[owner]))


def unsorted(holder: Any, group: Group) -> list[Any]:
    """The properties of a struct that its group in the table does not mention."""
    known = {*group.names, *_IN_EVERY_GROUP}
    return [prop for prop in holder.bl_rna.properties if prop.identifier not in known]


def _unknown(prop: Any) -> Named:
    return Named(f'Cycles\' "{prop.name}" is a setting that Seidel does not know, and is ignored')


def _holder(owner: Any, member: str) -> Any:
    return getattr(owner, member, None) if member else owner


def _where_it_matters(
    contents: Contents, owners: Iterable[Any], member: str, prop: Any, entry: Named
) -> Iterator[Any]:
    name = prop.identifier
    default = _default(prop) if entry.default is None else entry.default
    is_sequence = isinstance(default, tuple)
    for owner in owners:
        holder = _holder(owner, member)
        value = tuple(getattr(holder, name)) if is_sequence else getattr(holder, name)
        # An enum whose items are computed declares no default, so being stored counts too.
        if value != default and holder.is_property_set(name):
            setting = Setting(contents, owner, value, default)
            if all(condition(setting) for condition in entry.conditions):
                yield owner


def _default(prop: Any) -> Any:
    if prop.type == "POINTER":
        return None
    if prop.type == "COLLECTION":
        return ()
    if getattr(prop, "is_array", False):
        return tuple(prop.default_array)
    return prop.default_flag if prop.is_enum_flag else prop.default
