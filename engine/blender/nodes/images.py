"""Reads the pixels of Blender's images, and again when they change."""

import weakref
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...scene.materials.description import Image
from .. import memory
from .color_spaces import rec709_to_working
from .image_sources import ImageSources, version_of

# Eight-bit images in these spaces stay eight-bit, and are decoded as they are looked up.
DECODED_IN_KERNELS = {"sRGB", "Linear Rec.709"}
PEAK_BYTES_PER_PIXEL = 20  # Blender hands over floats, even for an image of bytes.
BAND_PIXELS = 1 << 16  # Converting this many at a time stays within the processor's cache.


@dataclass(frozen=True, eq=False)
class LoadedImage:
    """The tiles of one of Blender's images, and how to read their values."""

    tiles: tuple[Image, ...]  # Empty if nothing could be read.
    encoding: str  # One of DECODED_IN_KERNELS, or empty for values to be used as they are.
    is_premultiplied: bool  # Whether colour has been multiplied by alpha.
    problems: tuple[str, ...] = ()
    version: Hashable | None = None  # What `version_of` gave when the image was read.


class ImageLoader:
    """Keeps pixels for as long as a material that uses them is kept."""

    def __init__(self) -> None:
        self._loaded: weakref.WeakValueDictionary[tuple[Hashable, ...], LoadedImage]
        self._loaded = weakref.WeakValueDictionary()
        self._checked: set[tuple[Hashable, ...]] = set()  # The keys of those known to be current.
        self.used: list[LoadedImage] = []  # The exporter takes these, and holds them.

    def forget(self, image: Any = None) -> None:
        """Read an image again when it is next loaded. None has every image checked for changes."""
        if image is None:
            self._checked.clear()
            return
        for key in [key for key in self._loaded if key[0] == image.original.session_uid]:
            self._loaded.pop(key, None)

    def load(self, image: Any, user: Any) -> LoadedImage:
        image = image.original
        path = image.filepath_from_user(image_user=user) if image.source == "SEQUENCE" else ""
        key = (image.session_uid, path, image.colorspace_settings.name, image.alpha_mode)
        loaded = self._loaded.get(key)
        if loaded is None or key not in self._checked:
            version = version_of(image, path)
            if loaded is None or version is None or version != loaded.version:
                fresh = replace(_read(image, path), version=version)
                loaded = self._loaded[key] = _keeping_tiles(loaded, fresh)
            self._checked.add(key)
        self.used.append(loaded)
        return loaded


def _keeping_tiles(old: LoadedImage | None, new: LoadedImage) -> LoadedImage:
    """Equal pixels stay the same objects, so that nothing built from them is built again."""
    if old is None or len(old.tiles) != len(new.tiles):
        return new
    pairs = zip(old.tiles, new.tiles, strict=True)
    is_same = all(
        (a.tile, a.pixels.dtype) == (b.tile, b.pixels.dtype) and np.array_equal(a.pixels, b.pixels)
        for a, b in pairs
    )
    return replace(new, tiles=old.tiles) if is_same else new


def _read(image: Any, frame_path: str) -> LoadedImage:
    has_alpha = image.alpha_mode in ("STRAIGHT", "PREMUL") and not image.colorspace_settings.is_data
    tiles, space, was_open = [], "", image.has_data
    scratch: Any
    with bpy.data.temp_data() as scratch:
        sources = ImageSources(image, frame_path, scratch)
        for number, source in sources:
            tiles.append(Image(_texels(image, source, has_alpha, scratch), number))
            space = "" if source.colorspace_settings.is_data else source.colorspace_settings.name
    if not was_open and not image.is_dirty:
        image.buffers_free()  # Otherwise its pixels would be in memory twice.
    if image.source == "MOVIE" and tiles:
        sources.problems.append("is a movie, of which one frame is used: make it an image sequence")

    floats = [tile.pixels for tile in tiles if tile.pixels.dtype != np.uint8]
    # Cycles multiplies sRGB by alpha before decoding it, which darkens what is translucent.
    is_darkened = has_alpha and space == "sRGB" and any(each[..., 3].min() < 1 for each in floats)
    encoding = space if is_darkened or len(floats) < len(tiles) else ""
    for pixels in floats if encoding else ():
        _encode(pixels, encoding, has_alpha)
    return LoadedImage(tuple(tiles), encoding, has_alpha, tuple(sources.problems))


def _texels(image: Any, source: Any, has_alpha: bool, scratch: Any) -> np.ndarray:
    """Bytes in the image's colour space, or floats in the working space."""
    needed = source.size[0] * source.size[1] * PEAK_BYTES_PER_PIXEL
    memory.require(needed, f'the image "{image.name}"', "Use smaller or fewer images.")
    pixels, space = _pixels(source), source.colorspace_settings
    if image.alpha_mode == "NONE":
        pixels[..., 3] = 1
    # Blender premultiplies the floats of a file as it opens it, but leaves generated pixels alone.
    is_generated = source.source == "GENERATED"
    if source.is_float:
        if has_alpha and is_generated and image.alpha_mode == "STRAIGHT":
            pixels[..., :3] *= pixels[..., 3:]
        if not np.isfinite(pixels).all():
            np.nan_to_num(pixels, copy=False, posinf=0, neginf=0)
        return pixels
    is_as_stored = is_generated or source.alpha_mode == "CHANNEL_PACKED"
    is_premultiplied = has_alpha and is_as_stored and image.alpha_mode == "PREMUL"
    if space.is_data or space.name in DECODED_IN_KERNELS:
        return _to_bytes(pixels, premultiply=has_alpha and not is_premultiplied)
    alpha = _divisor(pixels) if is_premultiplied else pixels[..., 3:] if has_alpha else 1
    pixels[..., :3] /= alpha if is_premultiplied else 1
    converted = _to_working_space(pixels, space.name, scratch)
    converted[..., :3] *= alpha
    return converted


def _divisor(pixels: np.ndarray) -> np.ndarray:
    """What undoes premultiplication: alpha, or 1 for a clear pixel, whose colour is pure glow."""
    return np.where(pixels[..., 3:] > 0, pixels[..., 3:], np.float32(1))


def _encode(pixels: np.ndarray, space: str, is_premultiplied: bool) -> None:
    """From the working space to one of DECODED_IN_KERNELS, in place."""
    to_rec709 = np.linalg.inv(rec709_to_working()).T.astype(np.float32)
    for row in pixels:
        alpha = _divisor(row) if is_premultiplied else 1
        color = row[:, :3] / alpha @ to_rec709
        if space == "sRGB":  # IEC 61966-2-1.
            curve = 1.055 * color.clip(0) ** (1 / 2.4) - 0.055
            color = np.where(color < 0.0031308, 12.92 * color, curve)
        row[:, :3] = color * alpha


def _pixels(image: Any) -> np.ndarray:
    width, height = image.size
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    stored = pixels.reshape(height, width, -1)
    if stored.shape[2] == 4:
        return stored
    rgba = np.ones((height, width, 4), np.float32)
    rgba[..., :3] = stored[..., :3] if stored.shape[2] == 3 else stored[..., :1]
    return rgba


def _to_bytes(pixels: np.ndarray, premultiply: bool) -> np.ndarray:
    texels = pixels.reshape(-1, 4)
    result = np.empty(texels.shape, np.uint8)
    is_grey = True
    for start in range(0, len(texels), BAND_PIXELS):
        band = result[start : start + BAND_PIXELS]
        band[:] = texels[start : start + BAND_PIXELS] * 255 + 0.5
        is_opaque = band[:, 3].min() == 255
        if premultiply and not is_opaque:
            band[:, :3] = band[:, :3] * band[:, 3:].astype(np.uint16) // 255
        is_grey = is_grey and is_opaque and bool((band[:, 1:3] == band[:, :1]).all())
    return np.ascontiguousarray(result.reshape(pixels.shape)[..., : 1 if is_grey else 4])


def _to_working_space(pixels: np.ndarray, space: str, scratch: Any) -> np.ndarray:
    """Blender converts only float images, as it opens them, so this packs one and reopens it."""
    height, width, _ = pixels.shape
    image = scratch.images.new(
        "Encoded", width, height, alpha=True, float_buffer=True, is_data=True
    )
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(pixels.ravel())
    image.file_format = "OPEN_EXR"
    image.pack()
    image.colorspace_settings.name = space
    return _pixels(image)
