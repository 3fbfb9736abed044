"""Follows a ray through a medium: what gets through, where it scatters, and what glows along it.

Varying volumes are looked at only at random *collisions*, at a rate that their grids give. Weights
make that right on average whatever the rate (Novák et al. 2018).
"""

from typing import NamedTuple

from ....compiler import inline, kernel, local, log, maximum, noinline, where
from ...geometry.ray import Ray, RayHistory
from ...lane_math import attenuation
from ...scene import Scene, ShadingContext
from ...spectrum import BLACK, WHITE, Spectrum
from ...vector_math import average, max_component, min_component
from ...volumes.majorants import Stretch
from .medium import Medium, describe_medium, draw, evaluate_at, stretch_at
from .volume_stack import VolumeStack

_MAX_STEPS = 1 << 16  # Only where distances have run out of precision does a ray take more.
_ROULETTE = 0.1  # A ray that lets less than this through may be ended.
_LONGEST_GLOW = 1e10  # A clear world that glows would otherwise be infinitely bright.


class TrackingStep(NamedTuple):
    end: float
    extinction: Spectrum  # Up to `end`.
    factor: Spectrum  # What a collision there lets through.


@kernel
def ratio_step(
    scene: Scene, context: ShadingContext, medium: Medium, start: float, end: float
) -> TrackingStep:
    """One step of residual ratio tracking (Novák et al. 2014)."""
    stretch = stretch_at(scene, medium, start)
    extinction, end = medium.even.extinction + stretch.least, min(end, stretch.end)
    if stretch.spread > 0:
        u = draw(medium)
        if u < (end - start) * stretch.spread:  # Or there is no need for the logarithm.
            collision = start - log(1 - u) / stretch.spread
            if collision < end:
                residual = evaluate_at(scene, context, medium, collision).extinction - extinction
                return TrackingStep(collision, extinction, 1 - residual / stretch.spread)
    return TrackingStep(end, extinction, WHITE)


@noinline
def _varying_transmittance(
    scene: Scene, context: ShadingContext, medium: Medium, start: float, end: float
) -> Spectrum:
    weight, depth = WHITE, BLACK
    for _ in range(_MAX_STEPS):
        step = ratio_step(scene, context, medium, start, end)
        weight *= step.factor
        depth += step.extinction * (step.end - start)
        start = step.end
        if start >= end:
            return weight * attenuation(depth)
        survival = max_component(abs(weight)) / (_ROULETTE * (1 + min_component(depth) ** 2))
        if survival < 1:
            if not draw(medium) < survival:
                break
            weight *= 1 / survival
    return BLACK


@inline
def transmittance_between(
    scene: Scene, context: ShadingContext, medium: Medium, start: float, end: float
) -> Spectrum:
    """The share of light that gets through, by the Beer-Lambert law."""
    if medium.varying_count > 0:
        return _varying_transmittance(scene, context, medium, start, end)
    return attenuation(medium.even.extinction * (end - start))


@noinline
def _stack_transmittance(
    scene: Scene,
    context: ShadingContext,
    volumes: VolumeStack,
    ray: Ray,
    history: RayHistory,
    distance: float,
) -> Spectrum:
    medium = local(Medium)
    describe_medium(scene, volumes, ray, history, 0, medium)
    return transmittance_between(scene, context, medium, 0.0, distance)


@inline
def transmittance(
    scene: Scene,
    context: ShadingContext,
    volumes: VolumeStack,
    ray: Ray,
    history: RayHistory,
    distance: float,
) -> Spectrum:
    """From the ray's origin. It overwrites `context`."""
    if volumes.count == 0:
        return WHITE
    return _stack_transmittance(scene, context, volumes, ray, history, distance)


@inline
def _rate_in(medium: Medium, stretch: Stretch) -> float:
    return max_component(medium.even.phase.scattering + stretch.least) + stretch.spread


@inline
def collision_rate(scene: Scene, medium: Medium, distance: float) -> float:
    """How often `find_scattering` looks at the medium, per unit length."""
    if medium.varying_count == 0:
        return max_component(medium.even.phase.scattering)
    return _rate_in(medium, stretch_at(scene, medium, distance))


@kernel
def find_scattering(
    scene: Scene,
    context: ShadingContext,
    medium: Medium,
    end: float,
    throughput: Spectrum,
    u: float,
) -> tuple[float, Spectrum]:
    """Spectral tracking (Kutz et al. 2017): a distance, or `end`, and the weight to get there.

    The weight leaves out the scattering coefficient. Absorption never ends a path, but dims it.
    """
    even_absorption = medium.even.extinction - medium.even.phase.scattering
    distance, weight, depth_left = 0.0, WHITE, -log(1 - u)
    for _ in range(_MAX_STEPS):
        stretch = stretch_at(scene, medium, distance)
        rate, stop = _rate_in(medium, stretch), min(stretch.end, end)
        if not depth_left < rate * (stop - distance):
            depth_left -= rate * (stop - distance)
            distance = stop
            if stop < end:
                continue
            return end, weight * attenuation(even_absorption * end)
        distance += depth_left / rate
        here = evaluate_at(scene, context, medium, distance)
        null = rate - (here.extinction - even_absorption)
        strength = abs(throughput * weight)
        real_part = average(strength * here.phase.scattering)
        null_part = average(strength * abs(null))
        total = real_part + null_part
        if draw(medium) * total < real_part:
            return distance, weight * attenuation(even_absorption * distance) * (
                total / real_part / rate
            )
        # Roulette keeps a path from crawling through a dense volume that only absorbs.
        weight *= null * (total / null_part / rate)
        survival = min(max_component(abs(weight)) / _ROULETTE, 1.0)
        if not (null_part > 0 and draw(medium) < survival):
            break
        weight *= 1 / survival
        depth_left = -log(1 - draw(medium))
    return end, BLACK


@inline
def _glow_in(medium: Medium, stretch: Stretch, length: float, depth: float) -> tuple[float, float]:
    """A guess at the light from each unit of a stretch, and at the optical depth of its end."""
    extinction = min_component(medium.even.extinction + stretch.least) + 0.25 * stretch.spread
    glow = stretch.glow + average(abs(medium.even.emission))
    return glow / (1 + depth) ** 2 / (1 + extinction * length), depth + extinction * length


@noinline
def _varying_emission(
    scene: Scene, context: ShadingContext, medium: Medium, end: float, u: float, count: int
) -> Spectrum:
    """Marches twice: to add up the guesses, and to spread samples evenly over their sum."""
    light, spacing, surviving, reached = BLACK, 0.0, WHITE, 0.0
    for is_sampling in range(2):
        start, depth, total, taken = 0.0, 0.0, 0.0, 0
        while start < end and taken < count:
            stretch = stretch_at(scene, medium, start)
            stop = min(stretch.end, end)
            glow, depth = _glow_in(medium, stretch, stop - start, depth)
            after = total + glow * (stop - start)
            while is_sampling and taken < count and (taken + u) * spacing < after:
                distance = start + ((taken + u) * spacing - total) / glow
                surviving *= transmittance_between(scene, context, medium, reached, distance)
                emission = evaluate_at(scene, context, medium, distance).emission
                light += surviving * emission * (spacing / glow)
                reached, taken = distance, taken + 1
            start, total = stop, after
        spacing = total / count
        if not spacing > 0:
            break
    return light


@inline
def emitted_light(
    scene: Scene, context: ShadingContext, medium: Medium, end: float, u: float, count: int
) -> Spectrum:
    """What the medium's own emission brings to the ray's origin, from `count` samples at most."""
    end = min(end, _LONGEST_GLOW)
    if medium.varying_count > 0:
        return _varying_emission(scene, context, medium, end, u, count)
    depth = medium.even.extinction * end
    mean = where(depth > 1e-2, (1 - attenuation(depth)) / maximum(depth, 1e-2), 1 - depth / 2)
    return medium.even.emission * mean * end
