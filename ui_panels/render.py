"""The Render tab."""

from typing import Any

from ..engine import compiler_packages
from ..engine.blender import denoise, precompile, unsupported
from .base import SeidelPanel, draw_notice

MAX_LISTED = 12


def _switched(layout: Any, heading: str, settings: Any, switch: str, value: str) -> None:
    row = layout.row(heading=heading)
    row.prop(settings, switch, text="")
    field = row.row()
    field.active = getattr(settings, switch)
    field.prop(settings, value, text="")


class RenderPanel(SeidelPanel):
    bl_context = "render"


class SEIDEL_PT_status(RenderPanel):
    bl_label = "Status"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(compiler_packages.problem() or precompile.status())

    def draw(self, context: Any) -> None:
        if problem := compiler_packages.problem():
            draw_notice(self.layout, context, problem, "ERROR", is_alert=True)
        else:
            draw_notice(self.layout, context, precompile.status(), "SORTTIME")


class SEIDEL_PT_unsupported(RenderPanel):
    bl_label = "Approximated or Left Out"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(unsupported.in_scene(context.scene))

    def draw(self, context: Any) -> None:
        layout = self.split_layout()
        notes = unsupported.in_scene(context.scene)
        for note in notes[:MAX_LISTED]:
            draw_notice(layout, context, note, "ERROR")
        if len(notes) > MAX_LISTED:
            layout.label(text=f"{len(notes) - MAX_LISTED} more in the render's log", icon="INFO")


class SEIDEL_PT_sampling(RenderPanel):
    bl_label = "Sampling"

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        settings = context.scene.seidel
        layout.prop(settings, "quality")
        _switched(
            layout, "Noise Threshold", settings, "use_adaptive_sampling", "adaptive_threshold"
        )
        column = layout.column(align=True)
        column.prop(settings, "samples")
        column.prop(settings, "time_limit")
        layout.prop(settings, "preview_samples")
        row = layout.row()
        row.active = denoise.is_available()
        row.prop(settings, "use_denoising")
        if not denoise.is_available():
            draw_notice(layout, context, denoise.UNAVAILABLE, "INFO")


class SEIDEL_PT_sampling_advanced(RenderPanel):
    bl_label = "Advanced"
    bl_parent_id = "SEIDEL_PT_sampling"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        settings = context.scene.seidel
        row = layout.row(align=True)
        row.prop(settings, "seed")
        row.prop(settings, "use_animated_seed", text="", icon="TIME")
        layout.prop(settings, "sample_offset")
        layout.prop(settings, "light_samples")


class SEIDEL_PT_light_paths(RenderPanel):
    bl_label = "Light Paths"

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        settings = context.scene.seidel
        layout.prop(settings, "integrator")
        layout.prop(settings, "max_depth")
        if settings.integrator == "PHOTON":
            column = layout.column(align=True)
            column.prop(settings, "photons_per_pass")
            column.prop(settings, "photon_radius")
            column.prop(settings, "photon_alpha")


class SEIDEL_PT_motion_blur(RenderPanel):
    bl_label = "Motion Blur"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(context.scene.render, "use_motion_blur", text="")

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        render = context.scene.render
        layout.active = render.use_motion_blur
        layout.prop(render, "motion_blur_position", text="Position")
        layout.prop(render, "motion_blur_shutter")


class SEIDEL_PT_film(RenderPanel):
    bl_label = "Film"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        settings = context.scene.seidel
        if hasattr(context.scene, "cycles"):
            layout.prop(context.scene.cycles, "film_exposure")
        layout.prop(settings, "pixel_filter_type")
        if settings.pixel_filter_type != "BOX":
            layout.prop(settings, "filter_width", text="Width")
        layout.prop(context.scene.render, "film_transparent", text="Transparent")


class SEIDEL_PT_performance(RenderPanel):
    bl_label = "Performance"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.split_layout(animatable=False)
        render = context.scene.render
        layout.prop(render, "threads_mode")
        row = layout.row()
        row.enabled = render.threads_mode == "FIXED"
        row.prop(render, "threads")
        layout.prop(render, "preview_pixel_size", text="Viewport Pixel Size")
        layout.prop(render, "use_persistent_data")


classes = (
    SEIDEL_PT_status,
    SEIDEL_PT_unsupported,
    SEIDEL_PT_sampling,
    SEIDEL_PT_sampling_advanced,
    SEIDEL_PT_light_paths,
    SEIDEL_PT_motion_blur,
    SEIDEL_PT_film,
    SEIDEL_PT_performance,
)
