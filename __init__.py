"""Seidel: a render engine with real lenses, dispersion and caustics. This file only registers it.

Each module in `MODULES` has a `classes` tuple. It may have `handlers`, a function for each event,
and `register()` and `unregister()` for whatever else it attaches to Blender. None of them may
import Numba when it is itself imported.
"""

import importlib
from types import ModuleType

# In the order of registration: a property group before its users, a panel before its sub-panels.
MODULES: tuple[str, ...] = (
    # Settings of the scene, materials and lights
    "properties.preferences",
    "properties.scene",
    "properties.view_layer",
    "properties.material",
    "properties.light",
    # Cameras and lenses
    "properties.lens_surface",
    "properties.camera",
    "engine.blender.camera.lens_view",
    "operators.lens_files",
    "operators.lens_editing",
    "ui_panels.camera",
    "ui_panels.lens_editor",
    # Autofocus
    "operators.autofocus",
    "operators.focus_zones",
    "ui_panels.autofocus",
    # Calibration
    "engine.blender.calibration.saved_frames",
    "operators.calibration",
    "ui_panels.calibration",
    # The engine and its panels
    "engine.blender.precompile",
    "engine.blender.render_engine",
    "ui_panels.stock",
    "ui_panels.render",
    "ui_panels.view_layer",
    "ui_panels.light",
    "ui_panels.material",
    "ui_panels.visibility",
    "ui_panels.geometry",
    # Long renders
    "engine.blender.farm.finished_layers",
    "operators.commands",
    "operators.merge",
    "ui_panels.long_renders",
    # Last, so that it stops any render before the rest is taken away
    "engine.blender.shutdown",
)


def _modules() -> list[ModuleType]:
    return [importlib.import_module(f".{name}", __package__) for name in MODULES]


def register() -> None:
    import bpy  # Not at the top: the layers below Blender are also imported in plain Python.

    for module in _modules():
        for cls in module.classes:
            bpy.utils.register_class(cls)
        for event, handler in getattr(module, "handlers", {}).items():
            getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    import bpy

    for module in reversed(_modules()):
        if hasattr(module, "unregister"):
            module.unregister()
        for event, handler in getattr(module, "handlers", {}).items():
            getattr(bpy.app.handlers, event).remove(handler)
        for cls in reversed(module.classes):
            bpy.utils.unregister_class(cls)
