"""The bvh finds what testing every triangle finds, and lets nothing through the cracks."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_scenes import Stage, ball, diffuse, mesh
from ray_rig import cast

from seidel.engine.compiler import Array, Int4, aligned_zeros, entry, pick_bytes
from seidel.engine.kernels.bvh.sorting import descending_order
from seidel.engine.kernels.bvh.state import Traversal
from seidel.engine.kernels.bvh.traverse import (
    find_any_within,
    find_nearest_within,
    find_next,
)
from seidel.engine.kernels.kinds import RayKind
from seidel.engine.kernels.scene import Scene
from seidel.engine.scene.build import SceneBuilder


def brute_force(stage, origins, directions):
    """The test of Möller and Trumbore 1997, in doubles."""
    placed = zip(stage.objects, stage.matrices, strict=True)
    a, b, c = np.concatenate(
        [(o.mesh.positions @ m[:3, :3].T + m[:3, 3])[o.mesh.triangles] for o, m in placed]
    ).transpose(1, 0, 2)
    p, s = np.cross(directions[:, None], c - a), origins[:, None] - a
    q = np.cross(s, b - a)
    with np.errstate(all="ignore"):
        scale = 1 / (p * (b - a)).sum(2)
        u, v = (s * p).sum(2) * scale, (directions[:, None] * q).sum(2) * scale
        t = (q * (c - a)).sum(2) * scale
        return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf).min(axis=1)


def soup(rng, count, size=0.3):
    corners = rng.normal(size=(count, 1, 3)) + size * rng.normal(size=(count, 3, 3))
    return mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))


@given(
    seed=st.integers(0, 999),
    count=st.integers(1, 120),
    copies=st.integers(1, 6),
    flattens=st.booleans(),
)
def test_hits_match_brute_force(seed, count, copies, flattens):
    rng, stage = np.random.default_rng(seed), Stage()
    shared = soup(rng, count)
    for shape in [soup(rng, count)] + [shared] * copies:
        scale = rng.uniform(0.3, 2, 3) * rng.choice([-1, 1], 3)
        stage.add(shape, diffuse(), rng.normal(size=3), scale, rng.normal(size=3))
    origins, directions = rng.normal(size=(2, 60, 3))
    expected = brute_force(stage, origins, directions)
    assert cast(stage, origins, directions, flattens) == pytest.approx(expected, rel=1e-3, abs=1e-4)
    any_hit = cast(stage, origins, directions, flattens, stop_at_first=True)
    assert (np.isfinite(any_hit) == np.isfinite(expected)).all()


@entry
def trace_within(scene: Scene, rays: Array[Traversal], counts: Array[int]) -> None:
    """Counts all the hits of each ray, and then finds its nearest."""
    find_any_within(scene.geometry, scene.bvh, rays)
    has_more = True
    while has_more:
        has_more = False
        for index in range(len(rays)):
            rays[index].wants_next = rays[index].hit.instance >= 0
            counts[index] += rays[index].wants_next
            has_more |= rays[index].wants_next
        find_next(scene.geometry, scene.bvh, rays)
    find_nearest_within(scene.geometry, scene.bvh, rays)


def test_a_ray_within_an_instance_meets_all_of_it_and_nothing_else():
    waxy = diffuse()
    vars(waxy)["traces_own_surface"] = True
    stage = Stage().add(ball(8), diffuse(), scale=1.5)
    stage.add(ball(40), waxy, scale=2, visibility=RayKind.GLOSSY).add(ball(8), diffuse(), scale=3)
    directions = np.random.default_rng(0).normal(size=(100, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    states, counts = Traversal.zeros(100), np.zeros(100, np.int64)
    rays = states["ray"]
    rays["origin"], rays["direction"], rays["max_distance"] = -5 * directions, directions, 1e30
    rays["visibility"], rays["skipped_instance"], rays["skipped_triangle"] = RayKind.CAMERA, 1, -1
    trace_within(SceneBuilder().build(stage.description()).tables, states, counts)
    assert (counts == 2).all()
    assert states["hit"]["distance"] == pytest.approx(3, abs=0.005)


@entry
def sort_rows(rows: Array[Int4], counts: Array[int]) -> None:
    for index in range(len(rows)):
        order, counts[index] = descending_order(rows[index])
        rows[index] = pick_bytes(rows[index], order)


def test_children_are_sorted_whatever_their_ties_and_misses():
    keys = np.array([*itertools.product((-1, 0, 5, 70_000, 2**30), repeat=4)], np.int32)
    rows, counts = aligned_zeros(keys.size, np.int32).reshape(-1, 4), np.zeros(len(keys), np.int64)
    rows[:] = keys
    sort_rows(rows, counts)
    assert (rows == -np.sort(-keys, axis=1)).all()
    assert (counts == (keys >= 0).sum(axis=1)).all()


@pytest.mark.parametrize("flattens", [True, False])
def test_a_ray_along_an_axis_or_far_from_the_origin_slips_between_no_boxes(flattens):
    rng, centre = np.random.default_rng(2), np.array([300.0, -200.0, 100.0])
    stage = Stage().add(ball(20), diffuse(), centre, 0.01)
    directions = rng.normal(size=(20_000, 3)) * rng.integers(2, size=(20_000, 3))
    directions = directions[directions.any(axis=1)]
    origins = centre + rng.integers(-2, 3, directions.shape) * 0.002
    assert np.isfinite(cast(stage, origins, directions, flattens)).all()


def test_a_tree_built_by_several_threads_among_instances_is_whole():
    rng, small = np.random.default_rng(0), ball(24)
    stage = Stage().add(soup(rng, 70_000, 0.02), diffuse())
    for at in rng.normal(size=(3, 3)):
        stage.add(small, diffuse(), at, 0.3)
    origins, directions = rng.normal(size=(2, 24, 3))
    expected = brute_force(stage, origins, directions)
    assert cast(stage, origins, directions) == pytest.approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("flattens", [True, False])
def test_no_ray_leaks_through_an_edge_or_a_vertex(flattens):
    rng, shape = np.random.default_rng(1), ball(20)
    stage = Stage().add(shape, diffuse(), (3, -2, 5), (1, 2, 0.7), aim=(0, 0, 0))
    matrix = stage.matrices[0]
    edges = (shape.positions @ matrix[:3, :3].T + matrix[:3, 3])[shape.triangles[:, :2]]
    edges = edges[rng.integers(len(edges), size=40_000)]
    along = rng.random((len(edges), 1)) * rng.integers(2, size=(len(edges), 1))
    origins = matrix[:3, 3] + rng.uniform(-0.3, 0.3, (len(edges), 3))
    targets = edges[:, 0] * (1 - along) + edges[:, 1] * along
    assert np.isfinite(cast(stage, origins, targets - origins, flattens)).all()


def test_piled_and_ever_smaller_triangles_stay_within_the_stack():
    sizes = np.repeat(0.7 ** np.arange(-60, 150), 40)
    corners = np.array([(1, 1, 1), (2, 1, 1), (1, 2, 1)]) * sizes[:, None, None]
    stage = Stage().add(
        mesh(corners.reshape(-1, 3), np.arange(3 * len(sizes)).reshape(-1, 3)), diffuse()
    )
    assert cast(stage, np.array([[1.2, 1.2, 0.99]]), np.array([[0, 0, 1.0]])) == pytest.approx(
        0.01, 1e-3
    )
