"""The lobe by which a path enters a solid. The integrator finds where it comes out."""

from ....compiler import Vec3, inline, local, maximum, noinline, where, with_lane
from ...closure import Closure, Distribution, SubsurfaceMethod
from ...kinds import PrimitiveKind, RayKind
from ...sampling.distributions import sample_cosine
from ...spectrum import Spectrum
from ...vector_math import ZERO, around, clamp, saturate3
from ..lobes import Bsdf, Lobe, LobeKind, add_lobe, begin_lobe, set_frame, to_world
from ..microfacet.distributions import prepare_facets, sample_facet
from ..microfacet.scattering import refract
from .diffuse import add_diffuse

_LEAST_RADIUS = 1e-8  # A channel with a smaller one is plain diffuse.


@noinline
def add_subsurface(
    bsdf: Bsdf, closure: Closure, normal: Vec3, weight: Spectrum, ior: float, alpha: float
) -> None:
    """`weight` leaves out the colour. `ior` and GGX's `alpha` only bend the way in."""
    colour, radius = saturate3(closure.color), maximum(closure.subsurface_radius, 0.0)
    weight *= colour
    # Strands and spheres cannot be hit from inside, so no walk would come out of them.
    is_diffuse = (radius < _LEAST_RADIUS) | (bsdf.point[0].primitive != PrimitiveKind.TRIANGLE)
    add_diffuse(bsdf, closure, normal, where(is_diffuse, weight, 0.0), 0.0, False)

    weight, method = where(is_diffuse, 0.0, weight), closure.subsurface_method
    lobe = begin_lobe(bsdf, LobeKind.SUBSURFACE, RayKind.DIFFUSE, normal, weight)
    interior = lobe.interior
    interior.method, interior.colour = method, colour
    interior.radius = where(is_diffuse, 0.0, radius)
    most = 0.99 if method == SubsurfaceMethod.RANDOM_WALK else 0.9
    interior.anisotropy = clamp(closure.subsurface_anisotropy, -0.99, most)
    is_skin = method == SubsurfaceMethod.RANDOM_WALK_SKIN
    lobe.eta, lobe.roughness = clamp(ior, 1.01, 3.8), 1.0 if is_skin else clamp(alpha, 1e-4, 1.0)
    add_lobe(bsdf, lobe, weight)
    bsdf.has_subsurface = True


@inline
def sample_entry(bsdf: Bsdf, lobe: Lobe, randoms: Vec3) -> Vec3:
    """A direction into the solid, refracted by a rough facet. Half of skin's are diffuse."""
    if lobe.interior.method == SubsurfaceMethod.RANDOM_WALK_SKIN:
        is_diffuse = randoms.x < 0.5
        randoms = with_lane(randoms, 0, 2 * randoms.x - float(not is_diffuse))
        if is_diffuse:
            return around(-lobe.normal, sample_cosine(randoms))
    facets = local(Lobe)
    facets.normal, facets.cosine, facets.refracts = lobe.normal, lobe.cosine, True
    facets.distribution, facets.alpha = Distribution.GGX, Vec3(lobe.roughness, lobe.roughness, 1.0)
    set_frame(bsdf, facets, ZERO)
    prepare_facets(facets)
    return to_world(facets, refract(facets.outgoing, sample_facet(facets, randoms), lobe.eta))
