"""Whole renders: depth, repeatability, and that nothing learned changes the answer."""

import dataclasses

import numpy as np
import pytest
from plain_scenes import (
    Stage,
    ball,
    cube,
    diffuse,
    emission,
    glass,
    glossy,
    square,
)

from seidel.engine.errors import SeidelError
from seidel.engine.kernels.integrator.params import MAX_LIGHT_SAMPLES
from seidel.engine.render import job
from seidel.engine.render.prepass import prepass
from seidel.engine.render.settings import Region, RenderSettings
from seidel.engine.scene.build import SceneBuilder
from seidel.engine.scene.description import LampKind
from studio.noise import assert_agree, assert_same_picture, block_means

BALL = ball(12)


def box_with_two_balls():
    stage = Stage((0, -1.9, 0), focal_length_mm=30).add(cube(), diffuse(), scale=2)
    stage.add(square(), emission(20.0), (0, 1.7, 1.95), 0.25)
    return stage.add(BALL, glossy(), (-0.7, 0.5, 0), 0.5).add(BALL, glass(), (0.7, 0.5, 0), 0.5)


def room_with_a_window():
    stage = Stage((1.5, -1.5, 0), (-1, 1, 0), world=3.0, focal_length_mm=20)
    for at in (2, 0, 0), (0, 2, 0), (0, -2, 0), (0, 0, 2), (0, 0, -2):
        stage.add(square(), diffuse(0.7), at, 2, aim=(0, 0, 0))
    for y, z in (2.5, 0), (-2.5, 0), (0, 2.4), (0, -2.4):
        stage.add(square(), diffuse(0.7), (-2, y, z), 2, aim=(0, y, z))
    return stage


def blurred_bulbs():
    stage = Stage((0, 0, 0), (0, 1, 0), aperture_radius=0.04, focus_distance=1.0)
    stage.add(square(), diffuse(), (-0.25, 1, 0), 0.1, aim=(0, 0, 0))
    for x in -3, -1, 1:
        stage.add(ball(4, smooth=False), emission(50.0), (x, 20, 0), 0.08)
    return stage.light(LampKind.POINT, 10, (4, 20, 2), radius=0.08, visibility=31)


def test_each_step_of_depth_brings_in_what_it_should():
    places = {"emitter": (30, 16), "wall": (8, 16), "mirror": (16, 8), "glass": (16, 23)}
    for depth in range(4):
        picture = box_with_two_balls().render(64, max_depth=depth, integrator="PATH")
        lit = [picture[row, column].mean() for row, column in places.values()]
        assert [value > 0.001 for value in lit] == [rank <= depth for rank in range(4)]


def test_a_closed_white_room_fills_with_light_up_to_any_depth():
    stage = Stage((0, 0, 0), (0, 1, 0)).add(cube(), diffuse(1.0))
    stage.materials[1].closures.append(emission(1.0).closures[0])
    for depth in 5, 1024:
        assert stage.render(4, size=16, max_depth=depth).mean() == pytest.approx(
            depth + 1, rel=0.01
        )


@pytest.mark.parametrize("integrator", ["AUTO", "PHOTON"])
@pytest.mark.parametrize("make", [box_with_two_balls, room_with_a_window, blurred_bulbs])
def test_the_picture_does_not_depend_on_the_thread_count(make, integrator):
    pictures = [make().render(5, size=96, threads=count, integrator=integrator) for count in (1, 3)]
    assert pictures[0] == pytest.approx(pictures[1], rel=2e-7)
    assert not np.allclose(pictures[0], make().render(5, size=96, seed=1, integrator=integrator))


def noise(stage, **settings):
    return np.var(
        stage.render(size=96, seed=1, **settings) - stage.render(size=96, seed=2, **settings)
    )


def test_a_window_is_found_and_changes_only_the_noise(monkeypatch):
    stage = room_with_a_window()
    guided, guided_noise = stage.runs(64, 2, size=96), noise(stage, sample_offset=16)
    monkeypatch.setattr(prepass, "PLAIN_SAMPLES", 1 << 30)
    pictures = guided, stage.runs(256, 2, size=96)
    blocks = (runs.map(lambda picture: block_means(picture, side=24)) for runs in pictures)
    assert_agree(*blocks, ceiling=0.015)
    assert guided_noise < noise(stage, sample_offset=16) / 3


def test_joining_bulbs_to_the_aperture_changes_only_the_noise(monkeypatch):
    monkeypatch.setattr(prepass, "PLAIN_SAMPLES", 1 << 30)
    stage = blurred_bulbs()
    joined, joined_noise = stage.runs(64, size=96), noise(stage)
    monkeypatch.setattr(job, "plan_bokeh", lambda *_: job.Bokeh())
    reference = stage.runs(2048, size=96)
    assert_agree(joined.map(np.mean), reference.map(np.mean), ceiling=0.01)
    assert_same_picture(joined, reference, ceiling=0.03)
    assert joined_noise < noise(stage) / 5


def gem_on_a_plain():
    stage = Stage((0, -6, 3), world=0.1).add(square(), diffuse(), scale=20)
    stage.add(ball(3, smooth=False), glass(2.4), (0, 0, 0.6), 0.5, aim=(1, 2, 3))
    return stage.light(LampKind.POINT, 200, (-2, 0, 4), radius=0.4)


def test_splitting_noisy_pixels_changes_only_the_noise(monkeypatch):
    stage = gem_on_a_plain()
    split, split_noise = stage.runs(64, 2, size=96), noise(stage, sample_offset=16)
    monkeypatch.setattr(prepass, "PLAIN_SAMPLES", 1 << 30)
    assert_same_picture(split, stage.runs(256, 2, size=96), ceiling=0.005)
    assert split_noise < noise(stage, sample_offset=16) / 2


def test_moving_the_camera_builds_nothing_and_moving_an_object_keeps_other_trees():
    stage, builder = box_with_two_balls(), SceneBuilder(interactive=True)
    first = builder.build(stage.description())
    trees = builder.bvh_builder.trees_built
    stage.camera = dataclasses.replace(stage.camera, focal_length_mm=80)
    assert builder.build(stage.description()).tables.bvh is first.tables.bvh
    stage.matrices[2][0, 3] += 1
    assert builder.build(stage.description()).tables.bvh is not first.tables.bvh
    assert builder.bvh_builder.trees_built == trees


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"border": Region(5, 5, 9, 1)}, "region"),
        ({"max_depth": 1025}, "1024"),
        ({"samples": 0}, "at least 1"),
        ({"light_samples": 65}, "from 1 to 64"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(SeidelError, match=message):
        job.RenderJob(SceneBuilder().build(Stage().description()), RenderSettings(8, 8, **settings))


def test_a_face_that_names_a_missing_vertex_is_refused():
    broken = dataclasses.replace(square(), name="Roof", triangles=np.array([[0, 1, 4]], np.int32))
    with pytest.raises(SeidelError, match="Roof"):
        Stage().add(broken, diffuse()).render()


def test_cancelling_in_mid_step_keeps_an_unbiased_picture():
    stage = Stage((0, 0, 0), (0, 1, 0)).add(cube(), diffuse(1.0))
    stage.materials[1].closures.append(emission(1.0).closures[0])
    settings = RenderSettings(64, 64, samples=1 << 20, max_depth=200, threads=2)
    with job.RenderJob(SceneBuilder().build(stage.description()), settings) as running:
        running.cancel_when(lambda: True)
        while not running.is_finished:
            running.step()
        is_started = running.film.sample_counts.reshape(64, 64) > 0
        assert running.read()[is_started, :3].mean() == pytest.approx(201, rel=0.02)


def test_the_shadow_queue_has_room_for_the_most_that_a_surface_can_ask():
    """Portals, a lamp and photons all queue shadow rays here, and the tests check bounds."""
    stage = room_with_a_window().add(BALL, glass(), (-1, 1, -1), 0.5)
    stage.light(LampKind.POINT, 50, (0, 0, 1), radius=0.05)
    many, one = (
        stage.runs(4, 2, size=96, max_depth=3, light_samples=count).map(np.mean)
        for count in (MAX_LIGHT_SAMPLES, 1)
    )
    assert_agree(many, one, ceiling=0.03)
