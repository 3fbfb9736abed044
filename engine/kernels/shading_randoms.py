"""Random numbers for materials that need their own. They depend only on the path that arrived."""

import enum

from ..compiler import Float4, float_as_bits, inline
from .geometry.tables import ShadingPoint
from .sampling.sobol import mix_seed, sobol


class ShadingPurpose(enum.IntEnum):
    OCCLUSION = 0
    BEVEL = 1
    RAY_PORTAL = 2
    HAIR_FACETS = 3  # And the next two.


@inline
def randoms_at(point: ShadingPoint, purpose: int, count: int, index: int) -> Float4:
    """Set `index` of `count`, for one `ShadingPurpose`."""
    bits = float_as_bits(point.position) ^ float_as_bits(point.normal) * 31
    seed = mix_seed(mix_seed(mix_seed(~purpose, bits.x), bits.y), bits.z)
    return sobol(seed, index, count)
