"""A prescription as the table that the lens kernels trace, and tracing it from NumPy."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ...kernels.cameras.lens.trace import (
    IOR_TERMS,
    LANES,
    LOST,
    LensSurface,
    Profile,
    RayPacket,
    trace_packets,
)
from ...kernels.sampling.wavelengths import LONGEST_NM, SHORTEST_NM
from ...optics.glass import D_LINE_NM, Glass
from ...optics.prescription import Prescription, Surface, media_in_front


@dataclass(frozen=True)
class Iris:
    radius_mm: float
    blades: int = 0
    rotation_rad: float = 0.0

    @property
    def area_mm2(self) -> float:
        return float(np.pi * self.radius_mm**2 * np.sinc(2 / self.blades if self.blades else 0.0))


@dataclass(frozen=True)
class TracedRays:
    position: np.ndarray  # (..., 3).
    direction: np.ndarray
    is_traced: np.ndarray  # Whether it met and left every surface, inside the rim or not.
    is_inside: np.ndarray  # Whether it cleared the rims and the iris.
    is_obscured: np.ndarray


def chroma_of(wavelength_nm: ArrayLike) -> np.ndarray:
    """Buchdahl's chromatic coordinate, as the kernel `chromatic_coordinate` gives it."""
    offset_um = (np.asarray(wavelength_nm) - D_LINE_NM) / 1000
    return offset_um / (1 + 2.5 * offset_um)


def surface_table(
    lens: Prescription, film_distance_mm: float, iris: Iris, towards_film: bool = False
) -> np.ndarray:
    """`LensSurface`s in the order that rays meet them: from the film, unless told otherwise."""
    table = LensSurface.zeros(len(lens.surfaces))
    table[:] = _shapes(lens, towards_film)
    table["vertex_z"] += film_distance_mm
    stop = lens.stop_index if towards_film else len(table) - 1 - lens.stop_index
    table["iris_radius"][stop] = iris.radius_mm
    if iris.blades:
        angles = iris.rotation_rad + np.arange(iris.blades) * 2 * np.pi / iris.blades
        normals = np.column_stack([np.cos(angles), np.sin(angles)]).ravel()
        edge_distance_mm = iris.radius_mm * np.cos(np.pi / iris.blades)
        table["blades"][stop] = iris.blades
        table["blade_normals"][stop, : len(normals)] = normals / edge_distance_mm
    return table


def trace(
    surfaces: np.ndarray, position: ArrayLike, direction: ArrayLike, chroma: ArrayLike = 0.0
) -> TracedRays:
    """Rays of any shape, with x, y and z along the last axis."""
    position, direction = np.broadcast_arrays(position, direction)
    shape = position.shape[:-1]
    count = int(np.prod(shape))
    packets = RayPacket.zeros(-(-count // LANES))

    def packed(values: ArrayLike) -> np.ndarray:
        return np.resize(np.broadcast_to(values, shape), (len(packets), LANES))

    def unpacked(values: np.ndarray) -> np.ndarray:
        return values.ravel()[:count].reshape(shape)

    for axis, name in enumerate("xyz"):
        packets["position"][name] = packed(position[..., axis])
        packets["direction"][name] = packed(direction[..., axis])
    packets["chroma"] = packed(chroma)
    trace_packets(surfaces, packets)
    rim_reach = unpacked(packets["rim_reach"])
    return TracedRays(
        position=np.stack([unpacked(packets["position"][name]) for name in "xyz"], axis=-1),
        direction=np.stack([unpacked(packets["direction"][name]) for name in "xyz"], axis=-1),
        is_traced=rim_reach < LOST / 2,
        is_inside=np.maximum(rim_reach, unpacked(packets["iris_reach"])) <= 1,
        is_obscured=unpacked(packets["obscured"]) > 0,
    )


def trace_from_film(
    surfaces: np.ndarray, film_mm: ArrayLike, sines: ArrayLike, chroma: ArrayLike = 0.0
) -> TracedRays:
    """Film points and direction sines are complex numbers, x + iy."""
    film_mm, sines = np.broadcast_arrays(film_mm, sines)
    cosines = np.sqrt(np.maximum(1 - abs(sines) ** 2, 0.0))
    position = np.stack([film_mm.real, film_mm.imag, np.zeros(film_mm.shape)], axis=-1)
    return trace(surfaces, position, np.stack([sines.real, sines.imag, cosines], axis=-1), chroma)


@lru_cache(maxsize=16)
def _shapes(lens: Prescription, towards_film: bool) -> np.ndarray:
    """The table with its last vertex at z = 0, and no iris."""
    table = LensSurface.zeros(len(lens.surfaces))
    vertex_z, heading = lens.length_mm, -1.0
    for row, surface, in_front in zip(
        table, lens.surfaces, media_in_front(lens.surfaces), strict=True
    ):
        _set_shape(row, surface)
        row["vertex_z"] = vertex_z
        behind = -heading if surface.is_mirror else heading
        if towards_film:
            row["heading_in"], row["heading_out"] = heading, behind
            row["ior_ratio"] = _ior_ratio(in_front, surface.glass)
        else:
            row["heading_in"], row["heading_out"] = -behind, -heading
            row["ior_ratio"] = _ior_ratio(surface.glass, in_front)
        vertex_z, heading = vertex_z - surface.thickness_mm, behind
    return table if towards_film else table[::-1]


def _set_shape(row: np.void, surface: Surface) -> None:
    """A prescription's axis points at the film and ours away from it, so sags change sign."""
    rim_mm = surface.diameter_mm / 2
    row["curvature"] = -surface.curvature
    row["stretch"] = 1 + surface.conic
    row["curved_x"], row["curved_y"] = surface.is_curved_in("X"), surface.is_curved_in("Y")
    row["rim_radius"] = rim_mm
    row["obscured_radius"] = surface.obscuration_mm / 2
    if any(surface.aspheric):
        terms = [-a * rim_mm ** (2 * power) for power, a in enumerate(surface.aspheric, start=1)]
        sag_mm = -surface.sag_mm(rim_mm, surface.cylinder or "X")
        row["profile"] = Profile.ASPHERE
        row["aspheric_terms"] = len(terms)
        row["aspheric"][: len(terms)] = terms
        row["nearest_sphere_curvature"] = 2 * sag_mm / (rim_mm**2 + sag_mm**2)
    elif surface.conic or surface.cylinder:
        row["profile"] = Profile.CONIC


@lru_cache(maxsize=512)
def _ior_ratio(before: Glass, after: Glass) -> np.ndarray:
    """The ratio of two iors, as a polynomial in chroma that is exact at the d line."""
    wavelengths_nm = np.linspace(SHORTEST_NM, LONGEST_NM, 33)
    at_d_line = before.ior / after.ior
    change = before.ior_at(wavelengths_nm) / after.ior_at(wavelengths_nm) - at_d_line
    powers = chroma_of(wavelengths_nm)[:, None] ** np.arange(1, IOR_TERMS)
    return np.append(at_d_line, np.linalg.lstsq(powers, change, rcond=None)[0])
