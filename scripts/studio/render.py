"""Rendering the open scene to NumPy with either engine, and comparing the two."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from . import ROOT
from .noise import RUNS_OF_A_PICTURE, Runs, assert_same_picture, block_means

# What a test allows besides noise. The engines' tables of albedo differ a little, for one.
# Seidel follows Blender 5, and Blender 4's coats, bumps and skies are further off.
BIAS_FROM_CYCLES = 0.003 if bpy.app.version >= (5, 0) else 0.01


def configure(
    engine: str,
    samples: int,
    max_depth: int = 16,
    seed: int = 0,
    pixel_filter_type: str = "BOX",
    **seidel: Any,
) -> None:
    """Give either engine the same unbiased job. `seidel` holds further `scene.seidel` settings."""
    scene = bpy.context.scene
    scene.render.engine = engine
    settings = scene.cycles if engine == "CYCLES" else scene.seidel
    settings.samples = samples
    settings.seed = seed
    settings.use_denoising = False
    settings.use_adaptive_sampling = False
    settings.pixel_filter_type = pixel_filter_type
    if engine == "CYCLES":
        for kind in ("max", "diffuse", "glossy", "transmission", "volume"):
            setattr(settings, f"{kind}_bounces", max_depth - 1)
        settings.transparent_max_bounces = 64
        settings.sample_clamp_direct = settings.sample_clamp_indirect = 0
        settings.blur_glossy = 0
        settings.caustics_reflective = settings.caustics_refractive = True
    else:
        settings.max_depth = max_depth
        for name, value in seidel.items():
            setattr(settings, name, value)


def render(engine: str = "SEIDEL", samples: int = 16, **settings: Any) -> np.ndarray:
    """`configure`, then F12. Returns linear (height, width, 4) RGBA, bottom row first."""
    configure(engine, samples, **settings)
    bpy.ops.render.render()
    return result()


def result() -> np.ndarray:
    """The pixels of the last render. Blender gives them out only as a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.exr")
        _save(path, "OPEN_EXR", color_mode="RGBA", color_depth="32", exr_codec="NONE")
        return read_image(path)


def passes(view_layer: str = "ViewLayer") -> dict[str, np.ndarray]:
    """Each pass of the last render as (height, width, channels), by way of a multilayer EXR."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.exr")
        _save(path, "OPEN_EXR_MULTILAYER", color_depth="32")
        return read_passes(path, view_layer)


def read_passes(path: Path, view_layer: str = "ViewLayer") -> dict[str, np.ndarray]:
    # Blender's own copy: PyPI's OpenEXR can crash beside the one that Blender has loaded.
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    import OpenImageIO

    found: dict[str, dict[str, np.ndarray]] = {}
    file, part = OpenImageIO.ImageInput.open(str(path)), 0
    while file.seek_subimage(part, 0):
        pixels = file.read_image("float")[::-1]
        for index, channel in enumerate(file.spec().channelnames):
            layer, name, letter = channel.rsplit(".", 2)
            if layer == view_layer:
                found.setdefault(name, {})[letter] = pixels[..., index]
        part += 1
    file.close()
    return {
        name: np.dstack([channels[letter] for letter in "RGBXYZWUVArgba" if letter in channels])
        for name, channels in found.items()
    }


def read_image(path: Path) -> np.ndarray:
    image = bpy.data.images.load(str(path))
    width, height = image.size
    pixels = np.empty((height, width, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels


def save_picture(path: Path | str) -> Path:
    """Write the last render as PNG or JPEG through the view transform; relative to the checkout."""
    path = ROOT / path
    _save(path, "PNG" if path.suffix == ".png" else "JPEG", color_mode="RGB", color_depth="8")
    return path


def _save(path: Path, file_format: str, **options: str) -> None:
    settings = bpy.context.scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = "MULTI_LAYER_IMAGE" if "MULTI" in file_format else "IMAGE"
    settings.file_format = file_format
    for name, value in options.items():
        setattr(settings, name, value)
    bpy.data.images["Render Result"].save_render(str(path))


def block_difference(pixels: np.ndarray, reference: np.ndarray) -> float:
    """Mean absolute difference of 8x8 blocks, as a fraction of the reference's mean."""
    assert pixels.shape == reference.shape, f"sizes differ: {pixels.shape}, {reference.shape}"
    expected = block_means(reference)
    assert expected.mean() > 0, "the reference is black, so the comparison would show nothing"
    return float(np.abs(block_means(pixels) - expected).mean() / expected.mean())


def runs(engine: str, samples: int, count: int = RUNS_OF_A_PICTURE, **settings: Any) -> Runs:
    """Pictures with different seeds, which share the samples between them."""
    return Runs.of(lambda seed: render(engine, samples // count, seed=seed, **settings), count)


def with_defaults(seed: int = 0) -> np.ndarray:
    """What F12 gives a user who changes none of Seidel's settings."""
    scene: Any = bpy.context.scene
    scene.render.engine = "SEIDEL"
    scene.property_unset("seidel")
    scene.seidel.seed = seed
    bpy.ops.render.render()
    return result()


def runs_with_defaults(count: int = RUNS_OF_A_PICTURE) -> Runs:
    return Runs.of(with_defaults, count)


def runs_like_defaults(engine: str, samples: int, **settings: Any) -> Runs:
    """A reference for `runs_with_defaults`: its filter and depth, without adaptive sampling."""
    declared = bpy.context.scene.seidel.bl_rna.properties  # type: ignore[attr-defined]
    alike = {name: declared[name].default for name in ("max_depth", "pixel_filter_type")}
    return runs(engine, samples, **alike, **settings)


def assert_matches_cycles(
    samples: int, bias: float = BIAS_FROM_CYCLES, ceiling: float = 0.02, **settings: Any
) -> None:
    """Both engines give the open scene the same picture, within their noise."""
    reference = runs("CYCLES", samples, **settings)
    assert_same_picture(runs("SEIDEL", samples, **settings), reference, bias=bias, ceiling=ceiling)


def assert_defaults_match_cycles(samples: int, bias: float = BIAS_FROM_CYCLES) -> None:
    """Likewise with Seidel's default settings. The samples are Cycles'."""
    assert_same_picture(runs_with_defaults(), runs_like_defaults("CYCLES", samples), bias=bias)
