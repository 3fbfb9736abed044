"""A dispersive lens leaves a grey world grey, with default settings."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.optics.presets import PRESETS
from studio import build, render

WIDTH, HEIGHT, PATCH_PX = 1920, 1280, 12


def look_through(preset, f_number, corner_px=0):
    scene = build.new_scene((WIDTH, HEIGHT), world=(0.18, 0.18, 0.18))
    camera = build.camera((0, 0, 0), (0, 10, 0)).data
    camera.seidel.lens_preset, camera.seidel.model = preset, "LENS"
    bpy.ops.seidel.fit_sensor()
    camera.dof.aperture_fstop = f_number
    frame = scene.render
    frame.use_border = frame.use_crop_to_border = True
    frame.border_min_x, frame.border_max_x = corner_px / WIDTH, (corner_px + PATCH_PX) / WIDTH
    frame.border_min_y, frame.border_max_y = corner_px / HEIGHT, (corner_px + PATCH_PX) / HEIGHT
    return scene


def f12():
    bpy.ops.render.render()
    return render.result()[..., :3].astype(float)


def noise(values):
    """From second differences, which vignetting's slope does not reach."""
    return np.diff(values, 2, axis=0).std(axis=(0, 1)).max() / np.sqrt(6)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_corner_has_under_one_per_cent_of_colour_noise(preset):
    for f_number in 1, 8:
        look_through(preset, f_number)
        picture = f12()
        assert noise(picture / picture.mean(axis=2, keepdims=True)) < 0.01


def test_final_is_no_noisier_than_good_or_than_all_of_good_s_samples():
    settings = look_through("WIDE_22", 8, corner_px=100).seidel
    good = noise(f12())
    settings.use_adaptive_sampling = False
    fixed = noise(f12())
    settings.quality = "FINAL"
    assert noise(f12()) <= min(good, fixed) * 1.0001


def test_ranges_that_cut_through_blocks_add_up_to_the_whole():
    look_through("WIDE_22", 8)
    ranges = (0, 1), (1, 6), (7, 33), (40, 60)
    parts = [count * render.render(samples=count, sample_offset=first) for first, count in ranges]
    whole = render.render(samples=100, sample_offset=0)
    assert np.sum(parts, axis=0) / 100 == pytest.approx(whole, rel=1e-5)


def test_balancing_keeps_the_fringe_at_an_edge(monkeypatch):
    from seidel.engine.render.colour_balance import ColourBalance

    scene = look_through("WIDE_22", 8, corner_px=200)
    scene.view_layers[0].seidel.use_pass_rays = True
    f12()
    middle = render.passes()["Ray Direction"][PATCH_PX // 2, PATCH_PX // 2]
    edge = middle * 10 / middle[1]
    build.place(build.cube(build.diffuse((0, 0, 0))), np.add(edge, (1, 0, 0)), (1, 0.001, 5))
    balanced = render.render(samples=1024)[..., :3].mean(axis=0)
    monkeypatch.setattr(ColourBalance, "prepare", lambda *_: iter(()))
    plain = render.render(samples=8192)[..., :3].mean(axis=0)
    fringe = np.abs(plain[:, 0] - plain[:, 2]).max()
    assert fringe > 0.2 * plain.max()
    assert np.abs(balanced - plain).max() < 0.03 * fringe
