"""Whole renders through each kind of camera."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from studio import build, render
from studio.noise import RUNS_OF_A_NUMBER, assert_agree, assert_same_picture, mean_colour


def real_lens(at=(0, 0, 0), aim=(0, 1, 0), preset="DOUBLE_GAUSS_50"):
    camera = build.camera(at, aim).data
    camera.seidel.lens_preset, camera.seidel.model = preset, "LENS"
    return camera


def test_a_scene_in_millimetres_gives_the_picture_that_it_does_in_metres(scene):
    pictures = []
    for unit in 1.0, 1000.0:
        build.new_scene(world=(0.5, 0.5, 0.5)).unit_settings.scale_length = 1 / unit
        for at in (0.03, 0.5, 0.02), (-0.15, 1, -0.1):
            build.place(
                build.sphere(build.diffuse((0.8, 0.2, 0.1))), np.multiply(at, unit), 0.05 * unit
            )
        real_lens(aim=(0, 0.5 * unit, 0)).clip_end = 10 * unit
        pictures.append(render.render(samples=16))
    assert render.block_difference(*pictures) < 0.002


def test_the_picture_is_upright_and_framed_like_a_pinhole_s(scene):
    build.place(build.sphere(build.emission()), (4, 20, 2), 1.5)
    camera = real_lens(aim=(0, 20, 0))
    camera.dof.aperture_fstop = 11
    through_lens = render.runs("SEIDEL", 32)
    camera.seidel.model, camera.lens = "BLENDER", camera.seidel.focal_length
    # The lens vignettes and distorts a little.
    assert_same_picture(through_lens, render.runs("SEIDEL", 32), bias=0.08, ceiling=0.1)


def test_stopping_down_darkens_only_without_auto_exposure(scene):
    build.new_scene((32, 24), world=(1, 1, 1))
    camera = real_lens(aim=(0, 100, 0))

    def middle(pixels):
        return mean_colour(pixels[11:13, 15:17])

    def centre(f_number):
        camera.dof.aperture_fstop = f_number
        return render.runs("SEIDEL", 512, RUNS_OF_A_NUMBER).map(middle)

    assert_agree(centre(4), 1, ceiling=0.015)
    assert_agree(centre(16), 1, ceiling=0.015)
    assert_agree(render.runs_with_defaults(RUNS_OF_A_NUMBER).map(middle), 1, ceiling=0.015)
    camera.seidel.use_auto_exposure = False
    assert_agree(centre(8), centre(4).map(lambda colour: colour / 4))


def test_vignetting_leaves_alpha_alone(scene):
    scene.render.film_transparent = True
    real_lens(aim=(0, 3, 0)).dof.aperture_fstop = 1
    build.place(build.cube(build.emission()), (2, 5, 0), 2)
    alpha = render.render(samples=16)[..., 3]
    assert alpha[:, :28] == pytest.approx(0, abs=1e-4)
    assert alpha[:, 36:] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", ["PERSP", "PANO"])
def test_camera_motion_blur_matches_cycles(scene, kind):
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1.0
    build.place(build.sphere(build.emission()), (0, 4, 0), 0.8)
    camera = build.camera((0, 0, 0), (0, 4, 0), type=kind, lens=25)
    camera.cycles.motion_steps = 3  # With fewer, Cycles cuts the corners of the eased path.
    for frame in 0, 2:
        camera.rotation_euler.z, camera.location.z = 0.9 * (frame - 1), 0.5 * frame
        camera.keyframe_insert("rotation_euler", frame=frame)
        camera.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    render.assert_matches_cycles(256)


def test_depth_of_field_matches_cycles(scene):
    build.place(build.sphere(build.emission()), (0.2, 3, 0), 0.2)
    dof = build.camera((0, 0, 0), (0, 1, 0)).data.dof
    dof.use_dof, dof.aperture_fstop, dof.aperture_blades = True, 0.15, 3
    render.assert_matches_cycles(128)
    render.assert_defaults_match_cycles(256)
