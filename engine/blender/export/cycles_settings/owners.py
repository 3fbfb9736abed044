"""Finds what holds settings in a scene, for each kind of owner that the table's paths start at."""

from collections.abc import Iterator
from typing import Any

from ..survey import GEOMETRY_TYPES, Survey


def owners_of(kind: str, found: Survey) -> Iterator[tuple[Any, str]]:
    """Each with the name of the object that a note on it is about, or "". Owners may repeat."""
    sources = found.shown.values()
    lights = (source for source in sources if source.kind == "LIGHT")
    geometry = (source for source in sources if source.kind in GEOMETRY_TYPES)
    meshes = (source for source in sources if source.owner.type == "MESH")
    match kind:
        case "light":
            yield from ((source.data, source.name) for source in lights)
        case "light_object":
            yield from ((source.owner, source.name) for source in lights)
        case "object":
            for source in geometry:
                yield from ((source.owner, source.name), (source.parent, source.name))
        case "material":
            override = found.view_layer.material_override
            for source in geometry:
                for material in source.look.materials:
                    if shown := override or material:
                        yield shown, source.name
        case "mesh":  # The original one, because modifiers drop a mesh's settings.
            yield from ((source.owner.original.data, source.name) for source in meshes)
        case "subdivision_modifier":
            for source in sources:
                modifiers = source.owner.modifiers
                if modifiers and modifiers[-1].type == "SUBSURF" and source.owner.type == "MESH":
                    yield modifiers[-1], source.name
        case _:
            if (owner := _single_owners(found)[kind]) is not None:
                yield owner, ""


def _single_owners(found: Survey) -> dict[str, Any]:
    camera = found.scene.camera
    return {
        "scene": found.scene,
        "view_layer": found.view_layer,
        "world": found.world,
        "camera": camera.data if camera and camera.type == "CAMERA" else None,
        "shading": found.space and found.space.shading,
    }
