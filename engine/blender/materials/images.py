"""Reads the pixels of Blender's images, once each."""

import weakref
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...scene.material import Image
from .. import memory

# Eight-bit images in these spaces stay eight-bit, and are decoded as they are looked up.
DECODED_IN_KERNELS = {"sRGB", "Linear Rec.709"}
PEAK_BYTES_PER_PIXEL = 20  # Blender hands over floats, even for an image of bytes.
BAND_PIXELS = 1 << 16  # Converting this many at a time stays within the processor's cache.


@dataclass(frozen=True, eq=False)
class Picture:
    """An image's tiles, with colour premultiplied by alpha where `is_premultiplied`."""

    tiles: tuple[Image, ...]  # Empty if nothing could be read.
    encoding: str  # One of DECODED_IN_KERNELS, or empty for values to be used as they are.
    is_premultiplied: bool
    problem: str = ""


class ImageLoader:
    """Keeps pixels for as long as a material that uses them is kept."""

    def __init__(self) -> None:
        self._pictures: weakref.WeakValueDictionary[tuple[Hashable, ...], Picture]
        self._pictures = weakref.WeakValueDictionary()
        self.used: list[Picture] = []  # For the exporter to hold on to.

    def forget(self, image: Any) -> None:
        for key in [key for key in self._pictures if key[0] == image.original.session_uid]:
            self._pictures.pop(key, None)

    def load(self, image: Any, user: Any) -> Picture:
        image = image.original
        path = image.filepath_from_user(image_user=user) if image.source == "SEQUENCE" else ""
        key = (image.session_uid, path, image.colorspace_settings.name, image.alpha_mode)
        picture = self._pictures.get(key)
        if picture is None:
            picture = self._pictures[key] = _read(image, path)
        self.used.append(picture)
        return picture


def _read(image: Any, frame_path: str) -> Picture:
    space = image.colorspace_settings
    has_alpha = image.alpha_mode in ("STRAIGHT", "PREMUL") and not space.is_data
    tiles, encoding, problem, was_open = [], "", "", image.has_data
    # Blender gives out the pixels of one tile and frame only. The others are opened apart from
    # the user's file, which a render must not change.
    scratch: Any
    with bpy.data.temp_data() as scratch:
        for number, source in _sources(image, frame_path, scratch):
            if source is None or not len(source.pixels):
                problem = f"lacks tile {number}" if number else "is missing"
                continue
            needed = source.size[0] * source.size[1] * PEAK_BYTES_PER_PIXEL
            memory.require(needed, f'the image "{image.name}"', "Use smaller or fewer images.")
            pixels = _pixels(source)
            if image.alpha_mode == "NONE":
                pixels[..., 3] = 1
            if not source.is_float and (space.is_data or space.name in DECODED_IN_KERNELS):
                encoding = "" if space.is_data else space.name
                pixels = _to_bytes(pixels, premultiply=has_alpha)
            elif not source.is_float:
                pixels = _to_working_space(pixels, space.name, scratch)
                pixels[..., :3] *= pixels[..., 3:] if has_alpha else 1
            elif not np.isfinite(pixels).all():
                np.nan_to_num(pixels, copy=False, posinf=0, neginf=0)
            tiles.append(Image(pixels, number))
    if not was_open and not image.is_dirty:
        image.buffers_free()  # Or its pixels would be in memory twice.
    if image.source == "MOVIE" and tiles:
        problem = "is a movie, of which one frame is used: make it an image sequence"
    return Picture(tuple(tiles), encoding, has_alpha, problem)


def _sources(image: Any, frame_path: str, scratch: Any) -> list[tuple[int, Any]]:
    """An image that gives each tile's pixels, or None, by UDIM number."""
    if image.source != "TILED":
        return [(0, _open(image, frame_path, scratch) if frame_path else image)]
    packed = {file.tile_number: file.packed_file.data for file in image.packed_files}
    pattern = bpy.path.abspath(image.filepath_raw, library=image.library)
    sources = [(image.tiles[0].number, image)]
    for number in [tile.number for tile in image.tiles][1:]:
        row, column = divmod(number - 1001, 10)
        path = pattern.replace("<UDIM>", str(number)).replace(
            "<UVTILE>", f"u{column + 1}_v{row + 1}"
        )
        sources.append((number, _open(image, packed.get(number, path), scratch)))
    return sources


def _open(like: Any, file: str | bytes, scratch: Any) -> Any:
    if isinstance(file, bytes):
        image = scratch.images.new("Tile", 1, 1)
        image.pack(data=file, data_len=len(file))
        image.source = "FILE"
    elif Path(file).is_file():
        image = scratch.images.load(file)
    else:
        return None
    image.colorspace_settings.name = like.colorspace_settings.name
    image.alpha_mode = like.alpha_mode
    return image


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
    """Blender converts only images of floats, and only as it opens them."""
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
