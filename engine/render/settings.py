"""What to render of a scene, and how well."""

from dataclasses import dataclass
from typing import NamedTuple

from ..kernels.film.passes import FilmPass
from ..kernels.kinds import Integrator, PixelFilter

MAX_DEPTH = 1024
DEFAULT_DEPTH = 64


class Region(NamedTuple):
    """A rectangle of pixels, counted from the frame's bottom left."""

    x: int
    y: int
    width: int
    height: int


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
    threads: int = 1
    photons_per_pass: int = 0  # These three are for PHOTON; 0 is automatic.
    first_radius: float = 0.0
    radius_alpha: float = 2 / 3

    @property
    def region(self) -> Region:
        return self.border or Region(0, 0, self.width, self.height)
