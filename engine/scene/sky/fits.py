"""Skies that are formulas fitted to simulations, with Blender's exposures."""

import math
from pathlib import Path

import numpy as np

from .table import Sky, direction_at, table_directions

UP = np.array([0.0, 0.0, 1.0])
HOSEK_EXPOSURE = math.tau / 683
# Polynomials in turbidity and the sun's zenith angle (Preetham et al. 1999, appendix 2).
PEREZ = np.array([
    [[0.1787, -0.3554, -0.0227, 0.1206, -0.067], [-1.463, 0.4275, 5.3251, -2.5771, 0.3703]],
    [[-0.0193, -0.0665, -0.0004, -0.0641, -0.0033], [-0.2592, 0.0008, 0.2125, -0.8989, 0.0452]],
    [[-0.0167, -0.095, -0.0079, -0.0441, -0.0109], [-0.2608, 0.0092, 0.2102, -1.6537, 0.0529]],
])  # fmt: skip
ZENITH_CHROMATICITY = np.array([
    [[0.00166, -0.00375, 0.00209, 0], [-0.02903, 0.06377, -0.03202, 0.00394],
     [0.11693, -0.21196, 0.06052, 0.25886]],
    [[0.00275, -0.0061, 0.00317, 0], [-0.04214, 0.0897, -0.04153, 0.00516],
     [0.15346, -0.26756, 0.0667, 0.26688]],
])  # fmt: skip
PREETHAM_EXPOSURE = 0.06  # Blender's, per kilocandela a square metre.


def preetham_sky(sun_elevation_rad: float, turbidity: float) -> Sky:
    a, b, c, d, e = (PEREZ[:, 0] * turbidity + PEREZ[:, 1]).T

    def perez(views: np.ndarray) -> np.ndarray:
        cosine = np.clip(views @ direction_at(sun_elevation_rad), -1, 1)[..., None]
        glow = 1 + c * np.exp(d * np.arccos(cosine)) + e * cosine**2
        return (1 + a * np.exp(np.minimum(b / np.maximum(views[..., 2:], 0.001), 50))) * glow

    angle = math.pi / 2 - sun_elevation_rad
    chi = (4 / 9 - turbidity / 120) * 2 * sun_elevation_rad
    luminance = (4.0453 * turbidity - 4.971) * math.tan(chi) - 0.2155 * turbidity + 2.4192
    chromaticity = ZENITH_CHROMATICITY @ angle ** np.arange(4)[::-1] @ (turbidity**2, turbidity, 1)
    values = (
        np.array([luminance * PREETHAM_EXPOSURE, *chromaticity])
        * perez(table_directions())
        / perez(UP)
    )
    luminances, x, y = np.moveaxis(values, -1, 0)
    return Sky(np.stack([x, y, 1 - x - y], axis=-1) * (luminances / y)[..., None])


def hosek_wilkie_sky(sun_elevation_rad: float, turbidity: float, ground_albedo: float) -> Sky:
    """The model of Hosek and Wilkie (2012). The letters are the paper's coefficients."""
    table = np.loadtxt(Path(__file__).parent / "hosek_wilkie.csv", delimiter=",")
    elevation = min(max(sun_elevation_rad, 0), math.pi / 2)
    t = (elevation / (math.pi / 2)) ** (1 / 3)
    by_elevation = [math.comb(5, k) * t**k * (1 - t) ** (5 - k) for k in range(6)]
    by_turbidity = np.maximum(1 - abs(np.arange(1, 11) - np.clip(turbidity, 1, 10)), 0)
    weights = np.einsum(
        "a,t,e->ate", [1 - ground_albedo, ground_albedo], by_turbidity, by_elevation
    )
    fit = np.einsum("ate,catep->pc", weights, table.reshape(3, 2, 10, 6, 10))
    a, b, c, d, e, f, g, i, h, mean = fit

    views = table_directions()
    height = np.maximum(views[..., 2:], 0.001)
    cosine = np.clip(views @ direction_at(elevation), -1, 1)[..., None]
    halo = (1 + cosine**2) / (1 + h * h - 2 * h * cosine) ** 1.5
    glow = c + d * np.exp(e * np.arccos(cosine)) + f * cosine**2 + g * halo + i * np.sqrt(height)
    return Sky((1 + a * np.exp(b / (height + 0.01))) * glow * mean * HOSEK_EXPOSURE)
