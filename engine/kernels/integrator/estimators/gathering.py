"""Estimates radiance from the photons near a point, counting only those that light its surface.

A sphere around the point may also hold photons on another layer, or behind a thin wall. Geometry
rules out some of them. The rest must have come in where the point can see them, which takes a ray.
One photon, picked in proportion to its light, answers for all: that is right on average.

Photons on the point's own surface are checked apart from those on neighbouring ones. Each group
mostly passes or fails as a whole, so the picking adds next to no noise.
"""

from ....compiler import (
    Array,
    Struct,
    Vec3,
    atomic_add,
    copysign,
    float_as_bits,
    inline,
    kernel,
    local_array,
    outline,
    view,
)
from ...bsdf import evaluate_bsdf, transparency_at
from ...bvh.build import NUMBER_BIAS
from ...bvh.ray import Ray
from ...bvh.traverse import find_any
from ...emitters.sampling import clear_ray_history
from ...film.buffer import Film, add_light
from ...geometry.surface import describe_hit
from ...geometry.tables import ShadingPoint, slot_of
from ...kinds import Integrator, RayKind
from ...sampling.distributions import power_heuristic
from ...sampling.sobol import mix_seed
from ...scene import Scene, shaders_at
from ...vector_math import PI, ZERO, average, dot, length, max_component
from ..params import Tracer
from ..path import INDIRECT_RAYS, MAX_TRANSPARENT_DEPTH, Path
from ..photon_mis import photon_map_of
from ..photons.photon_map import Photon, bucket_at, path_etendue, radius_at
from ..workspace import WIDTH, Wavefront

_OWN_SURFACE, _NEIGHBOURS = 0, 1
_SHARP_CORNER_COSINE = 0.5  # Faces that meet at a sharper angle are two surfaces.
_ROUNDING_OFFSETS = 4  # Heights within this many of a point's rounding errors are equal.
_SIGHT_RADII = 0.5  # How far back along a photon's ray the point must be able to see.
_INTEREST_UNIT = 2.0**-20  # `Photon.interest` is an integer, so threads can sum it in any order.
_PHOTON_STRIDE = 2048  # Over any depth, so that no two photons or vertices share a seed.


class _Group(Struct):
    """Photons that one ray checks."""

    light: Vec3
    weight: float  # The sum of the photons' chances of being picked.
    picked: int  # A photon's number.
    side: float  # -1 if that one came from behind the surface, as the camera path sees it.


@inline
def gathers_whole(tracer: Tracer, path: Path) -> bool:
    """At the first surface that blurs, sharp lobes gather too: no photon can have come by them."""
    return path.is_specular and tracer.integrator != Integrator.PHOTON


@inline
def _is_on_own_surface(point: ShadingPoint, photon: Photon, apart: Vec3) -> bool:
    """Whether a photon lies in the point's plane, or where its mesh curves away from that."""
    alignment = dot(point.geometric_normal, photon.normal)
    if abs(alignment) < _SHARP_CORNER_COSINE:
        return False
    rounding, height = _ROUNDING_OFFSETS * point.offset, dot(apart, point.geometric_normal)
    if abs(height) <= rounding:
        return True
    # Along a curve, each of two points lies on the same side of the other's plane. Of two layers,
    # one lies above the other and the other below.
    height_of_point = -dot(apart, photon.normal) * copysign(1.0, alignment)
    is_curve = height_of_point * copysign(1.0, height) >= -rounding
    faces_alike = (photon.is_backfacing == point.is_backfacing) == (alignment > 0)
    return is_curve and faces_alike and photon.instance == point.instance


@inline
def _crosses_disc(point: ShadingPoint, photon: Photon, apart: Vec3, radius: float) -> bool:
    """Whether the ray of a photon on another surface leads through the disc around the point.

    These make up for the part of the disc that a corner or a step hides (Havran et al. 2005).
    """
    if photon.lets_light_through and photon.instance != point.instance:
        return False  # It went on, and counts where it landed next.
    cosine = dot(photon.incoming, point.geometric_normal)
    back_to_plane = -dot(apart, point.geometric_normal) / cosine
    in_plane = apart + photon.incoming * back_to_plane
    # One whose last flight began at the plane has passed the point's surface already.
    flown_to_plane = (photon.flight - back_to_plane) * abs(cosine)
    is_arriving = flown_to_plane > _ROUNDING_OFFSETS * point.offset
    return is_arriving and dot(in_plane, in_plane) < radius * radius


@inline
def _line_of_sight(
    point: ShadingPoint, photon: Photon, side: float, radius: float, ray: Ray
) -> None:
    """Aims a ray from the point at a place that the photon flew through just before it landed."""
    up, apart = point.geometric_normal * side, photon.position - point.position
    below = max(-dot(apart, up), 0.0) / max(dot(photon.incoming, up), 1e-6)
    back_to_plane = below if below < photon.flight else 0.0
    back = back_to_plane + min(_SIGHT_RADII * radius, (photon.flight - back_to_plane) / 2)
    reach = apart + photon.incoming * back
    reach += up * max(-dot(reach, up), 0.0)  # Or a convex surface would hide its own photons.
    ray.origin, ray.distance = point.position + up * point.offset, length(reach)
    ray.direction = reach * (1 / ray.distance) if ray.distance > 0 else up
    ray.skipped_instance, ray.skipped_triangle, ray.time = (
        point.instance,
        point.triangle,
        point.time,
    )


@inline
def _is_see_through(scene: Scene, wave: Wavefront, ray: Ray) -> bool:
    geometry, point = scene.geometry, wave.other.point
    slot = slot_of(geometry, ray.instance, ray.triangle)
    material = scene.shading.materials[geometry.slot_materials[slot]]
    if material.may_refract or not material.may_be_transparent:
        return material.may_refract
    clear_ray_history(point, RayKind.DIFFUSE)
    describe_hit(geometry, scene.lines, ray, point)
    return max_component(transparency_at(shaders_at(scene, wave.other), point)) > 0


@outline
def check_gathers(scene: Scene, film: Film, wave: Wavefront) -> None:
    """Empties the queue, adding to the film the light of photons that are in sight."""
    rays = view(wave.gather_rays, 0, wave.gather_count)
    wave.gather_count = 0
    for crossings in range(MAX_TRANSPARENT_DEPTH):
        find_any(scene.geometry, scene.lines, rays, crossings > 0)
        goes_on = False
        for index in range(len(rays)):
            ray, gather = rays[index], wave.gathers[index]
            if ray.instance < 0 or ray.visibility == 0:
                continue
            # Glass that stands on a surface does not part it: that would leave a dark seam.
            if gather.is_own_surface and _is_see_through(scene, wave, ray):
                ray.distance, goes_on = gather.distance, True
            else:
                ray.visibility = 0
        if not goes_on:
            break
    for index in range(len(rays)):
        gather = wave.gathers[index]
        if rays[index].instance < 0:
            add_light(film, gather.pixel, gather.layer, gather.sample, gather.value, gather.value)


@inline
def _sum_photons(
    tracer: Tracer,
    wave: Wavefront,
    path: Path,
    radius: float,
    interest: float,
    groups: Array[_Group],
) -> None:
    """Adds up the flux that the BSDF reflects. A positive `interest` is noted on the photons."""
    photon_map, point, bsdf = photon_map_of(tracer, path), wave.surface.point, wave.bsdf
    is_whole, depth_left = gathers_whole(tracer, path), tracer.max_depth - path.depth - 1
    bucket, seed = bucket_at(photon_map, point.position, radius), path.seed + path.depth
    for index in range(photon_map.bucket_starts[bucket], photon_map.bucket_starts[bucket + 1]):
        listed = photon_map.entries[index]
        apart = Vec3(listed) - point.position
        if dot(apart, apart) >= radius * radius:
            continue
        number = float_as_bits(listed.w) - NUMBER_BIAS
        photon = photon_map.photons[number]
        if photon.depth > depth_left:
            continue
        signed_cosine = dot(photon.incoming, point.geometric_normal)
        cosine = abs(signed_cosine)
        # The density of photons holds a cosine already, which the BSDF's value must not repeat.
        if _is_on_own_surface(point, photon, apart):
            group = groups[_OWN_SURFACE]
            side = copysign(1.0, dot(photon.normal, point.geometric_normal))
            density_cosine = (cosine + dot(photon.incoming, photon.normal)) / 2
        elif _crosses_disc(point, photon, apart, radius):
            group, side, density_cosine = groups[_NEIGHBOURS], copysign(1.0, signed_cosine), cosine
        else:
            continue
        if side < 0 and not bsdf.transmits_smoothly:
            continue

        reflected = evaluate_bsdf(bsdf, photon.incoming, photon.visibility)
        share = power_heuristic(path_etendue(radius, cosine, reflected.pdf), photon.etendue)
        # Paths that are all sharp find a lamp of no size by its sparkle.
        left_out = ZERO if is_whole and photon.etendue > 0 else reflected.sharp
        reflectance = (reflected.value - left_out) * (share / max(density_cosine, 1e-3))
        light = photon.power * reflectance
        weight = average(abs(light))
        group.light += light
        group.weight += weight
        # By its place in the grid: its number depends on how much room earlier passes needed.
        u = (mix_seed(seed + index * _PHOTON_STRIDE, path.sample) >> 8) * 2.0**-24
        if u * group.weight < weight:
            group.picked, group.side = number, side
        if interest > 0:
            squared = min((interest * average(reflectance)) ** 2, 4.0)
            atomic_add(photon.interest, 0, int(squared / _INTEREST_UNIT))


@kernel
def gather_photons(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    """Queues the light that photons bring to the surface that has just been shaded."""
    photon_map, point, throughput = photon_map_of(tracer, path), wave.surface.point, path.throughput
    if tracer.integrator == Integrator.PHOTON:
        throughput -= path.after_soft
    radius, groups = radius_at(photon_map, point.position), local_array(_Group, 2)
    for kind in range(2):
        groups[kind].light, groups[kind].weight, groups[kind].picked = ZERO, 0.0, -1
    interest = average(throughput) if tracer.notes_interest else 0.0
    _sum_photons(tracer, wave, path, radius, interest, groups)

    for kind in range(2):
        group = groups[kind]
        if group.picked < 0:
            continue
        if wave.gather_count == WIDTH:
            check_gathers(scene, tracer.film, wave)
        gather, ray = wave.gathers[wave.gather_count], wave.gather_rays[wave.gather_count]
        wave.gather_count += 1
        _line_of_sight(point, photon_map.photons[group.picked], group.side, radius, ray)
        # Photons land on every object, but only those that light can meet stand in its way.
        ray.visibility = INDIRECT_RAYS if kind == _OWN_SURFACE else RayKind.ALL
        gather.value = group.light * throughput * path.tint * (1 / (PI * radius * radius))
        gather.pixel, gather.layer, gather.sample = path.target, path.layer, path.sample
        gather.distance, gather.is_own_surface = ray.distance, kind == _OWN_SURFACE
