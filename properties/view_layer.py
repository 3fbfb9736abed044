"""`view_layer.seidel`: switches for the passes that Blender has none for."""

from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty


def _update_passes(_settings: Any, context: Any) -> None:
    for view_layer in context.scene.view_layers:
        view_layer.update_render_passes()


def _switch(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, update=_update_passes)


class SeidelViewLayerSettings(bpy.types.PropertyGroup):
    use_pass_albedo: _switch("Albedo", "Deliver the colour of surfaces, without lighting")
    use_pass_caustics: _switch(
        "Caustics", "Deliver the light that glass and mirrors throw onto other surfaces"
    )
    use_pass_range: _switch(
        "Range", "Deliver the distance along each pixel's chief ray to the surface that it meets"
    )
    use_pass_rays: _switch(
        "Chief Rays",
        "Deliver the origin and direction of each pixel's chief ray as it leaves the lens, "
        "so that range unprojects correctly through distortion",
    )
    use_pass_denoising_data: _switch(
        "Denoising Data", "Deliver the albedo and normal guides for a denoiser"
    )


classes = (SeidelViewLayerSettings,)


def register() -> None:
    view_layer: Any = bpy.types.ViewLayer
    view_layer.seidel = PointerProperty(name="Seidel", type=SeidelViewLayerSettings)


def unregister() -> None:
    delattr(bpy.types.ViewLayer, "seidel")
