"""The Ray Portal BSDF, which carries a ray on from another place and in another direction.

Shadow rays and photons cannot follow it there. So whatever lies beyond is left to the camera's own
path, and a portal is no lobe of the BSDF: a path first chooses between the portals and the rest.
"""

from ...compiler import inline, maximum, noinline
from ..closure import Closure
from ..geometry.tables import ShadingPoint
from ..kinds import ClosureKind
from ..sampling.shading import ShadingPurpose, shading_randoms
from ..spectrum import BLACK, Spectrum
from ..vector_math import FAR, average, dot, normalize
from .path import pass_through, scale_throughput
from .photon_mis import forget_photons
from .queues import Stage
from .state import Path
from .workspace import Workspace

_SAME_PLACE_SQUARED = 1e-9  # As in Cycles, a ray that moves less is still leaving the surface.


@inline
def _step_through(path: Path, point: ShadingPoint, portal: Closure) -> Stage:
    ray, vertex = path.ray, path.last_vertex
    if dot(portal.tangent, portal.tangent) > 1 / FAR:
        ray.direction = normalize(portal.tangent)
    stage = pass_through(path, point)
    if dot(portal.portal_shift, portal.portal_shift) > _SAME_PLACE_SQUARED:
        ray.origin, ray.skipped_instance = point.position + portal.portal_shift, -1
    ray.max_distance, vertex.position, vertex.pdf = FAR, ray.origin, 0.0
    path.history.length = 0.0
    path.history.portal_depth += 1
    forget_photons(path.mis)
    return stage


@inline
def _weight_as_portal(closure: Closure) -> Spectrum:
    is_portal = closure.kind == ClosureKind.RAY_PORTAL and closure.weight > 0
    return maximum(closure.color, 0.0) * closure.weight if is_portal else BLACK


@noinline
def chooses_portals(work: Workspace, path: Path) -> bool:
    """Or else the BSDF. Either way the path is weighed for the choice."""
    bsdf = work.bsdf
    chance = bsdf.portal_chance / (bsdf.portal_chance + bsdf.total_chance)
    is_chosen = shading_randoms(bsdf.seed, ShadingPurpose.RAY_PORTAL, 1, 0).x < chance
    scale_throughput(path, Spectrum(1 / (chance if is_chosen else 1 - chance)))
    return is_chosen


@noinline
def enter_portal(work: Workspace, path: Path) -> Stage:
    """By one of those at the surface that has just been shaded, picked by its weight."""
    bsdf, picked = work.bsdf, 0
    remaining = shading_randoms(bsdf.seed, ShadingPurpose.RAY_PORTAL, 1, 0).y * bsdf.portal_chance
    for index in range(len(bsdf.closures)):
        chance = average(_weight_as_portal(bsdf.closures[index]))
        if chance > 0 and remaining >= 0:
            picked = index
        remaining -= chance
    weight = _weight_as_portal(bsdf.closures[picked])
    scale_throughput(path, weight * (bsdf.portal_chance / average(weight)))
    return _step_through(path, work.surface.point, bsdf.closures[picked])
