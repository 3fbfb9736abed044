"""The medium under a surface, given the colour and the radius that an artist asks for.

Each method follows Cycles, so that a material keeps its look.
"""

import math

import numpy as np

from ...compiler import Spectrum, exp, inline, maximum, minimum, noinline, sqrt, where, with_lane
from ..closure import SubsurfaceMethod
from ..vector_math import PI

# The older methods' radius is that of a blur, which is about this many mean free paths.
BLUR_RADIUS_PATHS = 4 * PI
_HIGHEST_ALBEDO = 0.999999
_BISECTIONS = 12
# Cycles' fit for its older walks, after Wrenninge et al. 2017. It has six parameters, and each row
# gives one as a polynomial in the anisotropy, lowest power first. Rows 1 and 4 are exponents.
_FIT = np.array([
    1.8260523782, -1.28451056436, -1.79904629312, 9.19393289202,
    -22.8215585862, 32.0234874259, -23.6264803333, 7.21067002658,
    0.0, 31.1491581433, -201.847017512, 841.576016723,
    -2018.09288505, 2731.71560286, -1935.41424244, 559.009054474,
    1.09686102424, -0.394704063468, 1.05258115941, -8.83963712726,
    28.8643230661, -46.8802913581, 38.5402837518, -12.7181042538,
    0.496310210422, 0.360146581622, -2.15139309747, 17.8896899217,
    -55.2984010333, 82.065982243, -58.5106008578, 15.8478295021,
    0.0, 76.7316253952, -594.356773233, 2448.8834203,
    -5576.68528998, 7116.60171912, -4763.54467887, 1303.5318055,
    2.40602999408, -2.51814844609, 9.18494908356, -79.2191708682,
    259.082868209, -403.613804597, 302.85712436, -87.4370473567,
], np.float32)  # fmt: skip
_FIT_TERMS = 8


@inline
def _fit_parameter(row: int, g: float) -> float:
    value = 0.0
    for term in range(_FIT_TERMS):
        value = value * g + _FIT[_FIT_TERMS * (row + 1) - 1 - term]
    return value


@noinline
def _fitted_albedo(colour: Spectrum, g: float) -> Spectrum:
    dark_slope = 4.98511194385 + 0.127355959438 * exp(_fit_parameter(1, g))
    light_slope = 4.23190299701 + 0.00310603949088 * exp(_fit_parameter(4, g))
    albedo = colour
    for channel in range(3):
        level = colour[channel]
        dark = _fit_parameter(0, g) * math.atan(dark_slope * level) ** _fit_parameter(2, g)
        light = _fit_parameter(3, g) * math.atan(light_slope * level) ** _fit_parameter(5, g)
        albedo = with_lane(albedo, channel, dark + (light - dark) * sqrt(sqrt(level)))
    return albedo


@inline
def _van_de_hulst_albedo(colour: Spectrum, g: float) -> Spectrum:
    """Inverts the reflectance of a half-space (d'Eon 2022, eq. 53.7)."""
    root = sqrt(9.59217 + colour * (41.6808 + 17.7126 * colour))
    similarity = (4.09712 + 4.20863 * colour - root) ** 2
    return (1 - similarity) / (1 - g * similarity)


@noinline
def _diffusion_lengths_per_path(colour: Spectrum, ior: float) -> Spectrum:
    """Finds the reduced albedo at which a dipole has this colour (Jensen et al. 2001)."""
    reflected = -1.440 / ior**2 + 0.710 / ior + 0.668 + 0.0636 * ior
    boundary = 4 / 3 * (1 + reflected) / (1 - reflected)
    albedo, step = Spectrum(0.5), 0.25
    for _ in range(_BISECTIONS - 1):
        decay = sqrt(3 * (1 - albedo))
        reflectance = 0.5 * albedo * (1 + exp(-boundary * decay)) * exp(-decay)
        albedo += where(reflectance < colour, Spectrum(step), -step)
        step /= 2
    return sqrt(3 * (1 - where(colour < 0.995, albedo, _HIGHEST_ALBEDO)))


@inline
def walk_coefficients(
    method: SubsurfaceMethod, colour: Spectrum, radius: Spectrum, g: float, ior: float
) -> tuple[Spectrum, Spectrum]:
    """The extinction coefficient, and the albedo of a single scattering."""
    if method == SubsurfaceMethod.RANDOM_WALK_SKIN:
        radius *= _diffusion_lengths_per_path(colour, ior)
    elif method == SubsurfaceMethod.RANDOM_WALK_LEGACY:
        radius *= 1 / BLUR_RADIUS_PATHS
    if method == SubsurfaceMethod.RANDOM_WALK or g < 0:
        albedo = _van_de_hulst_albedo(colour, g)
    else:
        albedo, radius = _fitted_albedo(colour, g), radius * (1 - g)
    return 1 / maximum(radius, 1e-16), minimum(maximum(albedo, 0.0), _HIGHEST_ALBEDO)
