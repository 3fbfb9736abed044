"""The cage of an object whose last modifier asks for adaptive subdivision."""

from typing import Any

import bpy


def adaptive_modifier(owner: Any, data: Any, scene: Any, is_for_render: bool) -> Any:
    """None unless `data` is the object's own mesh, and is to be subdivided adaptively."""
    if not (modifiers := owner.modifiers) or (last := modifiers[-1]).type != "SUBSURF":
        return None
    is_on = last.show_render if is_for_render else last.show_viewport
    is_own_mesh = owner.type == "MESH" and data == owner.data and not data.is_editmode
    if not (is_on and is_own_mesh and hasattr(scene, "cycles")):
        return None
    if bpy.app.version >= (5, 0):
        return last if last.use_adaptive_subdivision else None
    is_experimental = scene.cycles.feature_set == "EXPERIMENTAL"
    return last if is_experimental and owner.cycles.use_adaptive_subdivision else None


def cage_of(owner: Any) -> tuple[Any, Any]:
    """The mesh before the last modifier, and what must be held for as long as that is used."""
    if hasattr(owner, "evaluated_geometry"):
        geometry = owner.evaluated_geometry()
        return geometry.mesh_base or owner.data, geometry
    # Before Blender 4.5 it can be had only where nothing else has changed the original.
    original = owner.original
    is_untouched = len(original.modifiers) == 1 and not original.data.shape_keys
    return (original.data if is_untouched else owner.data), None
