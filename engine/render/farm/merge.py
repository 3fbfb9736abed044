"""Merging renders of disjoint sample ranges, by what their EXR headers say of them."""

import argparse
import functools
import glob
import itertools
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...errors import SeidelError
from .. import exr_header
from . import merged_passes
from .files import open_image_io, replacing

COMMAND = "seidel_merge"
FORMAT = 1
PREFIX = "seidel."  # Followed by a view layer's name, this names a `Stamp` in a header.
_NOISY_TWINS = {".Combined.": ".Noisy Image.", ".Shadow Catcher.": ".Noisy Shadow Catcher."}


@dataclass(frozen=True)
class Stamp:
    """Which samples of which scene a view layer holds."""

    scene: str  # A digest of the scene, and of every setting that changes what a sample is.
    ranges: tuple[tuple[int, int], ...]  # The first sample of each, and one past its last.
    is_adaptive: bool = False  # Whether some pixels stopped early.
    is_denoised: bool = False

    @property
    def samples(self) -> int:
        return sum(end - first for first, end in self.ranges)

    def to_text(self) -> str:
        return json.dumps({"format": FORMAT, "samples": self.samples, **vars(self)})

    @classmethod
    def from_text(cls, text: str) -> Self:
        fields = json.loads(text)
        ranges = tuple((int(first), int(end)) for first, end in fields["ranges"])
        if fields["format"] != FORMAT or any(end < first for first, end in ranges):
            raise ValueError(text)
        return cls(fields["scene"], ranges, fields["is_adaptive"], fields["is_denoised"])


class _Render:
    """An open EXR file. Blender 5 gives each pass a part, and Blender 4 puts all in one."""

    def __init__(self, path: Path, oiio: Any, cleanup: ExitStack) -> None:
        self.path, self._file = path, oiio.ImageInput.open(str(path))
        if not self._file:
            raise SeidelError(f'Cannot read "{path}": {oiio.geterror()}')
        cleanup.callback(self._file.close)
        if self._file.format_name() != "openexr":
            raise SeidelError(f'"{path}" is not an EXR file. Only those hold linear light.')
        self.parts: list[Any] = []
        while self._file.seek_subimage(len(self.parts), 0):
            self.parts.append(oiio.ImageSpec(self._file.spec()))
        self.channels = [tuple(part.channelnames) for part in self.parts]
        self.places = {
            name: (part, index)
            for part, names in enumerate(self.channels)
            for index, name in enumerate(names)
        }
        self.size = self.parts[0].width, self.parts[0].height
        try:
            self.stamps = {
                attribute.name.removeprefix(PREFIX): Stamp.from_text(attribute.value)
                for attribute in self.parts[0].extra_attribs
                if attribute.name.startswith(PREFIX)
            }
        except (ValueError, KeyError, TypeError) as error:
            raise SeidelError(
                f'The sample counts in "{path}" are damaged, or from a later version of Seidel.'
            ) from error
        if not self.stamps:
            raise SeidelError(f'"{path}" holds no sample counts. Use the EXR that Seidel rendered.')

    def read(self, part: int) -> np.ndarray:
        """A part before any denoising: noise averages out, but a denoiser's bias does not."""
        pixels = self._read(part)
        for index, name in enumerate(self.channels[part]):
            for denoised, twin in _NOISY_TWINS.items():
                noisy = name.replace(denoised, twin)
                if noisy != name and noisy in self.places and self.stamp_of(name).is_denoised:
                    pixels[..., index] = self.channel(noisy)
        return pixels

    def channel(self, name: str) -> np.ndarray:
        return self._read(*self.places[name])[..., 0]

    def samples(self, part: int) -> np.ndarray:
        """The number of samples in each channel of a part."""
        return np.array([self.stamp_of(name).samples for name in self.channels[part]], np.float64)

    def stamp_of(self, channel: str) -> Stamp:
        """A channel that names no view layer gets the first view layer's stamp."""
        layers = [layer for layer in self.stamps if channel.startswith(f"{layer}.")]
        return self.stamps[max(layers, key=len, default=next(iter(self.stamps)))]

    def _read(self, part: int, channel: int | None = None) -> np.ndarray:
        channels = (0, len(self.channels[part])) if channel is None else (channel, channel + 1)
        pixels: np.ndarray | None = self._file.read_image(part, 0, *channels, "float")
        if pixels is None:
            raise SeidelError(f'"{self.path}" is damaged: {self._file.geterror()}')
        return pixels


def merge(paths: Sequence[Path], output: Path, compare_scenes: bool = True) -> list[str]:
    """Writes what one render of all the files' samples would be. Returns lines for the user."""
    oiio = open_image_io("Merging")
    if len(paths) < 2:
        raise SeidelError("Choose at least two EXR files to merge.")
    if output.suffix.lower() != ".exr":
        raise SeidelError(f'The merged file\'s name must end in .exr, and "{output}" does not.')
    try:
        # The inputs are closed first, as the output may take the place of one.
        with replacing(output) as partial, ExitStack() as cleanup:
            renders = [_Render(path, oiio, cleanup) for path in paths]
            for render in renders:
                _check_like(renders[0], render, compare_scenes)
            stamps = {layer: _joined(renders, layer) for layer in renders[0].stamps}
            _write(oiio, partial, renders, stamps)
    except OSError as error:
        raise SeidelError(f'Cannot write "{output}": {error.strerror or error}') from error
    samples = max(stamp.samples for stamp in stamps.values())
    return [f'Merged {samples} samples into "{output}"', *_notes(renders)]


def _check_like(first: _Render, other: _Render, compare_scenes: bool) -> None:
    both = f'"{first.path}" and "{other.path}"'
    if first.size != other.size:
        raise SeidelError(f"{both} differ in size.")
    if first.channels != other.channels or first.stamps.keys() != other.stamps.keys():
        raise SeidelError(f"{both} hold different passes or view layers.")
    for layer, stamp in other.stamps.items():
        if compare_scenes and stamp.scene != first.stamps[layer].scene:
            raise SeidelError(
                f"{both} are of different scenes, frames or settings. "
                "Only the samples and the sample offset may differ."
            )
        has_noisy = any(".Noisy Image." in name for name in itertools.chain(*other.channels))
        if stamp.is_denoised and not has_noisy:
            raise SeidelError(
                f'"{other.path}" is denoised, and has no Noisy Image pass to merge. '
                "Turn off Denoise, or save multilayer EXR."
            )


def _joined(renders: list[_Render], layer: str) -> Stamp:
    stamps = {render: render.stamps[layer] for render in renders}
    ranges = [(*span, render.path) for render, stamp in stamps.items() for span in stamp.ranges]
    ranges = sorted((first, end, path) for first, end, path in ranges if end > first)
    if not ranges:
        raise SeidelError("These renders were all stopped before their first sample.")
    for (_, end, path), (next_first, next_end, next_path) in itertools.pairwise(ranges):
        if next_first < end:
            raise SeidelError(
                f'"{path}" and "{next_path}" both hold samples {next_first} to '
                f"{min(end, next_end) - 1}. Give each render a Sample Offset of its own."
            )
    return replace(
        stamps[renders[0]],
        ranges=tuple((first, end) for first, end, _ in ranges),
        is_adaptive=any(stamp.is_adaptive for stamp in stamps.values()),
        is_denoised=False,
    )


def _write(oiio: Any, path: Path, renders: list[_Render], stamps: dict[str, Stamp]) -> None:
    parts = tuple(oiio.ImageSpec(part) for part in renders[0].parts)
    for part in parts:
        part.set_format("float")
        part.attribute("compression", "zip")
        _give_types(oiio, part)
        for layer, stamp in stamps.items():
            part.attribute(PREFIX + layer, stamp.to_text())
    file = oiio.ImageOutput.create("openexr")

    def check(succeeded: bool) -> None:
        if not succeeded:
            raise OSError(file.geterror())

    matte = functools.lru_cache(1)(functools.partial(_merged_matte, renders))
    try:
        check(file.open(str(path), parts))
        for index, part in enumerate(parts):
            if index:
                check(file.open(str(path), part, "AppendSubimage"))
            check(file.write_image(_merged_part(renders, index, matte)))
    finally:
        check(file.close())


def _give_types(oiio: Any, part: Any) -> None:
    """A render saved by hand has its camera's attributes as text, which OpenImageIO would drop."""
    oiio_types = {"float": oiio.TypeFloat, "v2f": oiio.TypeVector2, "m44f": oiio.TypeMatrix44}
    for name, kind in exr_header.TYPE_OF.items():
        oiio_name = "FNumber" if name == "aperture" else name
        text = part.getattribute(oiio_name)
        if isinstance(text, str) and (numbers := exr_header.numbers_in(text, kind)):
            part.attribute(oiio_name, oiio_types[kind], numbers)


def _merged_matte(renders: list[_Render], matte: str) -> dict[str, np.ndarray]:
    names = merged_passes.matte_channels(matte, renders[0].places)
    samples = np.array([render.stamp_of(names[0]).samples for render in renders])
    mattes = (np.dstack([render.channel(name) for name in names]) for render in renders)
    merged = merged_passes.merged_matte(mattes, samples / samples.sum())
    return dict(zip(names, np.moveaxis(merged, 2, 0), strict=True))


def _merged_part(
    renders: list[_Render], part: int, matte_named: Callable[[str], dict[str, np.ndarray]]
) -> np.ndarray:
    pixels = _mean(renders, part)
    for index, name in enumerate(renders[0].channels[part]):
        if matte := merged_passes.matte_of(name):
            pixels[..., index] = matte_named(matte)[name]
        elif (colour := merged_passes.colour_channel(name)) and colour in renders[0].places:
            ratios = (render.channel(name) for render in renders)
            colours = (each.channel(colour) * each.stamp_of(name).samples for each in renders)
            pixels[..., index] = merged_passes.merged_light(ratios, colours, pixels[..., index])
    return pixels


def _mean(renders: list[_Render], part: int) -> np.ndarray:
    """Summed in doubles, so that a pass which is the same in all, such as depth, stays exact."""
    width, height = renders[0].size
    total = np.zeros((height, width, len(renders[0].channels[part])))
    for render in renders:
        samples = render.samples(part)
        np.add(total, render.read(part) * samples, out=total, where=samples > 0)
    total /= sum(render.samples(part) for render in renders)
    return total.astype(np.float32)


def _notes(renders: list[_Render]) -> list[str]:
    notes = []
    for render in renders:
        if any(stamp.is_adaptive for stamp in render.stamps.values()):
            notes.append(f'"{render.path}" used adaptive sampling, so it has fewer in places')
        if any(stamp.is_denoised for stamp in render.stamps.values()):
            notes.append(f'"{render.path}" is denoised, so its Noisy Image pass was used')
    return notes


def _expanded(argument: Path) -> list[Path]:
    """Expands * and ?, which Windows' shells do not. Brackets stay literal: folders have them."""
    matches = glob.glob(str(argument).replace("[", "[[]"))  # noqa: PTH207
    return [argument] if argument.exists() or not matches else sorted(map(Path, matches))


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        COMMAND, description="Merge EXR renders of disjoint sample ranges."
    )
    parser.add_argument("renders", nargs="+", type=Path)
    parser.add_argument("-o", "--output", required=True, type=Path, help="the EXR file to write")
    parser.add_argument("--any-scene", action="store_true", help="do not compare the scenes")
    options = parser.parse_args(arguments)
    paths = [path for argument in options.renders for path in _expanded(argument)]
    try:
        print(*merge(paths, options.output, not options.any_scene), sep="\n")
    except SeidelError as error:
        print(error, file=sys.stderr)
        return 1
    return 0
