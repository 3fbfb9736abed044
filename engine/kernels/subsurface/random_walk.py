"""A random walk through an even medium, up to a surface (Chiang, Kutz and Burley 2016).

Some steps are drawn towards the surface that it entered by, as the light itself is (Křivánek and
d'Eon 2014). Each step follows one colour channel, and is weighed against all the ways to take it.
"""

from ...compiler import Float4, Int32, Struct, Vec3, exp, inline, log, maximum, sqrt, where
from ..geometry.ray import Ray
from ..sampling.distributions import sample_cone
from ..spectrum import Spectrum
from ..vector_math import BELOW_ONE, TAU, average, dot, max_component
from ..volumes.phase import haversine_between, henyey_greenstein, sample_henyey_greenstein

# From this step on, an isotropic medium with the same diffusion stands in (Wyman et al. 1989).
_SIMILAR_FROM_STEP = 10
_GUIDED_SHARE = 0.5


class Walk(Struct):
    weight: Spectrum  # What the walk has made of the path's throughput so far.
    importance: Spectrum  # How much each channel matters; its greatest is 1.
    extinction: Spectrum
    scattering: Spectrum
    normal: Vec3  # Of the surface that it entered by.
    anisotropy: float
    diffusion_length: float  # In mean free paths.
    log_ratio: float  # Normalises the density of guided directions.
    steps: Int32
    has_bump: bool  # The material gives the normal where it comes out.
    # How the present step was sampled.
    channel_chances: Spectrum
    guided_share: float
    guided_odds: float  # Its direction's density if guided, over that of the phase function.
    stretch: float  # By which a guided step in this direction scales extinction.


@inline
def _sample_length(walk: Walk, stretch: float, u_channel: float, u: float) -> float:
    chances = walk.weight * walk.importance * walk.scattering / walk.extinction + 1e-20
    chances *= 1 / (3 * average(chances))
    walk.channel_chances = chances
    channel = int(u_channel >= chances[0]) + int(u_channel >= chances[0] + chances[1])
    return -log(1 - u) / (walk.extinction[channel] * stretch)


@inline
def start_walk(
    walk: Walk,
    extinction: Spectrum,
    albedo: Spectrum,
    anisotropy: float,
    u_channel: float,
    u: float,
) -> float:
    """For a walk whose weight, importance and normal are set. Returns its first step's length."""
    walk.extinction, walk.scattering = extinction, extinction * albedo
    walk.anisotropy, walk.steps = anisotropy, 0
    walk.guided_share, walk.guided_odds, walk.stretch = 0.0, 0.0, 1.0
    # The brightest channel guides most gently (d'Eon and Křivánek 2020, eq. 67).
    brightest = max(max_component(albedo), 0.3)
    exponent = 2.44294 - 0.0215813 * brightest + 0.578637 / brightest
    walk.diffusion_length = length = 1 / sqrt(max(1 - brightest**exponent, 1e-4))
    walk.log_ratio = log((length + 1) / (length - 1))
    return _sample_length(walk, 1.0, u_channel, u)


@inline
def weigh_step(walk: Walk, length: float, has_left: bool) -> None:
    """For a step that has scattered after this length, or has met the surface."""
    depth = walk.extinction * length
    surviving = exp(-depth)
    guided = exp(depth * -walk.stretch) * (walk.guided_odds * where(has_left, 1.0, walk.stretch))
    densities = surviving + (guided - surviving) * walk.guided_share
    if not has_left:
        densities *= walk.extinction
        surviving *= walk.scattering
    walk.weight *= surviving / max(3 * average(densities * walk.channel_chances), 1e-37)


@inline
def next_step(walk: Walk, ray: Ray, randoms: Float4) -> None:
    """Sets the direction and the length of the ray that leaves a scattering."""
    walk.steps += 1
    if walk.steps == _SIMILAR_FROM_STEP:
        forward = walk.scattering * walk.anisotropy
        walk.scattering, walk.extinction = walk.scattering - forward, walk.extinction - forward
        walk.extinction, walk.anisotropy = maximum(walk.extinction, 1e-16), 0.0
    g, length = walk.anisotropy, walk.diffusion_length
    share = walk.guided_share = _GUIDED_SHARE * (1 - sqrt(sqrt(abs(g))))
    is_guided = randoms.w < share
    if is_guided:
        cosine = length - (length + 1) * exp(-randoms.x * walk.log_ratio)
        direction = sample_cone(walk.normal, 1.0, min(max(1 - cosine, 0.0), 2.0), randoms.y)
    else:
        haversine = sample_henyey_greenstein(g, randoms.x)
        direction = sample_cone(ray.direction, 2.0, haversine, randoms.y)
    direction *= 1.5 - 0.5 * dot(direction, direction)  # Or rounding would add up over the steps.
    walk.stretch = 1 - dot(direction, walk.normal) / length
    density = henyey_greenstein(g, haversine_between(direction, ray.direction))
    walk.guided_odds = 1 / (TAU * walk.log_ratio * length * walk.stretch * density)
    u_channel = randoms.w / share if is_guided else (randoms.w - share) / (1 - share)
    stretch = walk.stretch if is_guided else 1.0
    ray.direction = direction
    ray.max_distance = _sample_length(walk, stretch, min(u_channel, BELOW_ONE), randoms.z)
