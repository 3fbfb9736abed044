"""The shutter curve, a rolling shutter, and lamps and zooms that change within the shutter time."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from studio import build, render
from studio.noise import Runs, assert_same_picture


def key(owner, name, opening, closing):
    """A steady change over the shutter time of frame 1."""
    for frame in range(-4, 7):  # The keys' own easing stays far from that frame.
        setattr(
            owner, name, np.add(opening, np.subtract(closing, opening) * (frame - 0.5)).tolist()
        )
        owner.keyframe_insert(name, frame=frame)
    bpy.context.scene.frame_set(1)


@pytest.fixture
def bar(scene):
    """It crosses from x = -1 to 1, which is the middle half of the frame."""
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    build.camera((0, 0, 5), lens=45)
    bar = build.place(build.plane(build.emission()), scale=(0.2, 3, 1))
    key(bar, "location", (-1, 0, 0), (1, 0, 0))
    return bar


def open_steadily(scene):
    mapping = scene.render.motion_blur_shutter_curve
    for point in mapping.curves[0].points:
        point.location.y, point.handle_type = point.location.x, "VECTOR"
    mapping.update()


def roll(scene, duration):
    scene.cycles.rolling_shutter_type, scene.cycles.rolling_shutter_duration = "TOP", duration


def centre_of_each_row(pixels):
    x = (np.arange(64) + 0.5) / 16 - 2
    return pixels[..., 1] @ x / pixels[..., 1].sum(axis=1)


@pytest.mark.parametrize(("is_uneven", "duration"), [(True, 1), (False, 0), (True, 0.3)])
def test_the_shutter_matches_cycles_and_puts_each_row_at_its_mean_time(
    scene, bar, is_uneven, duration
):
    if is_uneven:
        open_steadily(scene)
    roll(scene, duration)
    render.assert_matches_cycles(128, bias=0.01, max_depth=1)  # Cycles' table of times is coarse.
    times = (1 - np.arange(48) / 48) * (1 - duration) + duration * (2 / 3 if is_uneven else 1 / 2)
    assert centre_of_each_row(render.render(samples=256)) == pytest.approx(2 * times - 1, abs=0.02)


def test_the_shutter_matches_cycles_with_default_settings(scene, bar):
    open_steadily(scene)
    roll(scene, 0.5)
    render.assert_defaults_match_cycles(256, bias=0.01)


def test_a_shutter_rolls_down_the_picture_through_a_real_lens_too(scene, bar):
    scene.camera.data.seidel.model = "LENS"
    scene.camera.data.dof.aperture_fstop = 8
    roll(scene, 0)
    centres = centre_of_each_row(render.render(samples=16))
    assert centres[2] > 0.5 and centres[-3] < -0.5 and np.all(np.diff(centres[::4]) < 0)


def test_a_shutter_curve_that_never_opens_is_even(scene, bar):
    expected = render.render(samples=4)
    for point in scene.render.motion_blur_shutter_curve.curves[0].points:
        point.location.y = 0
    assert np.array_equal(render.render(samples=4), expected)


def test_a_zoom_matches_cycles_and_shows_the_mean_of_its_sizes(scene):
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    build.place(build.plane(build.emission()), (1.1, 0.5, 0), 0.2)
    key(build.camera((0, 0, 5), shift_x=0.05).data, "lens", 40, 52)
    render.assert_matches_cycles(512, bias=0.01, max_depth=1)  # Cycles takes fewer steps.
    mean_squared_mm2 = (52**3 - 40**3) / (3 * 12)
    area_px = mean_squared_mm2 * (0.4 / 5 / 36 * 64) ** 2
    assert render.render(samples=512)[..., 1].sum() == pytest.approx(area_px, rel=0.003)


def test_a_moving_lamp_gives_the_mean_of_cycles_stills_unless_its_blur_is_off(scene):
    build.place(build.plane(build.diffuse()), scale=4)
    build.place(build.cube(build.diffuse()), (0, 0, 0.3), 0.3)
    build.camera((0, -3, 3.5))
    lamp = build.light("AREA", 30, (0, 0, 2), size=0.5, spread=1.5)
    key(lamp, "location", (-1, 0, 2), (1, 0.5, 2))
    key(lamp, "rotation_euler", (0, -0.2, 0), (0, 0.1, 0))

    def still(time, seed):
        scene.frame_set(int(time), subframe=time % 1)
        return render.render("CYCLES", 8, seed=seed, max_depth=1)

    times = 0.5 + (np.arange(12) + 0.5) / 12
    stills = Runs.of(lambda seed: np.mean([still(time, seed) for time in times], axis=0), 2)
    scene.frame_set(1)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    assert_same_picture(render.runs("SEIDEL", 128, max_depth=1), stills, bias=0.005)
    lamp.cycles.use_motion_blur = False
    render.assert_matches_cycles(32, max_depth=1)
