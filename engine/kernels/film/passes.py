"""The table of passes. The film, the View Layer tab and Blender's render result all follow it."""

import enum
from typing import NamedTuple, Self


class Source(enum.Enum):
    """Where a pass's values come from, and so how a picture is made of them."""

    LIGHT = enum.auto()  # The mean over a pixel's samples, which dims where a lens vignettes.
    SURFACE = enum.auto()  # The mean over the rays that got through the lens.
    CHIEF_RAY = enum.auto()  # One ray through the pixel's centre, so never blended across an edge.
    INTERNAL = enum.auto()  # Sums from which another pass is made.


class Switch(NamedTuple):
    """A checkbox of the view layer. One with a description is ours, on `view_layer.seidel`."""

    name: str
    heading: str
    label: str
    description: str = ""


_DEPTH = Switch("use_pass_z", "Data", "Depth")
_POSITION = Switch("use_pass_position", "Data", "Position")
_NORMAL = Switch("use_pass_normal", "Data", "Normal")
_UV = Switch("use_pass_uv", "Data", "UV")
_OBJECT_INDEX = Switch("use_pass_object_index", "Indexes", "Object Index")
_MATERIAL_INDEX = Switch("use_pass_material_index", "Indexes", "Material Index")
_DENOISING = Switch(
    "use_pass_denoising_data",
    "Data",
    "Denoising Data",
    "Deliver the albedo and normal guides for a denoiser",
)
_ALBEDO = Switch(
    "use_pass_albedo", "Light", "Albedo", "Deliver the colour of surfaces, without lighting"
)
_CAUSTICS = Switch(
    "use_pass_caustics",
    "Light",
    "Caustics",
    "Deliver the light that glass and mirrors throw onto other surfaces",
)
_RANGE = Switch(
    "use_pass_range",
    "Camera",
    "Range",
    "Deliver the distance along each pixel's chief ray to the surface that it meets",
)
_RAYS = Switch(
    "use_pass_rays",
    "Camera",
    "Chief Rays",
    "Deliver the origin and direction of each pixel's chief ray as it leaves the lens, "
    "so that range unprojects correctly through distortion",
)


class FilmPass(enum.IntEnum):
    """An entry gives a number, a source, and then the channels, name and switch in Blender.

    Checkpoints hold passes in the order of their numbers, so a new pass takes the next free one.
    Names are Cycles' where it has the pass, so that a compositor tree keeps its links.
    """

    source: Source
    channels: str
    label: str
    switch: Switch | None

    def __new__(
        cls,
        number: int,
        source: Source = Source.INTERNAL,
        channels: str = "",
        label: str = "",
        switch: Switch | None = None,
    ) -> Self:
        member = int.__new__(cls, number)
        member._value_, member.source, member.channels = number, source, channels
        member.label, member.switch = label, switch
        return member

    # Its sums hold transparency in the fourth channel, and its picture premultiplied alpha.
    COMBINED = 1, Source.LIGHT, "RGBA", "Combined"
    DEPTH = 11, Source.CHIEF_RAY, "Z", "Depth", _DEPTH  # Along the camera's axis.
    POSITION = 12, Source.CHIEF_RAY, "XYZ", "Position", _POSITION
    NORMAL = 4, Source.SURFACE, "XYZ", "Normal", _NORMAL
    UV = 13, Source.CHIEF_RAY, "UVA", "UV", _UV  # A is 1 where there is a UV map.
    # These two look through mirrors and clear glass.
    DENOISING_ALBEDO = 5, Source.SURFACE, "RGB", "Denoising Albedo", _DENOISING
    DENOISING_NORMAL = 6, Source.SURFACE, "XYZ", "Denoising Normal", _DENOISING
    ALBEDO = 3, Source.SURFACE, "RGB", "Albedo", _ALBEDO
    CAUSTICS = 2, Source.LIGHT, "RGB", "Caustics", _CAUSTICS
    OBJECT_INDEX = 14, Source.CHIEF_RAY, "X", "Object Index", _OBJECT_INDEX
    MATERIAL_INDEX = 15, Source.CHIEF_RAY, "X", "Material Index", _MATERIAL_INDEX
    RANGE = 16, Source.CHIEF_RAY, "X", "Range", _RANGE  # Along the ray, from its origin.
    RAY_ORIGIN = 17, Source.CHIEF_RAY, "XYZ", "Ray Origin", _RAYS
    RAY_DIRECTION = 18, Source.CHIEF_RAY, "XYZ", "Ray Direction", _RAYS
    # For autofocus: how far away things look in mirrors and through glass.
    APPARENT_RANGE = 19, Source.CHIEF_RAY, "X"

    TOTALS = 0  # See `buffer.Total`.
    CATCHER_SHADED = 7  # Shadow catchers among all objects.
    CATCHER_ALONE = 8  # Shadow catchers by themselves, then the share that other objects hide.
    CATCHER_BEHIND = 9  # The world behind shadow catchers, then its transparency.
    SPLATS = 10  # Lights joined to the aperture. The first pixel's fourth channel counts samples.


SWITCHES = tuple(dict.fromkeys(each.switch for each in FilmPass if each.switch))
