"""Lamps that have nodes or move, in each of the ways by which their light is found."""

import math
from dataclasses import replace

import numpy as np
import pytest
from fog_rig import fog
from plain_scenes import Stage, cube, diffuse, emission, glossy, placement, square

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import Projection, RayKind
from seidel.engine.kernels.nodes.instruction_set import LampValue, Op, PointValue
from seidel.engine.scene.description import LampKind
from seidel.engine.scene.materials.expressions import apply, combine, dot, point
from studio.noise import Runs, assert_agree, assert_same_picture, block_means

UNIT_POWER = 4 * math.pi**2  # A white floor one unit under such a point lamp has a radiance of 1.
LEAVING, DISTANCE = point(PointValue.OUTGOING), apply(Op.LAMP, mode=LampValue.DISTANCE)
Y, X = (np.mgrid[:32, :32] + 0.5) / 16 - 1
FROM_ABOVE = {"projection": Projection.ORTHOGRAPHIC, "orthographic_scale": 2}


def white_floor(**camera):
    return Stage((0, 0, 5), **FROM_ABOVE, **camera).add(square(), diffuse(1.0), scale=1.5)


def under_a_mirror(**camera):
    """A lamp at a height of 1 lights the floor by a mirror, as if it were at a height of 3."""
    stage = white_floor(**camera)
    return stage.add(square(), glossy(), (0, 0, 2), 2, visibility=RayKind.ALL & ~RayKind.CAMERA)


def irradiance(x, height):
    return height / ((X - x) ** 2 + Y**2 + height**2) ** 1.5


def caustic(stage, samples=256, **settings):
    return stage.runs(samples, kind=FilmPass.CAUSTICS, max_depth=2, **settings)


def assert_shows(runs, expected, bias=0.005):
    rgb = np.broadcast_to(np.atleast_3d(expected), (32, 32, 3))
    assert_agree(runs.map(block_means), block_means(rgb), bias=bias)


def sweep(start, end, steps=5):
    return np.array([placement(at) for at in np.linspace(start, end, steps)])


def test_falloff_can_undo_the_inverse_square_law():
    stage = white_floor().light(
        LampKind.POINT, UNIT_POWER, (0, 0, 1), nodes=emission(DISTANCE * DISTANCE)
    )
    assert_shows(stage.runs(16), 1 / np.sqrt(X**2 + Y**2 + 1), bias=0.001)


@pytest.mark.parametrize("radius", [0, 0.05])
def test_a_gobo_shows_in_a_caustic(radius):
    gobo = emission(combine(LEAVING.x > 0, LEAVING.y * 2 + 1, 0.5))
    stage = under_a_mirror().light(LampKind.POINT, UNIT_POWER, (0, 0, 1), radius=radius, nodes=gobo)
    colours = np.dstack([X > 0, 2 * Y / np.sqrt(X**2 + Y**2 + 9) + 1, np.full_like(X, 0.5)])
    assert_shows(caustic(stage), colours * irradiance(0, 3)[..., None], bias=0.015)


@pytest.mark.parametrize("radius", [0, 0.05])
def test_a_caustic_has_the_falloff_of_the_way_to_its_caster(radius):
    """The lamp is dark at any greater distance, such as that of the point it is sampled from."""
    nodes = emission(DISTANCE * DISTANCE * 3 * (DISTANCE < 1.2))
    stage = under_a_mirror().light(
        LampKind.POINT, UNIT_POWER, (0, 0, 1), radius=radius, nodes=nodes
    )
    assert_shows(caustic(stage), irradiance(0, 3) * (X**2 + Y**2 + 9) / 3)


def test_photons_and_paths_share_a_large_lamps_caustic_without_loss():
    nodes = emission(DISTANCE * 8 * (point(PointValue.POSITION).x > 0))
    stage = under_a_mirror().light(LampKind.RECTANGLE, 9, (0, 0, 1), (0, 0, 2), nodes=nodes)
    by_paths = caustic(stage, 1024, integrator="PATH").map(np.mean)
    assert_agree(caustic(stage).map(np.mean), by_paths)


@pytest.mark.parametrize("varies_by", ["nodes", "motion"])
def test_bokeh_is_that_of_a_lamp_as_it_is_seen(varies_by):
    def render(**lamp):
        stage = Stage((0, 0, 4), aperture_radius=0.1, focus_distance=1.5)
        stage.light(LampKind.POINT, 1, (0, 0, 0), radius=0.01, visibility=RayKind.ALL, **lamp)
        job, passes = stage.finished_job(256)
        assert FilmPass.SPLATS in job.film.passes
        return passes[FilmPass.COMBINED][..., 1]

    plain = render()
    if varies_by == "nodes":  # They light the right half of the aperture.
        seen = render(nodes=emission(DISTANCE * (LEAVING.x > 0)))
        assert seen.sum() == pytest.approx(plain.sum() * 4 / 2, rel=0.02)
        assert seen[:, :16].sum() < 0.06 * seen.sum()
    else:
        seen = render(motion=sweep((0, 0, 0), (0.72, 0, 0)))
        assert (seen * X).sum() / seen.sum() == pytest.approx(0.25, abs=0.01)
        assert seen.sum() == pytest.approx(plain.sum(), rel=0.03)


def test_a_moving_lamp_gives_the_light_of_a_line():
    stage = white_floor().light(
        LampKind.POINT, UNIT_POWER, (0, 0, 1), motion=sweep((-2, 0, 1), (1, 0, 1))
    )
    stage.light(LampKind.SUN, 0.1 * math.pi, (0, 0, 1))  # So that the light tree has a choice.
    squared = Y**2 + 1
    ends = [(end - X) / (squared * np.sqrt((end - X) ** 2 + squared)) for end in (-2, 1)]
    assert_shows(stage.runs(256), (ends[1] - ends[0]) / 3 + 0.1, bias=0.001)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (LampKind.SPOT, {"spot_size_rad": 0.6, "spot_blend": 1}),
        (LampKind.ELLIPSE, {"size": (0.6, 0.3), "spread_rad": 0.8}),
        (LampKind.RECTANGLE, {}),
        (LampKind.SUN, {"angle_rad": 0.4}),
        (LampKind.POINT, {"nodes": emission(dot(apply(Op.LAMP, mode=0), LEAVING) + 2)}),
    ],
)
def test_a_lamp_that_moves_turns_and_grows_gives_the_mean_of_its_stills(kind, settings):
    def pose(time):
        angle = 1.6 * time - 0.8
        matrix = placement((time - 0.5, 0, 1))
        cosine, sine = math.cos(angle), math.sin(angle)
        matrix[:3, :3] = np.array([(cosine, 0, sine), (0, 1, 0), (-sine, 0, cosine)]) * (1 + time)
        return matrix

    def lit_by(*lamps):
        stage = white_floor().add(square(), glossy(0.3), (0, 0.5, 0.01), (1, 0.5, 1))
        stage.lamps = lamps
        return stage.runs(512, max_depth=1)

    lamp = Stage().light(kind, 8, (0, 0, 1), **settings).lamps[0]
    moving = replace(lamp, to_world=pose(0.5), motion=np.array([pose(0), pose(0.5), pose(1)]))
    times = (np.arange(32) + 0.5) / 32
    stills = (replace(lamp, to_world=pose(time), strength=(0.25,) * 3) for time in times)
    assert_same_picture(lit_by(moving), lit_by(*stills), bias=0.004)


@pytest.mark.parametrize(
    ("curve", "row_exposure"), [((0, 0, 1, 3), 1), ((), 0.4), ((0, 0, 1, 3), 0.5)]
)
def test_a_moving_lamps_caustic_is_that_of_the_times_at_which_each_row_is_exposed(
    curve, row_exposure
):
    stage = under_a_mirror(shutter_curve=curve, row_exposure=row_exposure)
    stage.light(LampKind.POINT, UNIT_POWER, (0, 0, 1), motion=sweep((-2, 0, 1), (2, 0, 1)))
    opens = (1 - np.arange(32)[:, None] / 32) * (1 - row_exposure)
    times = [opens + elapsed * row_exposure for elapsed in (np.arange(64) + 0.5) / 64]
    stills = [irradiance(4 * time - 2, 3) for time in times]
    expected = np.average(stills, axis=0, weights=np.repeat(curve or (1,) * 4, 16))
    assert_shows(caustic(stage, 256 if row_exposure == 1 else 2048), expected)


def in_fog(**camera):
    """A slab of fog, seen from the side, that lies between the heights of -1 and 1."""
    stage = Stage((0, -5, 0), **FROM_ABOVE, **camera)
    return stage.add(cube(), fog(0.2), scale=(3, 0.3, 1))


def test_a_narrow_beam_with_nodes_that_swings_through_fog_gives_the_mean_of_its_stills():
    def lit_by(lamp, samples):
        stage = in_fog()
        stage.lamps = [lamp]
        return stage.runs(samples, max_depth=1)

    def pose(time):
        return placement((0, 0, 1.5), aim=(0.2 + 0.6 * time, 0, 0))

    beam = {"size": (0.3, 0.3), "spread_rad": 0.1, "nodes": emission(DISTANCE)}
    lamp = Stage().light(LampKind.ELLIPSE, 16, (0, 0, 0), **beam).lamps[0]
    times = (np.arange(16) + 0.5) / 16
    stills = [lit_by(replace(lamp, to_world=pose(time)), 64).values for time in times]
    poses = np.array([pose(time) for time in np.linspace(0, 1, 9)])
    moving = replace(lamp, to_world=pose(0.5), motion=poses)
    assert_same_picture(lit_by(moving, 1024), Runs(np.mean(stills, axis=0)), bias=0.004)


def test_under_a_rolling_shutter_a_caustic_in_fog_leans():
    """A mirror turns a spot's beam down through the fog, as it crosses from left to right."""
    stage = in_fog(row_exposure=0.2).add(square(), glossy(), (0, 0, 2), 2)
    poses = np.array([placement((x, 0, 1.5), aim=(x, 0, 2)) for x in (-1, 0, 1)])
    stage.light(LampKind.SPOT, 100, (0, 0, 1.5), (0, 0, 2), spot_size_rad=0.1, motion=poses)
    seen = caustic(stage, 512).mean[..., 1].reshape(4, 8, 32)
    centres = (seen * X[0]).sum(axis=(1, 2)) / seen.sum(axis=(1, 2))
    assert centres == pytest.approx([0.625, 0.225, -0.175, -0.575], abs=0.05)
