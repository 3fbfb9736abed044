"""Photons light the surface that they landed on, all of it, and no other."""

import math

import numpy as np
import pytest
from plain_scenes import Stage, ball, cube, diffuse, glass, material, mesh, placement, square

from seidel.engine.kernels.kinds import ClosureKind, RayKind
from seidel.engine.scene.description import LampKind
from seidel.engine.scene.materials.description import MaterialDescription
from studio.noise import assert_agree

UNSEEN = RayKind.ALL & ~RayKind.CAMERA
BLUR_BIAS = 0.005  # Photons are gathered over more than a pixel, which blurs edges of light.


def joined(*parts):
    """One mesh of several, each given as a mesh and the arguments of `placement`."""
    positions, triangles = [], []
    for shape, *where in parts:
        matrix = placement(*where)
        triangles.append(shape.triangles + sum(map(len, positions)))
        positions.append(shape.positions @ matrix[:3, :3].T + matrix[:3, 3])
    return mesh(np.concatenate(positions), np.concatenate(triangles))


def veil(opacity):
    shaders = [
        (ClosureKind.DIFFUSE, {"color": 0.5, "weight": opacity}),
        (ClosureKind.TRANSPARENT, {"color": 1.0, "weight": 1 - opacity}),
    ]
    return MaterialDescription("Veil", shaders)


def by_photons_and_directly(build, sun=(-1, 0, 2)):
    """Runs in the sun, with and without a pane of index 1 that leaves it all to photons."""
    pictures = []
    for has_pane in True, False:
        stage = Stage((0, -0.001, 3), focal_length_mm=100).light(
            LampKind.SUN, math.pi, sun, (0, 0, 0)
        )
        build(stage)
        if has_pane:
            centre = np.multiply(sun, 4 / np.linalg.norm(sun))
            stage.add(square(), glass(1.0), centre, 1.5, (0, 0, 0), visibility=UNSEEN)
        pictures.append(stage.runs(256, max_depth=1 + has_pane))
    return pictures


def assert_same_mean(runs, expected, columns=slice(None), **limits):
    means = (each.map(lambda picture: picture[:, columns].mean()) for each in (runs, expected))
    assert_agree(*means, **{"bias": BLUR_BIAS} | limits)


@pytest.mark.parametrize("is_one_mesh", [False, True])
@pytest.mark.parametrize("gap", [1e-4, 1e-2])
def test_stacked_sheets_each_keep_their_own_photons(gap, is_one_mesh):
    def sheets(stage):
        parts = [(square(), (0, 0, level * gap)) for level in range(3)]
        for shape, at in [(joined(*parts), (0, 0, 0))] if is_one_mesh else parts:
            stage.add(shape, veil(0.3), at)

    picture, expected = by_photons_and_directly(sheets)
    assert_same_mean(picture, expected, ceiling=0.015)


def test_a_decal_on_a_ball_is_not_lit_by_the_balls_photons():
    def wrapped(stage):
        stage.add(ball(), diffuse(), (0, 0, -1)).add(ball(), veil(0.3), (0, 0, -1), 1.0005)

    picture, expected = by_photons_and_directly(wrapped)
    assert_same_mean(picture, expected, ceiling=0.02)


@pytest.mark.parametrize("thickness", [0, 1e-3])
def test_no_light_comes_through_a_slab(thickness):
    def slab(stage):
        stage.add(cube() if thickness else square(), diffuse(), scale=(1, 1, thickness or 1))

    assert not by_photons_and_directly(slab, sun=(-1, 0, -2))[0].mean.any()


@pytest.mark.parametrize("is_one_mesh", [False, True])
@pytest.mark.parametrize("thickness", [0, 2e-3])
def test_a_wall_on_a_floor_keeps_photons_out_of_its_shadow(thickness, is_one_mesh):
    wall = (cube(), (0, 0, 0.5), (thickness / 2, 1, 0.5))
    if not thickness:
        wall = (square(), (0, 0, 0), 1, (1, 0, 0))

    def room(stage):
        if is_one_mesh:
            stage.add(joined((square(),), wall), diffuse())
        else:
            stage.add(square(), diffuse()).add(wall[0], diffuse(), *wall[1:])

    picture, expected = by_photons_and_directly(room, sun=(-1, 0, 1))
    assert not picture.mean[:, 17:].any()
    assert picture.mean[:, 16].sum() <= expected.mean[:, 16].sum()  # Only the wall's top is lit.
    # The wall's own photons make up for the part of the gathering disc that it hides.
    assert_same_mean(picture, expected, 15, ceiling=0.04)


@pytest.mark.parametrize("step", [0, 1e-3])
def test_tiles_show_no_seam(step):
    def tiles(stage):
        stage.add(square(), diffuse(), (-1, 0, 0))
        stage.add(square(), diffuse(), (1, 0, -step), (1, -1, 1))

    picture, expected = by_photons_and_directly(tiles)
    assert_same_mean(picture, expected, slice(15, 17), ceiling=0.04)


@pytest.mark.parametrize(("rings", "smooth"), [(8, False), (8, True), (100, True)])
@pytest.mark.parametrize("is_bowl", [False, True])
def test_a_curved_surface_is_not_darkened(rings, smooth, is_bowl):
    def curved(stage):
        shape = ball(rings, smooth)
        if is_bowl:
            lower = shape.triangles[shape.positions[shape.triangles, 2].max(axis=1) < 0.01]
            shape = mesh(shape.positions, lower, normals=shape.normals)
        stage.add(shape, diffuse(), scale=0.5, terminator_geometry_offset=0)

    picture, expected = by_photons_and_directly(curved)
    assert_same_mean(picture, expected, ceiling=0.02)


def test_a_translucent_sheet_glows_with_the_photons_on_its_far_side():
    def paper(stage):
        stage.add(square(), material(ClosureKind.TRANSLUCENT, color=0.5))

    picture, expected = by_photons_and_directly(paper, sun=(-1, 0, -2))
    assert_same_mean(picture, expected, ceiling=0.015)


def test_a_table_under_satin_glass_is_lit_once():
    stage = Stage((0, -0.001, 3), focal_length_mm=200).add(square(), diffuse(0.8), scale=3)
    stage.add(cube(), glass(roughness=0.12), (0, 0, 0.0501), (0.5, 0.5, 0.05))
    stage.light(LampKind.RECTANGLE, 200, (-1, 0, 4), size=(0.8, 0.8))
    expected = stage.runs(512, integrator="PATH")
    assert_same_mean(stage.runs(32, size=64), expected, ceiling=0.025)
