"""Each phase function is a density, and is sampled in proportion to itself."""

import numpy as np
import pytest

from seidel.engine.compiler import Array, Vec3, entry, local
from seidel.engine.kernels.closure import Closure
from seidel.engine.kernels.kinds import ClosureKind
from seidel.engine.kernels.sampling.sobol import hashed_uniforms, mix_seed
from seidel.engine.kernels.volumes.phase import (
    Phase,
    add_phase_lobe,
    clear_phase,
    evaluate_phase,
    sample_phase,
)

FORWARD = Vec3(0.0, 0.0, 1.0)
DRAINE, FOURNIER_FORAND = ClosureKind.DRAINE_VOLUME, ClosureKind.FOURNIER_FORAND_VOLUME


@entry
def scatter(
    closures: Array[Closure], sampled: Array[Vec3], given: Array[Vec3], pdfs: Array[float]
) -> None:
    phase = local(Phase)
    clear_phase(phase)
    for index in range(len(closures)):
        add_phase_lobe(phase, closures[index])
    for index in range(len(sampled)):
        randoms = Vec3(hashed_uniforms(mix_seed(1, index)))
        sampled[index] = sample_phase(phase, FORWARD, randoms, mix_seed(2, index))
    for index in range(len(given)):
        pdfs[index] = evaluate_phase(phase, FORWARD, given[index])[1]


def angles_and_shares(*lobes):
    """Sampled angles; and the share of the density in 40 bins, finer towards the forward peak."""
    closures = Closure.zeros(len(lobes))
    for closure, fields in zip(closures, lobes, strict=True):
        for name, value in {"weight": 1, "color": 1, **fields}.items():
            closure[name] = value
    edges = np.linspace(0, 1, 40 * 500 + 1) ** 3 * np.pi
    middles = (edges[1:] + edges[:-1]) / 2
    given = np.column_stack([np.sin(middles), 0 * middles, np.cos(middles)]).astype(np.float32)
    sampled, pdfs = np.zeros((200_000, 3), np.float32), np.zeros(len(given), np.float32)
    scatter(closures, sampled, given, pdfs)
    shares = pdfs * 2 * np.pi * -np.diff(np.cos(edges))
    angles = np.arctan2(np.hypot(sampled[:, 0], sampled[:, 1]), sampled[:, 2])
    return angles, edges[::500], shares.reshape(40, -1).sum(axis=1)


@pytest.mark.parametrize(
    "lobes",
    [
        *([{"kind": DRAINE, "anisotropic": g}] for g in (-0.9, 0.0, 1e-5, 0.4, 0.99)),
        [{"kind": DRAINE, "alpha": 1}],
        [{"kind": DRAINE, "anisotropic": 0.5, "alpha": 250}],
        [{"kind": FOURNIER_FORAND, "ior": 1.33, "backscatter": 0.1}],
        [{"kind": FOURNIER_FORAND, "ior": 1.1, "backscatter": 0.02}],
        [{"kind": DRAINE, "anisotropic": 0.9}, {"kind": DRAINE, "alpha": 3, "color": (2, 0, 4)}],
    ],
)
def test_samples_follow_the_density(lobes):
    angles, edges, shares = angles_and_shares(*lobes)
    assert shares.sum() == pytest.approx(1, abs=0.002)
    counts, expected = np.histogram(angles, edges)[0], shares * len(angles)
    kept = expected > 10
    kept[0] = False  # Fournier and Forand's peak is infinite, so midpoints cannot sum it.
    statistic = ((counts - expected)[kept] ** 2 / expected[kept]).sum()
    assert statistic < kept.sum() + 4 * np.sqrt(2 * kept.sum())


@pytest.mark.parametrize("g", [-0.6, 0.3, 0.9])
def test_anisotropy_is_the_mean_cosine(g):
    angles, _, _ = angles_and_shares({"kind": DRAINE, "anisotropic": g})
    assert np.cos(angles).mean() == pytest.approx(g, abs=0.005)


def test_backscatter_is_the_share_that_turns_back():
    angles, _, _ = angles_and_shares({"kind": FOURNIER_FORAND, "ior": 1.2, "backscatter": 0.15})
    assert (angles > np.pi / 2).mean() == pytest.approx(0.15, abs=0.003)
