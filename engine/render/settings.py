"""What to render of a scene, and how well."""

from dataclasses import dataclass
from typing import NamedTuple

from ..kernels.film.passes import FilmPass, Source
from ..kernels.kinds import Integrator, PixelFilter

MAX_DEPTH = 1024
DEFAULT_DEPTH = 64


class Region(NamedTuple):
    """A rectangle of pixels, counted from the frame's bottom left."""

    x: int
    y: int
    width: int
    height: int


class Mist(NamedTuple):
    start: float = 5.0
    depth: float = 25.0  # From where it starts to where it is complete.
    power: float = 2.0  # Or 1, or 1/2.


_DEFAULT_MIST = Mist()


@dataclass(frozen=True)
class RenderSettings:
    width: int  # Of the whole frame.
    height: int
    border: Region | None = None
    samples: int = 64
    sample_offset: int = 0
    seed: int = 0
    time_limit_s: float = 0.0  # 0 for none.
    max_depth: int = DEFAULT_DEPTH
    light_samples: int = 1
    integrator: Integrator = Integrator.AUTO
    pixel_filter: PixelFilter = PixelFilter.BLACKMAN_HARRIS
    filter_width_px: float = 1.5
    adaptive_threshold: float = 0.0  # 0 for none.
    transparent_film: bool = False
    # On a transparent film, glass up to this roughness lets the film show through. None for none.
    transparent_glass_roughness: float | None = None
    passes: frozenset[FilmPass] = frozenset()  # Besides COMBINED.
    pass_alpha_threshold: float = 0.5  # Data passes look through surfaces less opaque than this.
    light_groups: int = 0  # These four count the items of passes that are in `passes`.
    color_aovs: int = 0
    value_aovs: int = 0
    matte_pairs: int = 3
    mist: Mist = _DEFAULT_MIST
    occlusion_distance: float = 10.0
    threads: int = 1
    photons_per_pass: int = 0  # These three are for PHOTON; 0 is automatic.
    first_radius: float = 0.0
    radius_alpha: float = 2 / 3

    @property
    def region(self) -> Region:
        return self.border or Region(0, 0, self.width, self.height)

    @property
    def pass_items(self) -> dict[FilmPass, int]:
        """How many pictures each of `passes` gives."""
        counts = {
            FilmPass.LIGHT_GROUP: self.light_groups,
            FilmPass.COLOR_AOV: self.color_aovs,
            FilmPass.VALUE_AOV: self.value_aovs,
        }
        return {
            each: self.matte_pairs if each.source == Source.MATTE else counts.get(each, 1)
            for each in self.passes
        }
