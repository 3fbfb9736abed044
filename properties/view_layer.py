"""`view_layer.seidel`: switches for the passes that Blender has none for."""

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty

from ..engine.kernels.film.passes import SWITCHES


def _update_passes(_settings: Any, context: Any) -> None:
    for view_layer in context.scene.view_layers:
        view_layer.update_render_passes()


class SeidelViewLayerSettings(bpy.types.PropertyGroup):
    pass


# Blender finds a class's properties among its annotations.
SeidelViewLayerSettings.__annotations__ = {
    name: BoolProperty(name=label, description=description, update=_update_passes)
    for name, _, label, description, _ in SWITCHES
    if description
}


classes = (SeidelViewLayerSettings,)


def register() -> None:
    view_layer: Any = bpy.types.ViewLayer
    view_layer.seidel = PointerProperty(name="Seidel", type=SeidelViewLayerSettings)


def unregister() -> None:
    delattr(bpy.types.ViewLayer, "seidel")
