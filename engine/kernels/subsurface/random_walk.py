"""A random walk through an even medium, up to a surface (Chiang, Kutz and Burley 2016).

Each step's length follows one colour channel, and is weighed against all three.
"""

from ...compiler import Float4, Int32, Struct, inline, log, maximum
from ..geometry.ray import Ray
from ..lane_math import attenuation
from ..sampling.distributions import sample_cone
from ..spectrum import Spectrum
from ..vector_math import average, dot
from ..volumes.phase import sample_henyey_greenstein

# From this step on, an isotropic medium with the same diffusion stands in (Wyman et al. 1989).
_SIMILAR_FROM_STEP = 10


class Walk(Struct):
    weight: Spectrum  # What the walk has made of the path's throughput so far.
    importance: Spectrum  # Times `weight`, about what each channel will bring, as a share.
    extinction: Spectrum
    albedo: Spectrum  # Of one scattering.
    channel_chances: Spectrum  # For the present step.
    anisotropy: float
    steps: Int32
    has_bump: bool  # The material gives the normal where it comes out.


@inline
def sample_length(walk: Walk, u_channel: float, u: float) -> float:
    chances = walk.weight * walk.importance * walk.albedo + 1e-20
    walk.channel_chances = chances = chances * (1 / (3 * average(chances)))
    channel = int(u_channel >= chances[0]) + int(u_channel >= chances[0] + chances[1])
    return -log(1 - u) / walk.extinction[channel]


@inline
def weigh_step(walk: Walk, length: float, has_left: bool) -> None:
    """For a step that has scattered after this length, or has met the surface."""
    densities = attenuation(walk.extinction * length)
    if not has_left:
        densities *= walk.extinction
        walk.weight *= walk.albedo
    walk.weight *= densities / max(3 * average(densities * walk.channel_chances), 1e-37)


@inline
def next_step(walk: Walk, ray: Ray, randoms: Float4) -> None:
    """Sets the direction and the length of the ray that leaves a scattering."""
    walk.steps += 1
    if walk.steps == _SIMILAR_FROM_STEP:
        turned = maximum(1 - walk.albedo * walk.anisotropy, 1e-6)
        walk.extinction, walk.albedo = walk.extinction * turned, 1 - (1 - walk.albedo) / turned
        walk.anisotropy = 0.0
    haversine = sample_henyey_greenstein(walk.anisotropy, randoms.x)
    direction = sample_cone(ray.direction, 2.0, haversine, randoms.y)
    # A step towards unit length, or rounding errors would add up over the walk.
    ray.direction = direction * (1.5 - 0.5 * dot(direction, direction))
    ray.max_distance = sample_length(walk, randoms.w, randoms.z)
