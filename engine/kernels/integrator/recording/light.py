"""Says which light pass and light group each piece of light belongs to.

As in Cycles, a path's first scattering picks the component, and light that meets no other is
direct. Callers ask `film.routes_light` first, so that a render without these passes does no more.
"""

from ....compiler import Vec3, inline, local, noinline
from ...bsdf import BsdfSample
from ...bsdf.components import Component, component_shares, only
from ...film.buffer import add_light, add_to_pass, has_pass
from ...film.passes import FilmPass
from ...film.routes import Route, add_by_route
from ...kinds import RayKind
from ...spectrum import Spectrum
from ..params import IntegratorParams
from ..queues import Queues
from ..state import Path, ShadowPath
from ..workspace import Workspace


@inline
def note_first_bounce(work: Workspace, path: Path, sample: BsdfSample) -> None:
    path.passes.began_in_volume = False
    if sample.is_delta:
        component = Component.TRANSMISSION if sample.is_transmitted else Component.GLOSSY
        path.passes.shares = only(component)
    else:
        total = sample.weight * sample.pdf
        path.passes.shares = component_shares(work.bsdf, sample.direction, RayKind.ALL, total)


@inline
def _surface_pass(is_direct: bool) -> int:
    return FilmPass.DIFFUSE_DIRECT if is_direct else FilmPass.DIFFUSE_INDIRECT


@inline
def _volume_pass(is_direct: bool) -> int:
    return FilmPass.VOLUME_DIRECT if is_direct else FilmPass.VOLUME_INDIRECT


@inline
def _follow_first_bounce(path: Path, is_direct: bool, route: Route) -> None:
    is_volume = path.passes.began_in_volume
    route.film_pass = _volume_pass(is_direct) if is_volume else _surface_pass(is_direct)
    route.shares = path.passes.shares


@inline
def new_route(queues: Queues, shadow: ShadowPath, group: int) -> Route:
    """For the shadow ray that was queued last."""
    shadow.route = queues.shadow_count - 1
    route = queues.routes[shadow.route]
    route.group = group
    return route


@noinline
def route_scattered(
    work: Workspace,
    path: Path,
    route: Route,
    to_light: Vec3,
    kinds: int,
    total: Spectrum,
    is_direct: bool,
) -> None:
    """For light that `work.bsdf` scatters. `is_direct` says it came straight from its source."""
    if path.history.depth > 0:
        _follow_first_bounce(path, False, route)
    else:
        route.film_pass = _surface_pass(is_direct)
        route.shares = component_shares(work.bsdf, to_light, kinds, total)


@noinline
def route_from_volume(path: Path, route: Route, is_direct: bool) -> None:
    """Likewise for light that a volume scatters."""
    if path.history.depth > 0:
        _follow_first_bounce(path, False, route)
    else:
        route.film_pass = _volume_pass(is_direct)


@inline
def route_hit(path: Path, route: Route, seen_in: int) -> None:
    """For an emitter on the path's ray. `seen_in` is the pass that shows it to the camera."""
    if path.history.depth > 0:
        _follow_first_bounce(path, path.history.depth == 1, route)
    else:
        route.film_pass = seen_in


@noinline
def _add_hit_by_route(
    params: IntegratorParams, path: Path, value: Spectrum, seen_in: int, group: int
) -> None:
    film, camera, route = params.film, path.camera, local(Route)
    route.group = group
    route_hit(path, route, seen_in)
    add_by_route(film, camera.pixel, camera.film_pass, route, value)
    if has_pass(film, FilmPass.GUIDE_ALBEDO) and path.passes.guide_share > 0:
        # To Cycles' denoiser, light is an emitter's colour.
        add_to_pass(film, camera.pixel, FilmPass.GUIDE_ALBEDO, value * path.passes.guide_share)


@inline
def add_hit(
    params: IntegratorParams,
    path: Path,
    value: Spectrum,
    caustic: Spectrum,
    seen_in: int,
    group: int,
) -> None:
    """Adds the light of an emitter on the path's ray to every pass that it belongs in."""
    add_light(params.film, path.camera.pixel, path.camera.film_pass, value, caustic)
    if params.film.routes_light:
        _add_hit_by_route(params, path, value, seen_in, group)
