"""Integrates the albedo, sheen and thin-film tables of engine/kernels/bsdf, in about a minute.

Run it with any Python that has NumPy. It shares no code with the kernels, so the furnace tests
check each against the other. The grids are the ones that Cycles uses, so both interpolate alike.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
SQUARE_SIZE = 32
CUBE_SIZE = 16
FACET_COUNT = 4181  # A Fibonacci number, for the lattice.
FIBRE_COSINES = 124
FIBRE_AZIMUTHS = 128
FIBRE_MODES = 8
FIBRE_DOUBLINGS = 16
THIN_FILM_SIZE = 512
THIN_FILM_RANGE_NM = 9600.0
XYZ_TO_REC709 = np.array(
    [[3.2405, -1.5371, -0.4985], [-0.9693, 1.8760, 0.0416], [0.0556, -0.2040, 1.0572]]
)


def fresnel(cosine: np.ndarray, eta: float) -> np.ndarray:
    root = np.sqrt(np.maximum(eta**2 - 1 + cosine**2, 0))
    s, p = (cosine - root) / (cosine + root), (eta**2 * cosine - root) / (eta**2 * cosine + root)
    return (s**2 + p**2) / 2


def whitening(cosine: np.ndarray, eta: float) -> np.ndarray:
    """The Fresnel factor on a scale from its value at normal incidence to 1."""
    f0 = ((eta - 1) / (eta + 1)) ** 2
    return np.clip((fresnel(cosine, eta) - f0) / (1 - f0), 0, 1)


class VisibleFacets:
    """Evenly spread visible GGX normals: one row of them for each viewing cosine."""

    def __init__(self, roughness: float, cosines: np.ndarray) -> None:
        self.alpha = max(roughness, 1e-4) ** 2
        self.view_z = np.maximum(cosines, 1e-4)[:, None]
        view_x = np.sqrt(1 - self.view_z**2)
        stretched = np.hypot(view_x * self.alpha, self.view_z)
        steps = np.arange(FACET_COUNT) + 0.5
        z = 1 - steps / FACET_COUNT * (1 + self.view_z / stretched)
        around = np.sqrt(1 - z**2) * np.exp(1j * steps * np.pi * (5**0.5 - 1))
        sideways = (around + view_x * self.alpha / stretched) * self.alpha
        z += self.view_z / stretched
        size = np.hypot(abs(sideways), z)
        self.facet_z = z / size
        self.cosine = np.maximum(sideways.real / size * view_x + self.facet_z * self.view_z, 1e-9)
        self.reflected_z = 2 * self.cosine * self.facet_z - self.view_z

    def unshadowed(self, height: np.ndarray) -> np.ndarray:
        """The chance that a ray at this cosine leaves without meeting another facet."""

        def smith(z: np.ndarray) -> np.ndarray:
            return np.sqrt(1 + self.alpha**2 * (1 / np.clip(z, 1e-9, 1) ** 2 - 1)) / 2

        return (height > 0) * (0.5 + smith(self.view_z)) / (smith(self.view_z) + smith(height))

    def mirror_albedo(self) -> np.ndarray:
        return self.unshadowed(self.reflected_z).mean(axis=1)

    def glass_albedo(self, eta: float) -> np.ndarray:
        inner = np.sqrt(np.maximum(1 - (1 - self.cosine**2) / eta**2, 0))
        depth = self.view_z / eta + (inner - self.cosine / eta) * self.facet_z
        reflected = fresnel(self.cosine, eta)
        total = reflected * self.unshadowed(self.reflected_z)
        return (total + (1 - reflected) * self.unshadowed(depth)).mean(axis=1)

    def mean_reflecting(self, values: np.ndarray) -> np.ndarray:
        """The mean over facets, counting 0 for those that reflect below the surface."""
        return (values * (self.reflected_z > 0)).mean(axis=1)


def hemisphere_mean(function: Callable[[np.ndarray], np.ndarray]) -> float:
    """The cosine-weighted mean of a function of the cosine."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    cosines = (nodes + 1) / 2
    return float(function(cosines) @ (weights * cosines))


def columns(*values: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*values), axis=-1)


def mirror_row(roughness: float, size: int) -> np.ndarray:
    facets = VisibleFacets(roughness, np.linspace(0, 1, size))
    mean = hemisphere_mean(lambda cosines: VisibleFacets(roughness, cosines).mirror_albedo())
    schlick = facets.mean_reflecting((1 - facets.cosine) ** 5)
    return columns(facets.mirror_albedo(), mean, schlick, 0.0)


def layer_row(eta: float, roughness: float) -> np.ndarray:
    facets = VisibleFacets(roughness, np.linspace(0, 1, CUBE_SIZE))
    row = mirror_row(roughness, CUBE_SIZE)
    row[:, 2] = facets.mean_reflecting(whitening(facets.cosine, eta))
    row[:, 3] = hemisphere_mean(lambda cosines: whitening(cosines, eta))
    return row


def glass_row(eta: float, roughness: float) -> np.ndarray:
    def albedo_and_mean(eta: float) -> tuple[np.ndarray, float]:
        def albedo(cosines: np.ndarray) -> np.ndarray:
            return VisibleFacets(roughness, cosines).glass_albedo(eta)

        return albedo(np.linspace(0, 1, CUBE_SIZE)), hemisphere_mean(albedo)

    return columns(*albedo_and_mean(eta), *albedo_and_mean(1 / eta))


def cube(row: Callable[[float, float], np.ndarray]) -> np.ndarray:
    """Over ior, roughness and cosine. The ior's axis is the fourth root of its reflectance."""
    steps = np.linspace(0, 1, CUBE_SIZE)
    amplitudes = np.clip(steps, 1e-4, 0.99) ** 2
    return np.array(
        [[row((1 + a) / (1 - a), roughness) for roughness in steps] for a in amplitudes]
    )


def thin_film() -> np.ndarray:
    """The colour of the cosine and of the sine of each path difference's phase, in white light."""
    knots_nm, *xyz = np.loadtxt(ROOT / "engine/scene/cie_1931.csv", delimiter=",").T
    wavelengths_nm = np.arange(knots_nm[0], knots_nm[-1])
    rgb = XYZ_TO_REC709 @ [np.interp(wavelengths_nm, knots_nm, curve) for curve in xyz]
    turns = np.linspace(0, THIN_FILM_RANGE_NM, THIN_FILM_SIZE)[:, None] / wavelengths_nm
    phasors = np.exp(2j * np.pi * turns) @ (rgb.T / rgb.sum(axis=1))
    phasors[-1] = 0  # Thicker films show no fringes.
    return np.pad([phasors.real, phasors.imag], ((0, 0), (0, 0), (0, 1)))


def fibre_reflection(roughness: float) -> tuple[np.ndarray, np.ndarray]:
    """A unit slab of upright SGGX fibres (Zeltner et al. 2022), solved by doubling a thin layer.

    Returns cosines, and the reflected density as Fourier modes of the azimuth: (mode, out, in).
    """
    cosines = np.arange(1, FIBRE_COSINES + 1) / FIBRE_COSINES
    widths = np.append(np.ones(FIBRE_COSINES - 1), 0.5) / FIBRE_COSINES
    widths[0] *= 1.5
    sines, thinness = np.sqrt(1 - cosines**2), roughness**2
    azimuths = (np.arange(FIBRE_AZIMUTHS) + 0.5) * np.pi / FIBRE_AZIMUTHS
    modes = np.cos(np.outer(azimuths, np.arange(FIBRE_MODES)))
    sideways = abs(sines[:, None, None] * np.exp(1j * azimuths) - sines[:, None]) ** 2

    def phase(upwards: np.ndarray) -> np.ndarray:
        squared = upwards[..., None] ** 2
        flakes = ((sideways + squared + 1e-12) / (sideways + squared / thinness**2 + 1e-12)) ** 2
        return np.moveaxis(flakes @ modes, -1, 0) * widths[:, None]

    back, on = phase(cosines[:, None] + cosines), phase(cosines[:, None] - cosines)
    collisions = np.hypot(sines, thinness * cosines) / cosines / 2**FIBRE_DOUBLINGS
    scale = collisions / (back[0] + on[0]).sum(axis=0)
    reflected, transmitted = back * scale, on * scale + np.diag(1 - collisions)
    for _ in range(FIBRE_DOUBLINGS):
        between = np.linalg.solve(np.eye(FIBRE_COSINES) - reflected @ reflected, transmitted)
        reflected, transmitted = (
            reflected + transmitted @ reflected @ between,
            transmitted @ between,
        )
    return cosines, reflected / widths[:, None]


def sheen() -> np.ndarray:
    """The scale, shear and albedo of the transformed cosine nearest to the fibres, by L3 error."""
    steps = np.maximum(np.linspace(0, 1, SQUARE_SIZE), 0.01)
    polar, azimuth = (np.arange(32) + 0.5) * np.pi / 64, (np.arange(16) + 0.5) * np.pi / 16
    x, y = (np.outer(np.sin(polar), part(azimuth)) for part in (np.cos, np.sin))
    z = np.cos(polar)[:, None]
    orders = np.arange(FIBRE_MODES)[:, None]
    harmonics = np.cos(orders * (azimuth + np.pi)) * np.where(orders, 2, 1) / (2 * np.pi)
    moves = np.stack(np.meshgrid([0, -1, 1], [0, -1, 1]), axis=-1).reshape(-1, 1, 2)

    def resampling(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
        return np.transpose([np.interp(wanted, known, row) for row in np.eye(len(known))])

    # Each roughness starts from the fit of the next rougher, as log(scale) and shear / scale.
    fits, rows = np.zeros((SQUARE_SIZE, 2)), []
    for roughness in steps[::-1]:
        cosines, density = fibre_reflection(roughness)
        density = density @ resampling(steps, cosines).T
        albedo = (density[0].sum(axis=0) + (density[0, 0] - density[0, -1]) / 2) / FIBRE_COSINES
        target = (resampling(z[:, 0], cosines) @ density).T @ harmonics / albedo[:, None, None]
        for stride in 0.3 * 0.85 ** np.arange(40):
            trials = fits + moves * stride
            scale, lean = np.exp(trials[..., 0, None, None]), trials[..., 1, None, None]
            lobe = z / np.pi * (scale / (scale**2 * ((x + lean * z) ** 2 + y * y) + z * z)) ** 2
            errors = (abs(lobe - target) ** 3).sum(axis=(2, 3))
            fits = trials[errors.argmin(axis=0), np.arange(SQUARE_SIZE)]
        scale = np.exp(fits[:, 0])
        rows.append(columns(scale, scale * fits[:, 1], albedo, 0.0))
    return np.array(rows[::-1])


def main() -> None:
    mirror = np.array([mirror_row(r, SQUARE_SIZE) for r in np.linspace(0, 1, SQUARE_SIZE)])
    np.savez(
        ROOT / "engine/kernels/bsdf/tables.npz",
        mirror=mirror.astype(np.float16),
        layer=cube(layer_row).astype(np.float16),
        glass=cube(glass_row).astype(np.float16),
        sheen=sheen().astype(np.float16),
        thin_film=thin_film().astype(np.float16),
        thin_film_range_nm=THIN_FILM_RANGE_NM,
    )


if __name__ == "__main__":
    main()
