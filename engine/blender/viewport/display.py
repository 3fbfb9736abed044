"""Rendered shading in the 3D viewport: export on Blender's thread, rendering on another."""

from dataclasses import replace
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.presets import draw_texture_2d

from ...errors import SeidelError
from ...render.settings import RenderSettings
from ...scene.camera.description import WHOLE_FRAME, CameraDescription, Rectangle
from ...scene.description import SceneDescription
from .. import unsupported
from ..export.exporter import SceneExporter
from ..export.render_settings import film_gain, sampling_settings
from .renderer import Task, ViewportRenderer
from .view_camera import export_view

POLL_S = 1 / 60
UNLIMITED_SAMPLES = 1 << 24

_viewports: dict["Viewport", Any] = {}  # The engine instance that draws each one.


class Viewport:
    def __init__(self) -> None:
        self.renderer = ViewportRenderer()
        self._exporter = SceneExporter()
        self._description: SceneDescription | None = None
        self._export_error = ""
        self._view_error = ""
        self._submitted: tuple[SceneDescription, CameraDescription, RenderSettings] | None = None
        self._drawn_image: np.ndarray | None = None
        self._drawn_gain = 1.0
        self._drawn_status = ""
        self._texture: Any = None
        self._corner = self._size = (0.0, 0.0)  # Of the texture in the region, in pixels.

    def update(self, context: Any, depsgraph: Any) -> None:
        try:
            self._description = self._exporter.update(depsgraph, context.space_data)
            unsupported.remember(depsgraph, self._exporter.notes)
            self._export_error = ""
        except SeidelError as error:
            self._description, self._export_error = None, str(error)

    def draw(self, engine: Any, context: Any, depsgraph: Any) -> None:
        scene = depsgraph.scene_eval
        try:
            self._submit(context, depsgraph, engine.get_preview_pixel_size(scene))
            self._view_error = ""
        except SeidelError as error:
            self._view_error = str(error)
        self._drawn_status = self.renderer.status
        error_text = self._export_error or self._view_error
        engine.update_stats("", error_text or self._drawn_status)

        image, gain = self.renderer.image, film_gain(scene)
        if image is not self._drawn_image or gain[0] != self._drawn_gain:
            self._drawn_image, self._drawn_gain = image, gain[0]
            self._texture = None if image is None else _texture(image * gain)
        if self._texture is not None and not error_text:
            gpu.state.blend_set("ALPHA_PREMULT")
            engine.bind_display_space_shader(scene)
            draw_texture_2d(self._texture, self._corner, *self._size)
            engine.unbind_display_space_shader()
            gpu.state.blend_set("NONE")

    def has_news(self) -> bool:
        return (
            self.renderer.image is not self._drawn_image
            or self.renderer.status != self._drawn_status
        )

    def _submit(self, context: Any, depsgraph: Any, pixel_size: int) -> None:
        if self._description is None:
            return
        scene, region = depsgraph.scene_eval, context.region
        camera = export_view(context.region_data, context.space_data, depsgraph)
        part = _rendered_part(context, camera.window)
        camera = replace(camera, window=camera.window.part(part))
        self._corner = (part.left * region.width, part.bottom * region.height)
        self._size = (part.width * region.width, part.height * region.height)
        size = (max(round(length / pixel_size), 1) for length in self._size)
        samples = scene.seidel.preview_samples or UNLIMITED_SAMPLES
        settings = replace(sampling_settings(scene, *size), samples=samples)
        if self._submitted != (self._description, camera, settings):
            self._submitted = (self._description, camera, settings)
            self.renderer.submit(Task(replace(self._description, camera=camera), settings))


def _rendered_part(context: Any, window: Rectangle) -> Rectangle:
    """The render region in fractions of the viewport, which covers `window` of the camera frame."""
    in_camera = context.region_data.view_perspective == "CAMERA"
    owner, prefix = (context.scene.render, "") if in_camera else (context.space_data, "render_")
    if not getattr(owner, f"use_{prefix}border"):
        return WHOLE_FRAME
    edges = [[getattr(owner, f"{prefix}border_{end}_{x}") for x in "xy"] for end in ("min", "max")]
    low, high = ((np.array(edges) - window[:2]) / window[2:]).clip(0, 1)
    return Rectangle(*low.tolist(), *(high - low).tolist()) if (high > low).all() else WHOLE_FRAME


def _texture(image: np.ndarray) -> Any:
    height, width, _ = image.shape
    types: Any = gpu.types
    pixels = types.Buffer("FLOAT", image.size, image.ravel())
    return types.GPUTexture((width, height), format="RGBA32F", data=pixels)


def of(engine: Any) -> Viewport:
    """The viewport that an engine instance draws."""
    if not hasattr(engine, "viewport"):
        engine.viewport = Viewport()
        _viewports[engine.viewport] = engine
    if not bpy.app.timers.is_registered(_poll):
        bpy.app.timers.register(_poll, persistent=True)
    return engine.viewport


def _poll() -> float | None:
    """A timer that redraws viewports with news, and closes those that Blender has dropped.

    A renderer's thread may not call into Blender, and Blender does not say when it drops a view.
    """
    for viewport, engine in list(_viewports.items()):
        try:
            redraw = engine.tag_redraw
        except ReferenceError:
            del _viewports[viewport]
            viewport.renderer.close()
        else:
            if viewport.has_news():
                redraw()
    return POLL_S if _viewports else None


def close_all() -> None:
    if bpy.app.timers.is_registered(_poll):
        bpy.app.timers.unregister(_poll)
    while _viewports:
        viewport, _ = _viewports.popitem()
        viewport.renderer.close()
        viewport.renderer.join()
