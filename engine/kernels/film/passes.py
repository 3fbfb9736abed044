"""The table of passes. The film, the View Layer tab and Blender's render result all follow it."""

import enum
from typing import NamedTuple, Self

MAX_LIGHT_GROUPS = 64
_FIRST_PACKED = 20  # Stored checkpoints have four sums for each pass before this one.


class Source(enum.Enum):
    """Where a pass's values come from, and so how a picture is made of them."""

    LIGHT = enum.auto()  # The mean over a pixel's samples, which dims where a lens vignettes.
    SURFACE = enum.auto()  # The mean over the rays that got through the lens.
    CHIEF_RAY = enum.auto()  # One ray through the pixel's centre, so never blended across an edge.
    MATTE = enum.auto()  # The names that cover the most of a pixel. See `mattes.py`.
    DERIVED = enum.auto()  # It is worked out from other passes, and has no sums.
    INTERNAL = enum.auto()  # Sums from which another pass is made.


class Switch(NamedTuple):
    """A checkbox of the view layer. One with a description is ours, on `view_layer.seidel`."""

    name: str
    heading: str
    label: str
    description: str = ""
    is_cycles: bool = False  # It is on `view_layer.cycles`.


def _of_cycles(name: str, heading: str, label: str) -> Switch:
    return Switch(name, heading, label, is_cycles=True)


def _component(heading: str, label: str) -> tuple[Source, str, str, Switch]:
    """The entry of a pass such as Diffuse Direct, but for its number."""
    switch = Switch(f"use_pass_{heading}_{label}".lower(), heading, label, "", heading == "Volume")
    source = Source.SURFACE if label == "Color" else Source.LIGHT
    return source, "RGB", f"{heading} {label}", switch


def _matte(label: str) -> tuple[Source, str, str, Switch]:
    """Small letters keep OpenEXR's lossy compression away from the ids."""
    switch = Switch(f"use_pass_cryptomatte_{label.lower()}", "Cryptomatte", label)
    return Source.MATTE, "rgba", f"Crypto{label}", switch


_MIST = Switch("use_pass_mist", "Data", "Mist")
_VECTOR = Switch("use_pass_vector", "Data", "Vector")
_GUIDES = _of_cycles("denoising_store_passes", "Data", "Denoising Data")
_SAMPLE_COUNT = _of_cycles("pass_debug_sample_count", "Debug", "Sample Count")
_EMISSION = Switch("use_pass_emit", "Other", "Emission")
_ENVIRONMENT = Switch("use_pass_environment", "Other", "Environment")
_OCCLUSION = Switch("use_pass_ambient_occlusion", "Other", "Ambient Occlusion")
_CATCHER = _of_cycles("use_pass_shadow_catcher", "Other", "Shadow Catcher")
_DEPTH = Switch("use_pass_z", "Data", "Depth")
_POSITION = Switch("use_pass_position", "Data", "Position")
_NORMAL = Switch("use_pass_normal", "Data", "Normal")
_UV = Switch("use_pass_uv", "Data", "UV")
_OBJECT_INDEX = Switch("use_pass_object_index", "Indexes", "Object Index")
_MATERIAL_INDEX = Switch("use_pass_material_index", "Indexes", "Material Index")
_DENOISING = Switch(
    "use_pass_denoising_data",
    "Data",
    "Denoising Guides",
    "Deliver the albedo and normal guides for a denoiser",
)
_ALBEDO = Switch(
    "use_pass_albedo", "Other", "Albedo", "Deliver the colour of surfaces, without lighting"
)
_CAUSTICS = Switch(
    "use_pass_caustics",
    "Other",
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

    @property
    def sum_count(self) -> int:
        """The doubles that a pixel has for each of its items."""
        if self.source in (Source.MATTE, Source.DERIVED):
            return 0
        return 4 if self < _FIRST_PACKED else len(self.channels)

    # Its sums hold transparency in the fourth channel, and its picture premultiplied alpha.
    COMBINED = 1, Source.LIGHT, "RGBA", "Combined"
    DEPTH = 11, Source.CHIEF_RAY, "Z", "Depth", _DEPTH  # Along the camera's axis.
    MIST = 34, Source.SURFACE, "Z", "Mist", _MIST  # Its sums hold how clear the view is.
    POSITION = 12, Source.CHIEF_RAY, "XYZ", "Position", _POSITION
    NORMAL = 4, Source.SURFACE, "XYZ", "Normal", _NORMAL
    VECTOR = 35, Source.CHIEF_RAY, "XYZW", "Vector", _VECTOR
    UV = 13, Source.CHIEF_RAY, "UVA", "UV", _UV  # A is 1 where there is a UV map.
    # Cycles' guides. Where both are on, these replace our own two.
    GUIDE_ALBEDO = 36, Source.SURFACE, "RGB", "Denoising Albedo", _GUIDES
    GUIDE_SPECULAR_ALBEDO = 37, Source.SURFACE, "RGB", "Denoising Specular Albedo", _GUIDES
    GUIDE_NORMAL = 38, Source.SURFACE, "XYZ", "Denoising Normal", _GUIDES
    GUIDE_ROUGHNESS = 39, Source.SURFACE, "X", "Denoising Roughness", _GUIDES
    GUIDE_DEPTH = 40, Source.SURFACE, "Z", "Denoising Depth", _GUIDES
    # These two look through mirrors and clear glass.
    DENOISING_ALBEDO = 5, Source.SURFACE, "RGB", "Denoising Albedo", _DENOISING
    DENOISING_NORMAL = 6, Source.SURFACE, "XYZ", "Denoising Normal", _DENOISING
    OBJECT_INDEX = 14, Source.CHIEF_RAY, "X", "Object Index", _OBJECT_INDEX
    MATERIAL_INDEX = 15, Source.CHIEF_RAY, "X", "Material Index", _MATERIAL_INDEX
    RANGE = 16, Source.CHIEF_RAY, "X", "Range", _RANGE  # Along the ray, from its origin.
    RAY_ORIGIN = 17, Source.CHIEF_RAY, "XYZ", "Ray Origin", _RAYS
    RAY_DIRECTION = 18, Source.CHIEF_RAY, "XYZ", "Ray Direction", _RAYS
    SAMPLE_COUNT = 41, Source.DERIVED, "X", "Debug Sample Count", _SAMPLE_COUNT

    # Each component's number follows the last one's. Their sums include their colour.
    DIFFUSE_DIRECT = 20, *_component("Diffuse", "Direct")
    DIFFUSE_INDIRECT = 24, *_component("Diffuse", "Indirect")
    DIFFUSE_COLOR = 28, *_component("Diffuse", "Color")
    GLOSSY_DIRECT = 21, *_component("Glossy", "Direct")
    GLOSSY_INDIRECT = 25, *_component("Glossy", "Indirect")
    GLOSSY_COLOR = 29, *_component("Glossy", "Color")
    TRANSMISSION_DIRECT = 22, *_component("Transmission", "Direct")
    TRANSMISSION_INDIRECT = 26, *_component("Transmission", "Indirect")
    TRANSMISSION_COLOR = 30, *_component("Transmission", "Color")
    VOLUME_DIRECT = 23, *_component("Volume", "Direct")
    VOLUME_INDIRECT = 27, *_component("Volume", "Indirect")
    EMISSION = 31, Source.LIGHT, "RGB", "Emission", _EMISSION
    ENVIRONMENT = 32, Source.LIGHT, "RGB", "Environment", _ENVIRONMENT
    OCCLUSION = 33, Source.SURFACE, "RGB", "Ambient Occlusion", _OCCLUSION
    SHADOW_CATCHER = 42, Source.DERIVED, "RGB", "Shadow Catcher", _CATCHER
    ALBEDO = 3, Source.SURFACE, "RGB", "Albedo", _ALBEDO
    CAUSTICS = 2, Source.LIGHT, "RGB", "Caustics", _CAUSTICS

    # These have several *items*: one for each pair of ranks, light group or AOV.
    CRYPTO_OBJECT = 43, *_matte("Object")
    CRYPTO_MATERIAL = 44, *_matte("Material")
    CRYPTO_ASSET = 45, *_matte("Asset")
    LIGHT_GROUP = 46, Source.LIGHT, "RGB"
    COLOR_AOV = 47, Source.SURFACE, "RGBA"
    VALUE_AOV = 48, Source.SURFACE, "X"

    # For autofocus: how far away things look in mirrors and through glass.
    APPARENT_RANGE = 19, Source.CHIEF_RAY, "X"

    TOTALS = 0  # See `buffer.Total`.
    CATCHER_SHADED = 7  # Shadow catchers among all objects.
    CATCHER_ALONE = 8  # Shadow catchers by themselves, then the share that other objects hide.
    CATCHER_BEHIND = 9  # The world behind shadow catchers, then its transparency.
    SPLATS = 10  # Lights joined to the aperture. The first pixel's fourth channel counts samples.
    GROUP_SPLATS = 49, Source.INTERNAL, "RGB"  # The same for each light group.
    CATCHER_CAUSTICS = 50, Source.INTERNAL, "RGB"  # A part of CATCHER_SHADED.


# The pass by which each one's picture is divided, so that a compositor can change the colour.
COLOR_OF = {
    FilmPass[f"{component}_{part}"]: FilmPass[f"{component}_COLOR"]
    for component in ("DIFFUSE", "GLOSSY", "TRANSMISSION")
    for part in ("DIRECT", "INDIRECT")
}
NAMES_BEFORE_BLENDER_5 = {
    FilmPass[f"{component}_{part}"]: short_component + short_part
    for component, short_component in (
        ("DIFFUSE", "Diff"), ("GLOSSY", "Gloss"), ("TRANSMISSION", "Trans"), ("VOLUME", "Volume")
    )
    for part, short_part in (("DIRECT", "Dir"), ("INDIRECT", "Ind"), ("COLOR", "Col"))
    if f"{component}_{part}" in FilmPass.__members__
} | {
    FilmPass.OBJECT_INDEX: "IndexOB",
    FilmPass.MATERIAL_INDEX: "IndexMA",
    FilmPass.EMISSION: "Emit",
    FilmPass.ENVIRONMENT: "Env",
    FilmPass.OCCLUSION: "AO",
}  # fmt: skip
SWITCHES = tuple(dict.fromkeys(each.switch for each in FilmPass if each.switch))
