"""Lookups in a sparse grid give what interpolating the dense voxels gives."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from plain_scenes import cube, placement
from voxel_rig import look_up

from seidel.engine.render.farm.digest import digest
from seidel.engine.scene.voxels.bricks import from_dense
from seidel.engine.scene.voxels.description import Flow, Voxels

SHAPE = (140, 21, 13)  # More than one block, and no whole number of bricks.


def volume(*channels, **settings):
    grids = tuple(from_dense(values, np.eye(4)) for values in channels)
    return replace(cube(), voxels=Voxels({"density": grids}, **settings))


def patchy(seed=0):
    values = np.random.default_rng(seed).random(SHAPE)
    values[16:40], values[48:64] = 0, 0.25
    return values


def points(count=500):
    return np.random.default_rng(1).uniform(-3, np.add(SHAPE, 3), (count, 3))


def tent(distance):
    return (1 - abs(distance)).clip(0)


def b_spline(distance):
    return ((2 - abs(distance)).clip(0) ** 3 - 4 * tent(distance) ** 3) / 6


def convolved(values, positions, weight):
    x, y, z = (weight(p[:, None] - np.arange(n)) for p, n in zip(positions.T, SHAPE, strict=True))
    return np.einsum("pi,pj,pk,ijk->p", x, y, z, values, optimize=True)


@pytest.mark.parametrize(("is_cubic", "weight"), [(False, tent), (True, b_spline)])
def test_a_lookup_is_the_voxels_convolved_with_its_kernel(is_cubic, weight):
    found = look_up(volume(patchy(), is_cubic=is_cubic), points())
    expected = convolved(patchy(), points(), weight)
    assert np.allclose(found[:, :3], expected[:, None], atol=1e-4)
    assert (found[:, 3] == 1).all()


def test_a_vector_has_three_channels_and_a_colour_is_divided_by_its_weight():
    x, y, z, weight = map(patchy, range(4))
    expected = np.column_stack([convolved(each, points(), tent) for each in (x, y, z)])
    assert np.allclose(look_up(volume(x, y, z), points())[:, :3], expected, atol=1e-4)
    colours = look_up(volume(0.2 * weight, 0.5 * weight, weight, weight), [(5.5, 5.5, 5.5)])
    assert np.allclose(colours, (0.2, 0.5, 1, 1), atol=1e-3)


def test_a_grid_that_is_absent_is_zero_in_every_lane():
    assert not look_up(volume(patchy()), points(), "flame").any()
    assert not look_up(cube(), points()).any()


def test_wild_voxels_and_wild_positions_read_as_zero():
    values = np.ones((8, 8, 8))
    values[1, 1, 1], values[2, 2, 2], values[3, 3, 3] = np.nan, np.inf, -3e38
    wild = [(1, 1, 1), (2, 2, 2), (3, 3, 3), (np.nan,) * 3, (1e30, 0, 0), (0, -np.inf, 0)]
    assert not look_up(volume(values), wild)[:, 0].any()
    assert look_up(volume(values), [(5, 5, 5)])[0, 0] == pytest.approx(1)


def test_even_bricks_store_no_voxels():
    values = np.ones((64, 64, 64))
    values[9, 9, 9] = 2
    assert len(from_dense(values, np.eye(4)).levels) == 2  # The brick of zeros, and one more.


@pytest.mark.parametrize("is_cubic", [False, True])
def test_a_footprint_finds_a_lone_voxel_within_it_and_none_far_beyond(is_cubic):
    values = np.zeros(SHAPE)
    values[127, 8, 7] = 3
    placed = {"at": (1, 2, 3), "scale": (0.1, 0.2, 0.4), "aim": (2, 1, -1)}
    wisp = (placement(**placed) @ (127, 8, 7, 1))[:3]
    ways = np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if any(way)])
    ways = ways / np.linalg.norm(ways, axis=1, keepdims=True)
    mesh = volume(values, is_cubic=is_cubic)
    assert np.allclose(look_up(mesh, wisp + ways * 4.99, footprint=5.0, **placed)[:, 0], 3)
    assert not look_up(mesh, wisp + ways * 14, footprint=5.0, **placed)[:, 0].any()


@pytest.mark.parametrize("time", [0.0, 0.5, 0.9])
def test_an_even_velocity_carries_the_volume_along(time):
    velocity = tuple(from_dense(np.full(SHAPE, speed), np.eye(4)) for speed in (4, 0, -1))
    mesh = volume(patchy(), flow=Flow(velocity, scale=2, still_time=0.5))
    inner = np.random.default_rng(2).uniform((6, 1, 2), (130, 19, 10), (200, 3))
    expected = convolved(patchy(), inner - np.multiply((4, 0, -1), 2 * (time - 0.5)), tent)
    assert np.allclose(look_up(mesh, inner, time=time)[:, 0], expected, atol=1e-4)
    assert (look_up(mesh, inner, footprint=1e-3)[:, 0] >= expected - 1e-4).all()


def test_grids_survive_a_pickle_and_enter_a_digest():
    mesh = volume(patchy())
    copy = pickle.loads(pickle.dumps(mesh))
    assert np.array_equal(look_up(copy, points()), look_up(mesh, points()))
    assert digest(copy) == digest(mesh) != digest(volume(patchy(1)))
