"""Random numbers for materials that need their own."""

import enum
from typing import NamedTuple

from ...compiler import Float4, inline
from .sobol import mix_seed, sobol


class ShadingPurpose(enum.IntEnum):
    OCCLUSION = 0
    BEVEL = 1
    RAY_PORTAL = 2
    HAIR_OFFSET = 3
    HAIR_FACETS = 4  # And the next two.
    OCCLUSION_PASS = 7


class ShadingSeed(NamedTuple):
    """All that they depend on: the path, and how far it has come."""

    path_seed: int
    sample: int
    vertex_number: int


@inline
def shading_randoms(seed: ShadingSeed, purpose: int, count: int, index: int) -> Float4:
    """Set `index` of `count`, for one `ShadingPurpose`."""
    sequence = mix_seed(seed.path_seed, ~purpose)
    return sobol(sequence, seed.sample * count + index, seed.vertex_number)
