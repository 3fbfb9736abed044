"""The shared scene builders and the comparison with Cycles, on which other tests rely."""

import numpy as np
import pytest

pytest.importorskip("bpy")
from studio import build, render
from studio.noise import Runs, assert_agree


def test_a_render_comes_back_linear_with_its_bottom_row_first(scene):
    build.place(build.plane(build.emission((0.5, 2.0, 4.0))), (0, -1, 0))
    build.camera((0, 0, 3))
    pixels = render.render("CYCLES", 1)
    assert pixels.shape == (48, 64, 4)
    np.testing.assert_allclose(pixels[2, 32], (0.5, 2, 4, 1), rtol=1e-5)
    assert pixels[-2, 32, :3].max() == 0


def test_block_difference_ignores_noise_within_a_block_but_not_bias():
    reference = np.ones((20, 12, 4))
    noisy = reference + 0.5 * (-1) ** np.arange(12)[:, None]
    assert render.block_difference(noisy, reference) == pytest.approx(0)
    assert render.block_difference(1.03 * reference, reference) == pytest.approx(0.03)


def test_the_brilliant_has_its_57_facets_and_a_girdle(scene):
    gem = build.brilliant(build.glass())
    assert len({tuple(np.round(face.normal, 3) + 0.0) for face in gem.polygons}) == 57 + 16


@pytest.mark.parametrize(("shape", "count"), [((), 8), ((6, 8, 3), 2)])
def test_noise_is_forgiven_but_a_bias_of_a_few_standard_errors_is_not(shape, count):
    rng = np.random.default_rng(0)

    def agrees(level):
        ours, theirs = (Runs(rng.normal(mean, 0.001, (count, *shape))) for mean in (level, 1))
        try:
            assert_agree(ours, theirs, bias=0)
        except AssertionError:
            return False
        return True

    assert sum(agrees(1) for _ in range(1000)) >= 997
    assert sum(agrees(1.005) for _ in range(1000)) <= 3


def test_noise_cannot_excuse_a_large_difference():
    with pytest.raises(AssertionError, match=r"differ by 10\.00%"):
        assert_agree(Runs(np.array([0.1, 2.1])), 1)


def test_a_render_with_defaults_forgets_what_a_test_configured(scene):
    build.camera((0, 0, 3))
    render.configure("SEIDEL", 1, max_depth=1, integrator="PATH")
    render.with_defaults()
    settings = scene.seidel
    assert (settings.quality, settings.integrator, settings.max_depth) == ("GOOD", "AUTO", 64)
    assert settings.pixel_filter_type == "BLACKMAN_HARRIS"
