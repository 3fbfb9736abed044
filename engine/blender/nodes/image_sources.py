"""Where an image's pixels come from, and whether they may have changed.

Blender gives out the pixels of one tile, frame and layer only. The others are opened as scratch
images, apart from the user's file, which a render must not change.
"""

import tempfile
import zlib
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import bpy

_GENERATOR = (
    "generated_type", "generated_width", "generated_height", "generated_color",
    "use_generated_float",
)  # fmt: skip


def version_of(image: Any, frame_path: str) -> Hashable | None:
    """Equal for as long as the pixels are. None if only reading them can tell."""
    if image.is_dirty or image.source == "VIEWER":
        return None
    return (
        image.source,
        image.has_data,  # Reloading an image frees its pixels, which shows here.
        tuple(zlib.crc32(file.packed_file.data) for file in image.packed_files),
        tuple(_tile_version(image, tile, frame_path) for tile in image.tiles),
    )


def _tile_version(image: Any, tile: Any, frame_path: str) -> Hashable:
    path = frame_path or _path(image, tile.number)
    settings = (getattr(tile, name) for name in _GENERATOR)
    generator = tuple(each if isinstance(each, str | int) else each[:] for each in settings)
    return tile.number, tile.is_generated_tile, generator, path, _file_stamp(path) if path else ()


def _file_stamp(path: str) -> tuple[int, ...]:
    try:
        file = Path(path).stat()
    except OSError:
        return ()
    return file.st_size, file.st_mtime_ns, file.st_ctime_ns, file.st_ino


def _path(image: Any, tile_number: int) -> str:
    path = bpy.path.abspath(image.filepath_raw, library=image.library)
    row, column = divmod(tile_number - 1001, 10)
    return path.replace("<UDIM>", str(tile_number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")


class ImageSources:
    """For each tile of an image, an image that has its pixels. `problems` lists what is amiss."""

    def __init__(self, image: Any, frame_path: str, scratch: Any) -> None:
        self._image, self._frame_path, self._scratch = image, frame_path, scratch
        self.problems: list[str] = []

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """Each with its UDIM number, or 0. An image's pixels last until the next is asked for."""
        image, is_tiled = self._image, self._image.source == "TILED"
        if not image.colorspace_settings.name:
            len(image.pixels)  # Blender chooses a colour space when it first reads an image.
        if is_tiled and image.is_dirty and len(image.tiles) > 1:
            self.problems.append(
                f"has unsaved changes, which show only on tile {image.tiles[0].number}: "
                "save or pack it"
            )
        for index, tile in enumerate(image.tiles[:] if is_tiled else image.tiles[:1]):
            source = self._source(tile, is_first=index == 0)
            if source is not None and len(source.pixels):
                yield tile.number if is_tiled else 0, source
                if source != image:
                    source.buffers_free()
            elif source is None or source.type != "MULTILAYER":
                self.problems.append(f"lacks tile {tile.number}" if is_tiled else "is missing")

    def _source(self, tile: Any, is_first: bool) -> Any:
        image = self._image
        file = self._frame_path or self._file(tile)
        is_in_memory = image.is_dirty or image.source in ("GENERATED", "MOVIE", "VIEWER")
        if is_first and is_in_memory and not self._frame_path:
            return image
        if image.source == "TILED" and tile.is_generated_tile:
            return self._generated(tile)
        source = image if image.source == "FILE" else self._open(file)
        if source is None:
            return None
        if not len(source.pixels):  # Only an attempt to read them tells Blender the file's type.
            return self._shown_layer(file, source) if source.type == "MULTILAYER" else None
        if not source.is_float and image.alpha_mode == "PREMUL":
            # Blender would divide the bytes by alpha, which rounds them and clips any glow.
            return self._open(file, "CHANNEL_PACKED") or source
        return source

    def _file(self, tile: Any) -> Any:
        """A path, or Blender's `PackedFile`."""
        image = self._image
        for packed in image.packed_files:
            if image.source != "TILED" or packed.tile_number == tile.number:
                return packed.packed_file
        return _path(image, tile.number)

    def _open(self, file: Any, alpha_mode: str = "") -> Any:
        if not isinstance(file, str):
            source = self._scratch.images.new("Tile", 1, 1)
            source.pack(data=file.data, data_len=file.size)
            source.source = "FILE"
        elif Path(file).is_file():
            source = self._scratch.images.load(file)
        else:
            return None
        return self._set_up(source, alpha_mode)

    def _set_up(self, source: Any, alpha_mode: str = "") -> Any:
        if space := self._image.colorspace_settings.name:  # It has none if it could not be read.
            source.colorspace_settings.name = space
        source.alpha_mode = alpha_mode or self._image.alpha_mode
        return source

    def _generated(self, tile: Any) -> Any:
        source = self._set_up(self._scratch.images.new("Tile", 1, 1, alpha=True))
        for name in _GENERATOR:
            setattr(source, name, getattr(tile, name))
        return source

    def _shown_layer(self, file: Any, layered: Any) -> Any:
        """One layer of a multilayer EXR, whose pixels Blender does not give to Python."""
        if hasattr(bpy.utils, "expose_bundled_modules"):
            bpy.utils.expose_bundled_modules()  # Blender as a module hides OpenImageIO until asked.
        try:
            import OpenImageIO as oiio
        except ImportError:
            self.problems.append("is a multilayer EXR, which needs Blender's OpenImageIO module")
            return layered
        with tempfile.TemporaryDirectory() as folder:
            layers, flat = Path(folder, "layers.exr"), Path(folder, "flat.exr")
            if not isinstance(file, str):
                layers.write_bytes(file.data)
            if not _write_shown_layer(oiio, file if isinstance(file, str) else str(layers), flat):
                return None
            source = self._open(str(flat))
            source.pack()
        return source


def _write_shown_layer(oiio: Any, layers: str, flat: Path) -> bool:
    file = oiio.ImageInput.open(layers)
    if file is None:
        return False
    channels, pixels = _shown_channels(file.spec().channelnames), file.read_image("float")
    file.close()
    return pixels is not None and oiio.ImageBuf(pixels.take(channels, axis=2)).write(str(flat))


def _shown_channels(names: tuple[str, ...]) -> list[int]:
    """The RGB or RGBA of the first Combined pass, or else of the first layer."""
    layers = [name.rpartition(".")[0] for name in names]
    shown = next((layer for layer in layers if layer.endswith("Combined")), layers[0])
    channels = [index for index, layer in enumerate(layers) if layer == shown]
    return channels[:4] if len(channels) >= 3 else channels[:1] * 3
