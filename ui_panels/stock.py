"""Blender's own panels, offered under Seidel too."""

from typing import Any

import bpy

# Blender marks the panels that suit any engine with "BLENDER_RENDER". These are the exceptions.
REPLACED = {"DATA_PT_light", "DATA_PT_spot", "DATA_PT_preview", "NODE_DATA_PT_light"}
BORROWED = {
    "EEVEE_MATERIAL_PT_context_material",
    "EEVEE_MATERIAL_PT_surface",
    "EEVEE_MATERIAL_PT_volume",
    "EEVEE_MATERIAL_PT_displacement",
    "MATERIAL_PT_preview",
    "EEVEE_WORLD_PT_surface",
    "DATA_PT_camera_dof",
    "DATA_PT_camera_dof_aperture",
}

classes = ()


def _panels() -> list[Any]:
    panels: list[Any] = bpy.types.Panel.__subclasses__()
    return [
        panel
        for panel in panels
        if panel.__name__ in BORROWED
        or (
            "BLENDER_RENDER" in getattr(panel, "COMPAT_ENGINES", ())
            and panel.__name__ not in REPLACED
        )
    ]


def register() -> None:
    for panel in _panels():
        panel.COMPAT_ENGINES.add("SEIDEL")


def unregister() -> None:
    for panel in _panels():
        panel.COMPAT_ENGINES.discard("SEIDEL")
