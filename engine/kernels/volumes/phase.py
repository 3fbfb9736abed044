"""Phase functions: the directions into which a volume scatters.

An angle θ from straight on is given as its haversine, sin²(θ/2). Unlike the cosine, that keeps its
precision in the sharp forward peak.
"""

from typing import Annotated

from ...compiler import Array, Int32, Struct, Vec3, inline, kernel, log, maximum, noinline, sqrt
from ..closure import Closure
from ..kinds import ClosureKind
from ..sampling.distributions import sample_cone
from ..sampling.sobol import hashed_uniform
from ..spectrum import BLACK, Spectrum
from ..vector_math import PI, average, clamp, dot, lerp

MAX_PHASE_LOBES = 8  # Further ones scatter as the last of these does.
_LARGEST_ANISOTROPY = 0.999
_LEAST_HAVERSINE = 1e-12
_BISECTIONS = 22
_POLE_WIDTH = 0.03  # Fournier and Forand's formulas are 0 / 0 at δ = 1, so they are bridged there.


class PhaseLobe(Struct):
    scattering: Spectrum  # Per unit length.
    kind: ClosureKind
    # Draine 2003. It is Henyey-Greenstein at α = 0, and Rayleigh at α = 1 and g = 0.
    g: float
    alpha: float
    # Fournier and Forand 1994: δ straight back, the exponent ν, and the size of the last term.
    backward_delta: float
    exponent: float
    backward_term: float


class Phase(Struct):
    """The phase functions at a point, each with its scattering coefficient."""

    scattering: Spectrum  # Their sum.
    count: Int32
    lobes: Annotated[Array[PhaseLobe], MAX_PHASE_LOBES]


@inline
def clear_phase(phase: Phase) -> None:
    phase.scattering, phase.count = BLACK, 0


@inline
def copy_phase(copy: Phase, phase: Phase) -> None:
    copy.scattering, copy.count = phase.scattering, phase.count
    for index in range(phase.count):
        copy.lobes[index] = phase.lobes[index]


@noinline
def _set_fournier_forand(lobe: PhaseLobe, ior: float, backscatter: float) -> None:
    delta = 4 / (3 * max(ior - 1, 1e-3) ** 2)
    sideways = delta / 2 if abs(delta / 2 - 1) > 1e-3 else 1.001
    exponent = -log(2 * min(abs(backscatter), 0.499) * (sideways - 1) + 1) / log(sideways)
    lobe.backward_delta, lobe.exponent = delta, exponent
    lobe.backward_term = (delta**-exponent - 1) / (delta - 1) if delta != 1 else -exponent


@inline
def add_phase_lobe(phase: Phase, closure: Closure) -> None:
    scattering = maximum(closure.color, 0.0) * closure.weight
    if not average(scattering) > 0:
        return
    phase.scattering += scattering
    if phase.count == MAX_PHASE_LOBES:
        phase.lobes[MAX_PHASE_LOBES - 1].scattering += scattering
        return
    lobe = phase.lobes[phase.count]
    phase.count += 1
    lobe.scattering, lobe.kind, lobe.alpha = scattering, closure.kind, max(closure.alpha, 0.0)
    lobe.g = clamp(closure.anisotropic, -_LARGEST_ANISOTROPY, _LARGEST_ANISOTROPY)
    if closure.kind == ClosureKind.FOURNIER_FORAND_VOLUME:
        _set_fournier_forand(lobe, closure.ior, closure.backscatter)


@inline
def haversine_between(first: Vec3, second: Vec3) -> float:
    apart = first - second
    return min(0.25 * dot(apart, apart), 1.0)


@inline
def henyey_greenstein(g: float, haversine: float) -> float:
    spread = max((1 - g) ** 2 + 4 * g * haversine, 1e-12)
    return (1 - g * g) / (4 * PI * spread * sqrt(spread))


@inline
def sample_henyey_greenstein(g: float, u: float) -> float:
    """A haversine. This form of the inverse has no pole at g = 0."""
    scale = 1 / (1 - g + 2 * g * u)
    return min(0.5 * (1 - g) ** 2 * (1 - u) * scale * ((1 + g) * scale + 1), 1.0)


@inline
def _draine_factor(alpha: float, haversine: float) -> float:
    return 1 + alpha * (1 - 2 * haversine) ** 2


@kernel
def _fournier_forand_terms(lobe: PhaseLobe, haversine: float) -> tuple[float, float]:
    delta, exponent = lobe.backward_delta * haversine, lobe.exponent
    power, cosine = delta**exponent, 1 - 2 * haversine
    below, power_below = 1 - delta, 1 - power
    peak = exponent * below - power_below + (delta * power_below - exponent * below) / haversine
    density = peak / (4 * PI * below * below * power)
    share = (1 - power * delta - power_below * haversine) / (below * power)
    density += lobe.backward_term * (3 * cosine * cosine - 1) / (16 * PI)
    return density, share + lobe.backward_term * cosine * (1 - cosine * cosine) / 8


@noinline
def _fournier_forand(lobe: PhaseLobe, haversine: float) -> tuple[float, float]:
    """The density, and the share that is scattered by less (Mobley et al. 2002)."""
    haversine = max(haversine, _LEAST_HAVERSINE)
    from_pole = (lobe.backward_delta * haversine - 1) / _POLE_WIDTH
    if abs(from_pole) >= 1:
        return _fournier_forand_terms(lobe, haversine)
    before = _fournier_forand_terms(lobe, (1 - _POLE_WIDTH) / lobe.backward_delta)
    after = _fournier_forand_terms(lobe, (1 + _POLE_WIDTH) / lobe.backward_delta)
    between = (from_pole + 1) / 2
    return lerp(before[0], after[0], between), lerp(before[1], after[1], between)


@kernel
def evaluate_phase(phase: Phase, direction: Vec3, onward: Vec3) -> tuple[Spectrum, float]:
    """The scattering coefficient for each steradian, and the density of `sample_phase`."""
    haversine, total = haversine_between(direction, onward), BLACK
    for index in range(phase.count):
        lobe = phase.lobes[index]
        if lobe.kind == ClosureKind.FOURNIER_FORAND_VOLUME:
            density = max(_fournier_forand(lobe, haversine)[0], 0.0)
        else:
            density = henyey_greenstein(lobe.g, haversine)
            if lobe.alpha > 0:
                mean_factor = 1 + lobe.alpha * (1 + 2 * lobe.g**2) / 3
                density *= _draine_factor(lobe.alpha, haversine) / mean_factor
        total += lobe.scattering * density
    return total, average(total) / max(average(phase.scattering), 1e-37)


@noinline
def _sample_fournier_forand(lobe: PhaseLobe, u: float) -> float:
    """Bisects on a log scale, since much of the light turns by under a degree."""
    low, high = _LEAST_HAVERSINE, 1.0
    for _ in range(_BISECTIONS):
        middle = sqrt(low * high)
        if _fournier_forand(lobe, middle)[1] < u:
            low = middle
        else:
            high = middle
    return sqrt(low * high)


@inline
def _sample_draine(lobe: PhaseLobe, u: float, seed: int) -> float:
    """Rejects samples of Henyey-Greenstein. At least one in three is kept."""
    haversine, draw = sample_henyey_greenstein(lobe.g, u), 0
    while hashed_uniform(seed, draw) * (1 + lobe.alpha) > _draine_factor(lobe.alpha, haversine):
        haversine = sample_henyey_greenstein(lobe.g, hashed_uniform(seed, draw + 1))
        draw += 2
    return haversine


@kernel
def sample_phase(phase: Phase, direction: Vec3, randoms: Vec3, seed: int) -> Vec3:
    """x and y give the direction, and z picks the lobe. The phase must have one."""
    remaining, index = randoms.z * average(phase.scattering), 0
    while index < phase.count - 1 and remaining >= average(phase.lobes[index].scattering):
        remaining -= average(phase.lobes[index].scattering)
        index += 1
    lobe = phase.lobes[index]
    if lobe.kind == ClosureKind.FOURNIER_FORAND_VOLUME:
        haversine = _sample_fournier_forand(lobe, randoms.x)
    else:
        haversine = _sample_draine(lobe, randoms.x, seed)
    return sample_cone(direction, 2.0, haversine, randoms.y)
