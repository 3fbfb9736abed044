"""How a fibre lies at the point being shaded. As in Cycles, a mesh may stand in for one."""

from ....compiler import Vec3, inline, sqrt
from ...geometry.tables import ShadingPoint, is_on_curve
from ...kinds import RayKind
from ...spectrum import Spectrum
from ...vector_math import FAR, clamp, cross, dot, normalize, orthonormal_basis
from ..lobes import Bsdf, Lobe, LobeKind, begin_lobe, set_frame


@inline
def unit_axis(bsdf: Bsdf, along: Vec3) -> Vec3:
    """A point of a point cloud has no direction of its own, so any in its surface serves."""
    if 1 / FAR < dot(along, along) < FAR:
        return normalize(along)
    return orthonormal_basis(bsdf.smooth_normal)[0]


@inline
def fibre_axis(bsdf: Bsdf) -> Vec3:
    """From root to tip. On a triangle it is the first edge, reversed on the back."""
    along = bsdf.point[0].edge1
    return unit_axis(bsdf, -along if bsdf.is_backfacing else along)


@inline
def is_width_unseen(point: ShadingPoint) -> bool:
    """Whether a curve is thinner than a pixel, or is met by way of a rough bounce."""
    if point.history.depth == 0:
        return is_on_curve(point) and 2 * point.radius < point.footprint
    return is_on_curve(point) and not point.history.is_singular


@inline
def takes_lamp_light(bsdf: Bsdf, incoming: Vec3) -> bool:
    """Cycles lights Principled Hair on a mesh from half of all directions. Its samples go to all.

    It takes the direction across the fibre for a bumped normal, and drops what would leak past it.
    """
    if is_on_curve(bsdf.point[0]):
        return True
    across, normal = cross(bsdf.point[0].edge1, bsdf.outgoing), bsdf.smooth_normal
    return dot(normal, incoming) * dot(normal, across) * dot(across, incoming) >= 0


@inline
def begin_fibre_lobe(bsdf: Bsdf, kind: LobeKind, axis: Vec3, weight: Spectrum) -> Lobe:
    """In its frame z is the axis, so sin θ is a direction's z, and `outgoing` lies at φ = 0."""
    lobe = begin_lobe(bsdf, kind, RayKind.GLOSSY, axis, weight)
    lobe.is_tilted, lobe.refracts = False, kind == LobeKind.CHIANG
    lobe.cosine = clamp(dot(axis, bsdf.outgoing), -1.0, 1.0)
    set_frame(bsdf, lobe, bsdf.outgoing)
    return lobe


@inline
def adjoint_factor(lobe: Lobe, direction: Vec3) -> float:
    """Turns a fibre's weight for radiance into its weight for flux.

    A fibre's apparent length goes with cos θ, so a reciprocal model would be symmetric in its value
    times that. Chiang's is symmetric in its value alone, and the Hair BSDF in its density over θ.
    """
    if lobe.kind != LobeKind.CHIANG and lobe.kind != LobeKind.SIMPLE_HAIR:
        return 1.0
    squared = max(1 - dot(lobe.normal, direction) ** 2, 0.0) / max(1 - lobe.cosine**2, 1e-6)
    return sqrt(squared) if lobe.kind == LobeKind.CHIANG else squared
