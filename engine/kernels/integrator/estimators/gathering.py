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
    local_array,
    noinline,
)
from ...bsdf import evaluate_bsdf
from ...bvh.build import NUMBER_BIAS
from ...cameras.shutter import photon_exposure
from ...film.buffer import frame_position
from ...film.passes import FilmPass
from ...film.routes import GroupSums, add_to_group_sums, clear_group_sums, share_among_groups
from ...geometry.ray import Ray, clear_history
from ...geometry.tables import ShadingPoint
from ...kinds import RayKind
from ...sampling.sobol import hashed_uniform
from ...spectrum import BLACK, Spectrum
from ...vector_math import PI, average, dot, length
from ..params import IntegratorParams
from ..path import INDIRECT_RAYS, leave_from
from ..photon_mis import (
    can_gather,
    gathers_by_all_lobes,
    own_throughput,
    photon_map_of,
    weigh_photon,
)
from ..photons.photon_map import Photon, prefetch_bucket, radius_at
from ..queues import new_shadow
from ..recording.light import new_route, route_scattered
from ..state import Path, ShadowKind
from ..workspace import Workspace

_OWN_SURFACE, _NEIGHBOURS, _GROUP_COUNT = 0, 1, 2
_SHARP_CORNER_COSINE = 0.5  # Faces that meet at a sharper angle are two surfaces.
_ROUNDING_OFFSETS = 4  # Heights within this many of a point's rounding errors are equal.
_SIGHT_RADII = 0.5  # How far back along a photon's ray the point must be able to see.
IMPORTANCE_UNIT = 2.0**-20  # A photon keeps it as an integer, so threads can sum it in any order.
_PHOTON_STRIDE = 2048  # Over any depth, so that no two photons or vertices share a seed.


class _Group(Struct):
    """Photons that one ray checks."""

    light: Spectrum
    weight: float  # The sum of the photons' chances of being picked.
    picked: int  # A photon's number.
    side: float  # -1 if that one came from behind the surface, as the camera path sees it.
    by_light_group: GroupSums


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
    leave_from(ray, point, up)
    ray.max_distance, ray.time = length(reach), point.time
    ray.direction = reach * (1 / ray.max_distance) if ray.max_distance > 0 else up


@inline
def exposure_to(params: IntegratorParams, path: Path, time: float) -> float:
    """The weight of a photon's time. Under a rolling shutter it depends on the path's row."""
    if params.photon_shutter.rolling_delay == 0:
        return 1.0
    _, row = frame_position(params.film, path.camera.pixel)
    return photon_exposure(params.photon_shutter, row, time)


@inline
def _sum_photons(
    params: IntegratorParams, work: Workspace, path: Path, radius: float, groups: Array[_Group]
) -> None:
    """Adds up the flux that the BSDF reflects."""
    photon_map, point, bsdf = photon_map_of(params, path), work.surface.point, work.bsdf
    by_all_lobes, depth = gathers_by_all_lobes(params, path), path.history.depth
    importance = average(own_throughput(params, path)) if params.notes_importance else 0.0
    bucket = work.photon_bucket
    for index in range(photon_map.bucket_starts[bucket], photon_map.bucket_starts[bucket + 1]):
        listed = photon_map.entries[index]
        apart = Vec3(listed) - point.position
        if dot(apart, apart) >= radius * radius:
            continue
        number = float_as_bits(listed.w) - NUMBER_BIAS
        photon = photon_map.photons[number]
        if depth + photon.depth >= params.max_depth:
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
        if side < 0 and not bsdf.has_non_delta_transmission:
            continue

        reflected = evaluate_bsdf(bsdf, photon.incoming, photon.visibility)
        value, mis_weight = weigh_photon(photon, reflected, by_all_lobes, radius, cosine)
        mis_weight *= exposure_to(params, path, photon.time)
        reflectance = value * (mis_weight / max(density_cosine, 1e-3))
        light = photon.power * reflectance
        weight = average(abs(light))
        group.light += light
        group.weight += weight
        add_to_group_sums(params.film, group.by_light_group, photon.light_group, light)
        # Seeded by its place in the grid: its number depends on the room that earlier passes took.
        u = hashed_uniform(path.seed + depth + index * _PHOTON_STRIDE, path.sample)
        if u * group.weight < weight:
            group.picked, group.side = number, side
        if importance > 0:
            squared = min((importance * average(reflectance)) ** 2, 4.0)
            atomic_add(photon.importance, 0, int(squared / IMPORTANCE_UNIT))


@noinline
def _gather(params: IntegratorParams, work: Workspace, path: Path) -> None:
    photon_map, point, camera = photon_map_of(params, path), work.surface.point, path.camera
    radius, groups = radius_at(photon_map, point.position), local_array(_Group, _GROUP_COUNT)
    for index in range(len(groups)):
        groups[index].light, groups[index].weight, groups[index].picked = BLACK, 0.0, -1
        clear_group_sums(params.film, groups[index].by_light_group)
    _sum_photons(params, work, path, radius, groups)

    for index in range(len(groups)):
        group, is_own = groups[index], index == _OWN_SURFACE
        if group.picked < 0:
            continue
        kind = ShadowKind.OWN_PHOTONS if is_own else ShadowKind.NEIGHBOURS_PHOTONS
        shadow = new_shadow(work.queues, kind, camera.pixel, camera.film_pass)
        flux = group.light * own_throughput(params, path) * path.tint
        shadow.value = shadow.caustic = flux * (1 / (PI * radius * radius))
        photon = photon_map.photons[group.picked]
        if params.film.routes_light:
            route = new_route(work.queues, shadow, 0)
            route_scattered(work, path, route, photon.incoming, photon.visibility, BLACK, False)
            share_among_groups(params.film, route, group.by_light_group, group.light)
        _line_of_sight(point, photon, group.side, radius, shadow.ray)
        # Photons land on every object, but only those that light can meet stand in its way.
        shadow.ray.visibility = INDIRECT_RAYS if is_own else RayKind.ALL
        clear_history(shadow.history, RayKind.DIFFUSE)
        shadow.volumes.count = 0


@inline
def find_photons(params: IntegratorParams, work: Workspace, path: Path) -> None:
    """This comes before `gather_photons`, and as early as it can: it starts fetching them."""
    if len(params.photon_maps) > 0:
        position = work.surface.point.position
        work.photon_bucket = prefetch_bucket(photon_map_of(params, path), position)


@inline
def gather_photons(params: IntegratorParams, work: Workspace, path: Path) -> None:
    """Queues the light that photons bring to the surface that has just been shaded."""
    has_photons = len(params.photon_maps) > 0 and path.camera.film_pass != FilmPass.CATCHER_ALONE
    if (
        has_photons
        and can_gather(work.surface.point)
        and (work.bsdf.has_soft_part or path.camera.is_specular)
    ):
        _gather(params, work, path)
