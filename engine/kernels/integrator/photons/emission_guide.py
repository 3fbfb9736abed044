"""Where photons are sent: through patches of the boxes around the things that make caustics."""

from ....compiler import Array, Int32, Struct, Vec3, copysign, entry, inline, kernel, maximum, where
from ...lights.tables import LightNode
from ...lights.tree import estimate_irradiance
from ...vector_math import Transform, cross, length, normalize, transform_direction, transform_point

FACES = 6


class Patch(Struct):
    """A piece of a target's bounding box. The cross product of its sides points outwards."""

    corner: Vec3
    side_u: Vec3
    side_v: Vec3
    target: Int32


class EmissionGuide(Struct):
    patches: Array[Patch]
    cdf: Array[float]
    # A quadtree over each face of each target's box. An entry is the index of the first of its four
    # children, or, if negative, the complement of a patch's number. The roots come first: six for
    # each target, in the order +x, -x, +y and so on.
    quadtrees: Array[Int32]
    to_targets: Array[Transform]  # Each takes a box to the cube from -1 to 1.
    instance_targets: Array[Int32]  # -1 for instances that are no target.
    light_tree: Array[LightNode]  # As photons choose by it.
    photons_per_pass: int  # Emitted, a whole number of chunks.
    traced: Array[int]  # Counts the photons that had a light to come from.


@kernel
def patch_left_by(guide: EmissionGuide, target: int, inside: Vec3, direction: Vec3) -> int:
    """The patch through which a ray leaves a target's box."""
    origin = transform_point(guide.to_targets[target], inside)
    step = transform_direction(guide.to_targets[target], direction)
    reach = (1 - origin * copysign(Vec3(1.0), step)) / maximum(abs(step), 1e-30)
    axis = where(reach.x < reach.y, 0, 1)
    axis = where(reach.z < reach[axis], 2, axis)
    is_negative = step[axis] < 0
    on_face = (origin + step * reach[axis] + 1) * 0.5
    u, v = on_face[(axis + 1 + is_negative) % 3], on_face[(axis + 2 - is_negative) % 3]
    node = guide.quadtrees[FACES * target + 2 * axis + is_negative]
    while node >= 0:
        right, upper = int(u >= 0.5), int(v >= 0.5)
        node, u, v = guide.quadtrees[node + right + 2 * upper], 2 * u - right, 2 * v - upper
    return ~node


@inline
def area_per_photon(guide: EmissionGuide, number: int) -> float:
    patch, probability = guide.patches[number], guide.cdf[number + 1] - guide.cdf[number]
    return length(cross(patch.side_u, patch.side_v)) / (probability * guide.photons_per_pass)


@entry
def estimate_flux(tree: Array[LightNode], patches: Array[Patch], fluxes: Array[float]) -> None:
    """The light that would leave through each patch if nothing were in the way."""
    for number in range(len(patches)):
        patch = patches[number]
        middle = patch.corner + (patch.side_u + patch.side_v) * 0.5
        inward_area = cross(patch.side_v, patch.side_u)
        irradiance = estimate_irradiance(tree, middle, normalize(inward_area))
        fluxes[number] = irradiance * length(inward_area)
