"""Integrals that are too slow to do at each hit. scripts/make_bsdf_tables.py writes them."""

from pathlib import Path

import numpy as np

from ...compiler import Array, Float4, inline, kernel, load_lanes, sqrt
from ..spectrum import Spectrum
from ..vector_math import locate

with np.load(Path(__file__).with_name("tables.npz")) as _file:
    _MIRROR, _LAYER, _GLASS, _SHEEN, _THIN_FILM = (
        _file[name].astype(np.float32).ravel()
        for name in ("mirror", "layer", "glass", "sheen", "thin_film")
    )
    SQUARE_SIZE, CUBE_SIZE, THIN_FILM_SIZE = (
        _file[name].shape[1] for name in ("mirror", "layer", "thin_film")
    )
    THIN_FILM_RANGE_NM = float(_file["thin_film_range_nm"])


@inline
def _along_row(table: Array[float], cell: int, fraction: float) -> Float4:
    first = load_lanes(Float4, table, 4 * cell)
    return first + (load_lanes(Float4, table, 4 * cell + 4) - first) * fraction


@inline
def _in_square(
    table: Array[float], size: int, square: int, roughness: float, cosine: float
) -> Float4:
    row, row_fraction = locate(roughness, size - 1)
    column, column_fraction = locate(cosine, size - 1)
    cell = (square * size + row) * size + column
    first = _along_row(table, cell, column_fraction)
    return first + (_along_row(table, cell + size, column_fraction) - first) * row_fraction


@inline
def _in_cube(table: Array[float], eta: float, roughness: float, cosine: float) -> Float4:
    """The ior's axis is the fourth root of the reflectance at normal incidence."""
    square, fraction = locate(sqrt(abs(eta - 1) / (eta + 1)), CUBE_SIZE - 1)
    first = _in_square(table, CUBE_SIZE, square, roughness, cosine)
    return first + (_in_square(table, CUBE_SIZE, square + 1, roughness, cosine) - first) * fraction


@kernel
def mirror_albedo(roughness: float, cosine: float) -> tuple[float, float, float]:
    """White GGX's albedo, its mean over all directions, and the mean of Schlick's (1 - cos)⁵."""
    cell = _in_square(_MIRROR, SQUARE_SIZE, 0, roughness, cosine)
    return cell.x, cell.y, cell.z


@kernel
def layer_albedo(eta: float, roughness: float, cosine: float) -> Float4:
    """White GGX's albedo and its mean, then a dielectric's Fresnel factor and its mean.

    The last two run from 0 at the reflectance of normal incidence to 1 at full reflection.
    """
    return _in_cube(_LAYER, eta, roughness, cosine)


@kernel
def glass_albedo(eta: float, roughness: float, cosine: float) -> tuple[float, float]:
    """What clear GGX glass reflects and refracts in one bounce, and the mean of that."""
    cell = _in_cube(_GLASS, eta, roughness, cosine)
    return (cell.x, cell.y) if eta > 1 else (cell.z, cell.w)


@kernel
def sheen_fit(roughness: float, cosine: float) -> tuple[float, float, float]:
    """The scale and the shear that turn a cosine lobe into a layer of fibres, and its albedo."""
    cell = _in_square(_SHEEN, SQUARE_SIZE, 0, roughness, cosine)
    return cell.x, cell.y, cell.z


@kernel
def interference_colour(path_difference_nm: float) -> tuple[Spectrum, Spectrum]:
    """The cosine and the sine of a phase delay, each averaged over white light in Rec. 709."""
    cell, fraction = locate(path_difference_nm / THIN_FILM_RANGE_NM, THIN_FILM_SIZE - 1)
    cosine, sine = (
        _along_row(_THIN_FILM, cell, fraction),
        _along_row(_THIN_FILM, THIN_FILM_SIZE + cell, fraction),
    )
    return Spectrum(cosine), Spectrum(sine)
