"""A scene's render settings, as `RenderSettings`."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...kernels.film.passes import FilmPass, Source
from ...kernels.kinds import Integrator, PixelFilter
from ...render.settings import Mist, Region, RenderSettings
from .. import passes

_SEED_PER_FRAME = 7919  # A prime, so that nearby seeds do not repeat each other's frames.
_MIST_POWERS = {"QUADRATIC": 2.0, "LINEAR": 1.0, "INVERSE_QUADRATIC": 0.5}


def sampling_settings(scene: Any, width: int, height: int) -> RenderSettings:
    """What final renders, previews and the viewport have in common."""
    settings = scene.seidel
    frame = scene.frame_current if settings.use_animated_seed else 0
    return RenderSettings(
        width=width,
        height=height,
        seed=(settings.seed + frame * _SEED_PER_FRAME) % 2**31,
        max_depth=settings.max_depth,
        light_samples=settings.light_samples,
        integrator=Integrator[settings.integrator],
        pixel_filter=PixelFilter[settings.pixel_filter_type],
        filter_width_px=settings.filter_width,
        adaptive_threshold=settings.adaptive_threshold if settings.use_adaptive_sampling else 0.0,
        transparent_film=scene.render.film_transparent,
        transparent_glass_roughness=_transparent_glass_roughness(scene),
        threads=scene.render.threads,
        photons_per_pass=settings.photons_per_pass,
        first_radius=settings.photon_radius,
        radius_alpha=settings.photon_alpha or RenderSettings.radius_alpha,
    )


def final_settings(scene: Any, view_layer: Any, width: int, height: int) -> RenderSettings:
    return replace(
        sampling_settings(scene, width, height),
        border=border(scene.render, width, height),
        samples=view_layer.samples or scene.seidel.samples,
        sample_offset=scene.seidel.sample_offset,
        time_limit_s=scene.seidel.time_limit,
        pass_alpha_threshold=view_layer.pass_alpha_threshold,
        **_pass_settings(scene, view_layer),
    )


def _pass_settings(scene: Any, view_layer: Any) -> dict[str, Any]:
    """Those of a pass that is off keep their defaults, so that they change no digest."""
    wanted, world = passes.to_render(scene, view_layer), view_layer.world_override or scene.world
    fields: dict[str, Any] = {
        "passes": wanted,
        "light_groups": len(passes.light_groups(view_layer)),
        "color_aovs": len(passes.aovs(view_layer, "COLOR")),
        "value_aovs": len(passes.aovs(view_layer, "VALUE")),
    }
    if any(each.source == Source.MATTE for each in wanted):
        fields["matte_pairs"] = passes.matte_pairs(view_layer)
    if world and FilmPass.MIST in wanted:
        mist = world.mist_settings
        fields["mist"] = Mist(mist.start, mist.depth, _MIST_POWERS[mist.falloff])
    if world and FilmPass.OCCLUSION in wanted:
        fields["occlusion_distance"] = world.light_settings.distance
    return fields


def _transparent_glass_roughness(scene: Any) -> float | None:
    """Film > Transparent Glass, a setting that belongs to the Cycles add-on."""
    is_on = hasattr(scene, "cycles") and scene.cycles.film_transparent_glass
    is_seen = is_on and scene.render.film_transparent
    return scene.cycles.film_transparent_roughness if is_seen else None


def film_gain(scene: Any) -> np.ndarray:
    """The factor on RGBA from Film > Exposure, a setting that belongs to the Cycles add-on."""
    exposure = scene.cycles.film_exposure if hasattr(scene, "cycles") else 1.0
    return np.array((exposure, exposure, exposure, 1.0), np.float32)


def border(render: Any, width: int, height: int) -> Region | None:
    if not render.use_border:
        return None
    # Blender truncates a single-precision product; a double one can land a pixel lower.
    fractions = (render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y)
    edges = np.array(fractions, np.float32) * np.array((width, height) * 2, np.float32)
    left, bottom, right, top = map(int, edges)
    return Region(left, bottom, right - left, top - bottom)
