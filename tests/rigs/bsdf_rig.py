"""Builds a BSDF from socket values, and samples or evaluates it for arrays of inputs."""

import math

import numpy as np

from seidel.engine.compiler import Array, Struct, Vec3, entry
from seidel.engine.kernels import bsdf as kernels
from seidel.engine.kernels.bsdf import Bsdf, BsdfSample, BsdfValue
from seidel.engine.kernels.closure import Closure
from seidel.engine.kernels.geometry.ray import RayHistory
from seidel.engine.kernels.geometry.tables import ShadingPoint
from seidel.engine.kernels.kinds import ClosureKind, RayKind

UP = (0.0, 0.0, 1.0)
DEFAULTS = {
    "weight": 1.0,
    "color": (1, 1, 1),
    "ior": 1.5,
    "alpha": 1.0,
    "specular_ior_level": 0.5,
    "specular_tint": (1, 1, 1),
    "coat_tint": (1, 1, 1),
    "coat_ior": 1.5,
    "sheen_tint": (1, 1, 1),
    "sheen_roughness": 0.5,
    "thin_film_ior": 1.33,
}


class SampleSlot(Struct):
    sample: BsdfSample


class ValueSlot(Struct):
    value: BsdfValue


@entry
def _sample_all(bsdf: Bsdf, randoms: Array[Vec3], adjoint: bool, out: Array[SampleSlot]) -> None:
    for index in range(len(out)):
        if adjoint:
            out[index].sample = kernels.sample_bsdf_adjoint(bsdf, randoms[index])
        else:
            out[index].sample = kernels.sample_bsdf(bsdf, randoms[index])


@entry
def _evaluate_all(bsdf: Bsdf, directions: Array[Vec3], kinds: int, out: Array[ValueSlot]) -> None:
    for index in range(len(out)):
        out[index].value = kernels.evaluate_bsdf(bsdf, directions[index], kinds)


def closure(kind, **sockets):
    return Closure(kind=ClosureKind[kind], **DEFAULTS | sockets)


def direction(degrees, azimuth_degrees=20.0):
    """A unit vector at an angle from +z."""
    polar, azimuth = math.radians(degrees), math.radians(azimuth_degrees)
    sine = math.sin(polar)
    return np.array([sine * math.cos(azimuth), sine * math.sin(azimuth), math.cos(polar)])


def point_seen_from(outgoing, normal=UP):
    """On a face in the plane z = 0 whose front is above it."""
    side = math.copysign(1, outgoing[2])
    return ShadingPoint(
        outgoing=outgoing,
        normal=np.multiply(normal, side),
        geometric_normal=np.multiply(UP, side),
        is_backfacing=side < 0,
        history=RayHistory(kind=RayKind.CAMERA),
    )


class Surface:
    """The BSDF of some closures for one outgoing direction."""

    def __init__(self, closures, outgoing, normal=UP, wavelength_nm=0.0, outside_ior=1.0, **point):
        """`point` replaces fields of the `ShadingPoint`."""
        self.closures = Closure.zeros(len(closures))  # The BSDF points into this.
        for name in Closure.layout().fields:
            self.closures[name] = [getattr(one, name) for one in closures]
        self.point = point_seen_from(outgoing, normal).replace(**point)
        self.bsdf = Bsdf()
        kernels.build_bsdf(self.bsdf, self.closures, self.point, wavelength_nm, outside_ior)

    def sample(self, randoms, adjoint=False):
        out = SampleSlot.zeros(len(randoms))
        _sample_all(self.bsdf, np.ascontiguousarray(randoms, np.float32), adjoint, out)
        return out["sample"]

    def evaluate(self, directions, kinds=RayKind.ALL):
        out = ValueSlot.zeros(len(directions))
        _evaluate_all(self.bsdf, np.ascontiguousarray(directions, np.float32), kinds, out)
        return out["value"]

    def albedo(self, seed, count=2500):
        samples = self.sample(shifted(even_randoms(count), seed))
        return samples["weight"].mean(axis=0, dtype=np.float64)


def even_randoms(count):
    """Well spread points in the unit cube (a Kronecker sequence)."""
    steps = np.arange(count)[:, None] + 0.5
    return np.minimum(steps * [1 / count, 0.7548776662466927, 0.5698402909980532] % 1, 1 - 2**-24)


def shifted(randoms, seed):
    """A random shift makes runs independent (Cranley and Patterson 1976)."""
    return (randoms + np.random.default_rng(seed).random(3)) % 1 * (1 - 2**-24)


def sphere_grid(rows, columns):
    """The centres of equal cells: `rows` in z, from below, by `columns` in azimuth."""
    z = ((np.arange(rows) + 0.5) / rows * 2 - 1)[:, None]
    around = np.sqrt(1 - z * z) * np.exp(
        1j * ((np.arange(columns) + 0.5) / columns - 0.5) * math.tau
    )
    return np.stack(np.broadcast_arrays(around.real, around.imag, z), axis=-1).reshape(-1, 3)


ROWS, COLUMNS, FINER = 12, 16, 32
GRID = sphere_grid(ROWS * FINER, COLUMNS * FINER).astype(np.float32)
CELL_SOLID_ANGLE = 4 * math.pi / len(GRID)


def assert_samples_follow_the_density(surface, count=40_000):
    """Pearson's chi-square, with one more cell for failures and deltas."""
    samples = surface.sample(np.random.default_rng(1).random((count, 3), np.float32))
    x, y, z = samples["direction"][(samples["pdf"] > 0) & ~samples["is_delta"]].T
    bounds = [(-1, 1), (-math.pi, math.pi)]
    observed = np.histogram2d(z.clip(-1, 1), np.arctan2(y, x), (ROWS, COLUMNS), bounds)[0]
    density = surface.evaluate(GRID)["pdf"].reshape(ROWS, FINER, COLUMNS, FINER)
    expected = density.sum(axis=(1, 3), dtype=np.float64) * CELL_SOLID_ANGLE * count
    large = expected >= 5
    observed = np.append(observed[large], count - observed[large].sum())
    expected = np.append(expected[large], count - expected[large].sum())
    statistic = ((observed - expected) ** 2 / np.maximum(expected, 5)).sum()
    freedom = len(expected) - 1
    assert statistic < freedom + 5 * math.sqrt(2 * freedom), surface.point.outgoing
