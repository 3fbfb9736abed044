"""`scene.seidel`: sampling, light transport, film and denoising."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .paths import BLEND_RELATIVE
from .preferences import ADDON, preferences

MAX_SAMPLES = 1 << 24
# Samples and noise threshold. Depth stays as it is: a gem needs its bounces in a draft too.
QUALITY_PRESETS = {"DRAFT": (32, 0.1), "GOOD": (256, 0.01), "FINAL": (2048, 0.005)}
QUALITY_ITEMS = (
    ("CUSTOM", "Custom", "The samples and noise threshold match no preset", 0),
    ("DRAFT", "Draft", "A quick, noisy look at light and framing", 1),
    ("GOOD", "Good", "Clean enough for most pictures, especially when denoised", 2),
    ("FINAL", "Final", "For print, sparkle and fine caustics", 3),
)


def _quality(settings: Any) -> int:
    threshold = settings.adaptive_threshold if settings.use_adaptive_sampling else 0.0
    current = (settings.samples, round(threshold, 6))
    return next((n for key, _, _, n in QUALITY_ITEMS if QUALITY_PRESETS.get(key) == current), 0)


def _set_quality(settings: Any, number: int) -> None:
    if preset := QUALITY_PRESETS.get(QUALITY_ITEMS[number][0]):
        settings.samples, settings.adaptive_threshold = preset
        settings.use_adaptive_sampling = True


def _scheduler(_settings: Any) -> str:
    return preferences().scheduler if preferences() else ""


def _set_scheduler(_settings: Any, address: str) -> None:
    context: Any = bpy.context
    if preferences() is None:  # As after `blender --addons`, the usual way on a farm.
        context.preferences.addons.new().module = ADDON
    if preferences().scheduler != address:
        preferences().scheduler = address
        context.preferences.is_dirty = True  # Blender saves them on quitting only if it is told.


def _update_passes(settings: Any, _context: Any) -> None:
    for view_layer in settings.id_data.view_layers:
        view_layer.update_render_passes()


class SeidelSceneSettings(bpy.types.PropertyGroup):
    quality: EnumProperty(
        name="Quality",
        description="Set the samples and the noise threshold together",
        items=QUALITY_ITEMS,
        options=set(),
        get=_quality,
        set=_set_quality,
    )
    samples: IntProperty(
        name="Max Samples",
        description="Number of samples to render for each pixel",
        default=256,
        min=1,
        max=MAX_SAMPLES,
    )
    preview_samples: IntProperty(
        name="Viewport Samples",
        description="Number of samples for each pixel in the viewport, unlimited if 0",
        default=256,
        min=0,
        max=MAX_SAMPLES,
    )
    seed: IntProperty(
        name="Seed",
        description="Start of the random numbers: another seed gives another pattern of noise",
        min=0,
    )
    use_animated_seed: BoolProperty(
        name="Use Animated Seed",
        description="Use a different pattern of noise on each frame",
    )
    sample_offset: IntProperty(
        name="Sample Offset",
        description="Index of the first sample, so that renders of disjoint ranges can be merged",
        min=0,
        max=MAX_SAMPLES,
    )
    time_limit: FloatProperty(
        name="Time Limit",
        description="Stop sampling after this long, not counting preparation. No limit if 0",
        min=0.0,
        step=100,
        unit="TIME_ABSOLUTE",
    )
    use_adaptive_sampling: BoolProperty(
        name="Adaptive Sampling",
        description="Stop sampling each pixel once its noise is below the threshold",
        default=True,
    )
    adaptive_threshold: FloatProperty(
        name="Noise Threshold",
        description="Noise level at which a pixel is finished. Lower is cleaner and slower",
        default=0.01,
        min=0.0,
        max=1.0,
        soft_min=0.001,
        precision=4,
    )
    use_denoising: BoolProperty(
        name="Denoise",
        description="Denoise the render with OpenImageDenoise, keeping the noisy image as a pass",
        update=_update_passes,
    )

    max_depth: IntProperty(
        name="Max Depth",
        description="Longest light path: 0 shows emitters only, 1 adds direct light, "
        "and each further step adds a bounce. Cut gems need many",
        default=64,
        min=0,
        max=1024,
    )
    light_samples: IntProperty(
        name="Light Samples",
        description="Shadow rays for each hit. More give smoother soft shadows for each sample",
        default=1,
        min=1,
        max=64,
    )
    integrator: EnumProperty(
        name="Integrator",
        description="Method of finding the paths that light takes",
        items=(
            ("AUTO", "Automatic", "Path tracing, plus photons where they help with caustics", 0),
            ("PATH", "Path Tracing", "Paths from the camera only, as in Cycles", 1),
            ("PHOTON", "Photon Mapping", "Classic progressive photon mapping", 2),
        ),
        default="AUTO",
    )
    photons_per_pass: IntProperty(
        name="Photons per Pass",
        description="Photons traced for each sample of the image, automatic if 0",
        min=0,
        max=1 << 20,
    )
    photon_radius: FloatProperty(
        name="First Radius",
        description="Gathering radius of the first photon pass, automatic if 0",
        min=0.0,
        step=0.1,
        precision=4,
        subtype="DISTANCE",
    )
    photon_alpha: FloatProperty(
        name="Alpha",
        description="Share of photons kept as the radius shrinks: lower sharpens sooner but "
        "stays noisy longer. Automatic (2/3) if 0",
        min=0.0,
        max=1.0,
        subtype="FACTOR",
    )

    pixel_filter_type: EnumProperty(
        name="Pixel Filter",
        description="How samples around a pixel's centre are weighted",
        items=(
            ("BOX", "Box", "Every sample inside the pixel counts equally", 0),
            ("GAUSSIAN", "Gaussian", "A soft filter", 1),
            ("BLACKMAN_HARRIS", "Blackman-Harris", "A balance of sharpness and smooth edges", 2),
        ),
        default="BLACKMAN_HARRIS",
    )
    filter_width: FloatProperty(
        name="Filter Width",
        description="Width of the pixel filter. Lower is sharper, higher has smoother edges",
        default=1.5,
        min=0.01,
        max=10.0,
        subtype="PIXEL",
    )

    use_calibration_files: BoolProperty(
        name="Calibration Beside Frames",
        description="Write the camera's calibration as JSON beside each frame that a render saves",
        options=set(),
    )

    checkpoint_folder: StringProperty(
        name="Checkpoint Folder",
        description="Folder in which a render saves its state, so that it can resume after "
        "being stopped. Leave empty to save none",
        subtype="DIR_PATH",
        options=BLEND_RELATIVE,
    )
    checkpoint_interval: FloatProperty(
        name="Checkpoint Interval",
        description="Time between two checkpoints, and so the most work that a crash can lose",
        default=120.0,
        min=0.0,
        soft_min=10.0,
        step=1000,
        unit="TIME_ABSOLUTE",
    )
    # This mirrors the preference: a file from someone else must not choose where scenes are sent.
    scheduler: StringProperty(
        name="Dask Scheduler",
        description="Address of a Dask scheduler to render on. Leave empty to render here. "
        "This is a preference, and is not saved in the file",
        get=_scheduler,
        set=_set_scheduler,
    )


classes = (SeidelSceneSettings,)


def register() -> None:
    scene: Any = bpy.types.Scene
    scene.seidel = PointerProperty(name="Seidel", type=SeidelSceneSettings)


def unregister() -> None:
    delattr(bpy.types.Scene, "seidel")
