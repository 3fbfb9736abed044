"""How many shadow rays a point on a curve sends to a light.

Hair scatters into narrow cones, so most points in a coat pass on almost none of a lamp's light, and
a few pass on a great deal. And one shadow ray says little about a lamp that is seen through other
hairs. So a look at the light's middle decides whether to play roulette or to split (Arvo and Kirk
1990). That look brings no light itself, so it adds no bias.
"""

from ....compiler import Float4, inline
from ...bsdf import evaluate_bsdf
from ...emitters.sampling import sample_light
from ...lights.tables import LightKind
from ...scene import Scene
from ...vector_math import PI, clamp, max_component
from ..params import MAX_LIGHT_SAMPLES, IntegratorParams
from ..state import Path
from ..vertex import lit_side
from ..workspace import Workspace

MAX_CURVE_SHADOWS = 16
_RAYS_IF_EVEN = 1.2  # For a white BSDF that is the same in all directions.
_FEWEST_RAYS = 0.1
_DISTINCT_SR = 0.005  # Rays that lie within this solid angle mostly meet the same hairs.
_WIDE_SR = 1.0  # The middle of a light this large says nothing about the rest of it.


@inline
def shadow_rays_wanted(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, light_choice: float
) -> float:
    """On average, for the light that the random number `light_choice` picks."""
    position, middle = work.surface.point.position, Float4(0.5, 0.5, light_choice, 0.5)
    number, sample = sample_light(
        scene, work.other, position, lit_side(work), path.ray.time, middle
    )
    light = scene.lights.lights[number]
    if not sample.pdf > 0 or light.kind == LightKind.WORLD:
        return 1.0
    reflected = evaluate_bsdf(work.bsdf, sample.direction, light.visibility).value
    worth = max_component(abs(reflected * path.throughput)) * (4 * PI * _RAYS_IF_EVEN)
    size_sr = 0.0 if sample.is_delta else 1 / sample.pdf
    room = min(MAX_CURVE_SHADOWS, MAX_LIGHT_SAMPLES // params.light_samples)
    fewest = clamp(size_sr / _WIDE_SR, _FEWEST_RAYS, 1.0)
    return clamp(worth, fewest, clamp(size_sr / _DISTINCT_SR, 1.0, room))
