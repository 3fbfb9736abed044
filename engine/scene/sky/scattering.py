"""Clear skies, from sunlight scattered in a model of the atmosphere.

The atmospheres and the numbers of steps are those of Blender's Sky Texture, so that skies agree.
Lengths are in kilometres, from the centre of the Earth.
"""

import math
from typing import NamedTuple

import numpy as np

from ..black_body import planck
from ..observer import observer_xyz
from .table import COLUMNS, ROWS, Sky, direction_at, table_directions


class Atmosphere(NamedTuple):
    sun_elevation_rad: float
    altitude_km: float
    air: float  # These three scale the density of each constituent.
    aerosol: float
    ozone: float


def _exit_distance(radius: np.ndarray | float, cosine: np.ndarray, top: float) -> np.ndarray:
    return np.sqrt(np.maximum(top**2 - radius**2 * (1 - cosine**2), 0)) - radius * cosine


def _radius_along(radius: np.ndarray | float, cosine: np.ndarray, far: np.ndarray) -> np.ndarray:
    return np.sqrt(radius**2 + far * (far + 2 * radius * cosine))


def _meets_ground(radius: np.ndarray | float, cosine: np.ndarray, ground: float) -> np.ndarray:
    return (cosine < 0) & (radius**2 * (1 - cosine**2) <= ground**2)


def _lerp(a: np.ndarray, b: np.ndarray, t: np.ndarray) -> np.ndarray:
    return a + (b - a) * t[..., None]


def _rayleigh_phase(cosine: np.ndarray) -> np.ndarray:
    return 3 / (16 * np.pi) * (1 + cosine**2)


def _henyey_greenstein(cosine: np.ndarray, g: float) -> np.ndarray:
    return (1 - g * g) / (4 * np.pi * (1 + g * g - 2 * g * cosine) ** 1.5)


class _SingleScattering:
    """Sunlight scattered once (Nishita et al. 1993), at 21 wavelengths."""

    GROUND, TOP, STEPS = 6360.0, 6420.0, 32
    WAVELENGTHS_NM = np.linspace(380, 780, 21)
    SUNLIGHT = 1.791 * planck(WAVELENGTHS_NM, 5778) / planck(500.0, 5778)
    RAYLEIGH = 1.80984e-2 * (500 / WAVELENGTHS_NM) ** 4
    MIE, MIE_ANISOTROPY = 2e-2, 0.76
    OZONE = 1e-6 * np.array(
        [3, 6, 20, 73, 201, 404, 636, 967, 1548, 2090, 2461, 2736, 2151, 1591, 1124, 735, 465, 331,
         225, 149, 168]
    )  # fmt: skip
    EXTINCTION = np.stack([RAYLEIGH, np.full(21, 1.11 * MIE), OZONE])

    def __init__(self, atmosphere: Atmosphere) -> None:
        self.atmosphere = atmosphere

    def densities(self, radius: np.ndarray) -> np.ndarray:
        height = np.maximum(radius - self.GROUND, 0)
        ozone = np.maximum(1 - abs(height - 25) / 15, 0)
        return (
            np.stack([np.exp(-height / 8), np.exp(-height / 1.2), ozone], -1) * self.atmosphere[2:]
        )

    def depths(self, radius: np.ndarray, cosine: np.ndarray) -> np.ndarray:
        """Each constituent's amount along a ray to space, by Gauss-Laguerre quadrature."""
        nodes, weights = np.polynomial.laguerre.laggauss(8)
        unit = _exit_distance(radius, cosine, self.TOP)[..., None] / 25
        radii = _radius_along(radius[..., None], cosine[..., None], unit * nodes)
        return (weights * np.exp(nodes)) @ self.densities(radii) * unit

    def bake(self) -> Sky:
        eye = self.GROUND + np.clip(self.atmosphere.altitude_km, 0.001, 59.999)
        sun, views = direction_at(self.atmosphere.sun_elevation_rad), table_directions()
        above, below = views[ROWS // 2 :], views[: ROWS // 2]
        rise, towards_sun = above[:, :1, 2], above @ sun
        g = self.MIE_ANISOTROPY
        mie_phase = _henyey_greenstein(towards_sun, g) * 1.5 * (1 + towards_sun**2) / (2 + g * g)
        air = _rayleigh_phase(towards_sun)[..., None] * self.RAYLEIGH
        haze = mie_phase[..., None] * self.MIE
        step = _exit_distance(eye, rise, self.TOP) / self.STEPS
        spectrum, crossed = np.zeros_like(air), 0.0
        for index in range(self.STEPS):
            far = step * (index + 0.5)
            radius = _radius_along(eye, rise, far)
            sun_height = (eye * sun[2] + far * towards_sun) / radius
            amounts = self.densities(radius) * step[..., None]
            crossed += amounts
            light = np.exp(-(crossed + self.depths(radius, sun_height)) @ self.EXTINCTION)
            light[_meets_ground(radius, sun_height, self.GROUND)] = 0
            spectrum += light * (amounts[..., :1] * air + amounts[..., 1:2] * haze)
        to_xyz = observer_xyz(self.WAVELENGTHS_NM) * (self.SUNLIGHT * 20)[:, None]
        radiance = spectrum @ to_xyz
        ground = radiance[:1] * np.maximum(1 + 2.5 * below[..., 2:], 0) ** 3

        def sunlight(elevation: float) -> np.ndarray:
            depths = self.depths(np.array(eye), np.sin(np.array(max(elevation, 0))))
            return np.exp(-depths[:2] @ self.EXTINCTION[:2]) @ to_xyz  # Blender omits the ozone.

        return Sky(np.vstack([ground, radiance]), sunlight)


class _MultipleScattering:
    """With a fit for repeated scattering (García Liñán 2023), at 630, 560, 490 and 430 nm."""

    GROUND, TOP, STEPS = 6371.0, 6471.0, 64
    SUNLIGHT = np.array([1.679, 1.828, 1.986, 1.307])
    RAYLEIGH = np.array([6.605e-3, 1.067e-2, 1.842e-2, 3.156e-2])
    HAZE_SCATTERING = 1.3681 * np.array([1.5908e-2, 1.7711e-2, 2.0942e-2, 2.4033e-2])
    HAZE_ABSORPTION = 1.3681 * np.array([2.8722e-4, 4.6168e-4, 7.9706e-4, 1.3578e-3])
    OZONE = 334.5 * 3.78547 * np.array([3.472e-5, 3.914e-5, 1.349e-5, 1.103e-6])
    EXTINCTION = np.stack([RAYLEIGH, HAZE_SCATTERING + HAZE_ABSORPTION, OZONE])
    SKYLIGHT = 0.02 * np.array([0.217, 0.347, 0.594, 1.0])
    GROUND_ALBEDO, HAZE_ANISOTROPY = 0.3, 0.8
    TO_XYZ = np.array(
        [[53.3869, 22.9813, 0], [43.9048, 71.3478, 0.1025], [1.6137, 18.423, 31.7429],
         [20.7627, 2.3614, 110.4801]]
    )  # fmt: skip
    ALTITUDES, ANGLES = 64, 256

    def __init__(self, atmosphere: Atmosphere) -> None:
        self.atmosphere = atmosphere
        radii = np.linspace(self.GROUND, self.TOP, self.ALTITUDES)
        sun_heights = np.linspace(-1, 1, self.ANGLES)
        self.transmittances = np.array(
            [self.transmittance(radius, sun_heights) for radius in radii]
        )

    def densities(self, radius: np.ndarray) -> np.ndarray:
        height = np.maximum(radius - self.GROUND, 1e-4)
        air = np.exp(-0.07771971 * height**1.16364243)
        ozone = np.exp(-((np.log(height) - 3.22261) ** 2) / 0.18) / height
        return np.stack([air, np.exp(-height / 0.73), ozone], axis=-1) * self.atmosphere[2:]

    def transmittance(self, radius: float, cosine: np.ndarray) -> np.ndarray:
        step = _exit_distance(radius, cosine, self.TOP)[..., None] / self.STEPS
        radii = _radius_along(radius, cosine[..., None], step * (np.arange(self.STEPS) + 0.5))
        return np.exp(-(self.densities(radii).sum(axis=-2) * step) @ self.EXTINCTION)

    def sun_share(self, radius: np.ndarray, sun_height: np.ndarray) -> np.ndarray:
        """The share of sunlight that reaches a point, interpolated from the table."""
        level = (radius - self.GROUND) / (self.TOP - self.GROUND) * (self.ALTITUDES - 1)
        row, up = np.divmod(np.clip(level, 0, self.ALTITUDES - 1.001), 1)
        column, across = np.divmod(np.clip(sun_height + 1, 0, 1.9999) * (self.ANGLES - 1) / 2, 1)
        index, table = (row * self.ANGLES + column).astype(int), self.transmittances.reshape(-1, 4)
        lower, upper = (
            _lerp(table[first], table[first + 1], across) for first in (index, index + self.ANGLES)
        )
        return _lerp(lower, upper, up)

    def scattered_before(self, radius: np.ndarray, sun_height: np.ndarray) -> np.ndarray:
        """Light that reaches a point from the ground and from the rest of the sky."""
        ground, zenith = np.array([[self.GROUND]]), np.array([[1.0]])
        share = (1 - np.sqrt(np.maximum(1 - (self.GROUND / radius) ** 2, 0))) / 2
        between = self.sun_share(ground, zenith) / np.maximum(self.sun_share(radius, zenith), 1e-30)
        lit = self.sun_share(ground, sun_height) * (share * sun_height)[..., None]
        skylight = self.SKYLIGHT / (1 + 5 * np.exp(-17.92 * sun_height))[..., None]
        return skylight + lit * (between * self.GROUND_ALBEDO / np.pi)

    def bake(self) -> Sky:
        eye = self.GROUND + float(np.clip(self.atmosphere.altitude_km, 0.001, 99.999))
        sun, views = direction_at(self.atmosphere.sun_elevation_rad), table_directions()
        rise, towards_sun = views[:, :1, 2], views @ sun
        air_phase = _rayleigh_phase(towards_sun)[..., None]
        haze_phase = _henyey_greenstein(towards_sun, self.HAZE_ANISOTROPY)[..., None]
        to_ground = -2 * eye * rise - _exit_distance(eye, rise, self.GROUND)  # The nearer root.
        to_space = _exit_distance(eye, rise, self.TOP)
        step = np.where(_meets_ground(eye, rise, self.GROUND), to_ground, to_space) / self.STEPS
        spectrum, left = np.zeros((ROWS, COLUMNS, 4)), 1.0
        for index in range(self.STEPS):
            far = step * (index + 0.5)
            radius = _radius_along(eye, rise, far)
            sun_height = (eye * sun[2] + far * towards_sun) / radius
            densities = self.densities(radius)
            extinction = np.maximum(densities @ self.EXTINCTION, 1e-7)
            through = np.exp(-extinction * step[..., None])
            seen = left * (1 - through) / extinction  # Exact within an even step (Hillaire 2016).
            air = seen * densities[..., :1] * self.RAYLEIGH
            haze = seen * densities[..., 1:2] * self.HAZE_SCATTERING
            spectrum += self.sun_share(radius, sun_height) * (air * air_phase + haze * haze_phase)
            spectrum += self.scattered_before(radius, sun_height) * (air + haze)
            left *= through
        to_xyz = self.TO_XYZ * self.SUNLIGHT[:, None]
        return Sky(
            spectrum @ to_xyz,
            lambda elevation: self.transmittance(eye, np.sin(np.array(elevation))) @ to_xyz,
            -math.acos(self.GROUND / eye),
        )


def scattering_sky(atmosphere: Atmosphere, is_multiple: bool) -> Sky:
    return (_MultipleScattering if is_multiple else _SingleScattering)(atmosphere).bake()
