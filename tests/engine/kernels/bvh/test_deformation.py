"""At a ray's time, what deforms is where a still copy of that pose would be."""

import dataclasses

import numpy as np
import pytest
from plain_scenes import Stage, diffuse, emission, mesh, spheres, square, strands
from ray_rig import cast, count_hits

from seidel.engine.errors import SeidelError
from seidel.engine.kernels.kinds import PrimitiveKind
from seidel.engine.scene.description import Deformation


def scattered(kind, rng):
    points = rng.normal(size=(200, 1, 3)) + 0.3 * rng.normal(size=(200, 3, 3))
    if kind == PrimitiveKind.TRIANGLE:
        return mesh(points.reshape(-1, 3), np.arange(600).reshape(-1, 3))
    if kind == PrimitiveKind.SPHERE:
        return spheres(points.reshape(-1, 3), 0.1)
    return strands(points, 0.05, primitive=kind)


@pytest.mark.parametrize("kind", PrimitiveKind)
@pytest.mark.parametrize("time", [0.0, 0.3, 0.875, 1.0])
def test_hits_match_those_of_the_pose(kind, time):
    rng = np.random.default_rng(0)
    shape = scattered(kind, rng)
    moves = rng.normal(size=(5, 600, 3)).astype(np.float32) * 0.2 + np.float32(
        [[[1]], [[0]], [[-1]], [[1]], [[2]]]
    )
    swells = None if shape.radii is None else rng.uniform(0, 0.03, (5, 600)).astype(np.float32)
    weights = np.maximum(1 - abs(np.arange(5) - 4 * time), 0).astype(np.float32)
    posed = dataclasses.replace(
        shape,
        positions=shape.positions + np.tensordot(weights, moves, 1),
        radii=None if swells is None else shape.radii + weights @ swells,
    )
    moving = dataclasses.replace(shape, deformation=Deformation(moves, radii=swells))
    still, blurred = (Stage().add(each, diffuse(), (1, 0, 0), 0.8) for each in (posed, moving))
    rays = rng.normal(size=(2, 1000, 3))
    expected = cast(still, *rays)
    assert np.isfinite(expected).mean() > 0.05
    assert cast(blurred, *rays, time=time) == pytest.approx(expected, abs=1e-3)
    assert count_hits(blurred, *rays, time=time).sum() == pytest.approx(
        count_hits(still, *rays).sum(), rel=0.02
    )


def test_a_growing_emitter_lights_a_floor_by_its_mean_area():
    """From a side of 0 to 0.04, so a third of its last area. It is small enough to be a point."""
    panel = square()
    growth = Deformation(np.stack([-panel.positions, panel.positions]))
    stage = Stage(eye=(0, -0.2, 0.2), focal_length_mm=500).add(square(), diffuse(1.0))
    stage.add(dataclasses.replace(panel, deformation=growth), emission(1000.0), (0, 0, 1), 0.01)
    assert stage.render(64, size=8).mean() == pytest.approx(1000 * 0.04**2 / 3 / np.pi, rel=0.01)


def test_poses_that_are_not_finite_are_not_hit():
    moves = np.zeros((3, 4, 3), np.float32)
    moves[0, 3] = np.nan
    stage = Stage().add(dataclasses.replace(square(), deformation=Deformation(moves)), diffuse())
    rays = np.array([(0.5, -0.5, 1), (-0.5, 0.5, 1)]), np.tile((0, 0, -1.0), (2, 1))
    assert cast(stage, *rays, time=0.2).tolist() == [1, np.inf]
    assert cast(stage, *rays, time=0.8).tolist() == [1, 1]


def test_poses_of_another_size_are_refused():
    wrong = dataclasses.replace(square(), deformation=Deformation(np.zeros((3, 2, 3), np.float32)))
    with pytest.raises(SeidelError, match="poses"):
        Stage().add(wrong, diffuse()).render(1)
