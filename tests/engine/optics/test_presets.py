import math
import re

import numpy as np
import pytest

from seidel.engine.optics.apertures import crossings
from seidel.engine.optics.field import fans, image_circle_mm
from seidel.engine.optics.formats import native
from seidel.engine.optics.meridional import sharpest_film_distance_mm
from seidel.engine.optics.paraxial import first_order
from seidel.engine.optics.presets import PRESET_FOLDER, PRESETS, load_preset
from seidel.ui_panels.drawing.diagram import Beams, draw_lens

SMALLER_THAN_FULL_FRAME = {"WIDE_22", "FISHEYE_10", "PHONE_5"}
each_preset = pytest.mark.parametrize("preset", PRESETS)


def test_every_file_is_listed_under_a_number_of_its_own():
    assert {path.stem.upper() for path in PRESET_FOLDER.glob("*.lens")} == set(PRESETS)
    assert len({preset.number for preset in PRESETS.values()} - {0}) == len(PRESETS) >= 16


@each_preset
def test_a_preset_is_what_its_label_says_and_cites_its_source(preset):
    lens = load_preset(preset)
    assert lens.name == PRESETS[preset].label
    assert re.search(r"(US|JP|EP) \d|Lens Design", lens.source)
    assert lens.is_dispersive
    shortest, longest, f_number = re.search(r"([\d.]+)-?(\d*) mm f/([\d.]+)", lens.name).groups()
    for zoom, focal_length in ((0.0, shortest), (1.0, longest or shortest)):
        figures = first_order(lens.at_zoom(zoom))
        assert figures.focal_length_mm == pytest.approx(float(focal_length), rel=0.035)
        assert figures.f_number == pytest.approx(float(f_number), rel=0.045)


@each_preset
def test_a_preset_is_sharp_and_lit_across_its_film_at_every_zoom(preset):
    for zoom in np.linspace(0, 1, 2 * load_preset(preset).zoom_positions - 1):
        lens = load_preset(preset).at_zoom(zoom)
        figures, circle = first_order(lens), image_circle_mm(lens)
        assert (circle < 43.27) == (preset in SMALLER_THAN_FULL_FRAME)
        radius = min(21.63, 0.45 * circle)
        film = sharpest_film_distance_mm(lens, math.inf)
        heights = [0.0, 0.5 * radius, radius]
        rays = fans(lens, film, heights, np.linspace(0, 1, 21), figures.widest_stop_radius_mm)
        blurs = [
            angles[passes].std() * figures.focal_length_mm / radius
            for angles, passes in zip(rays.exit_angle, rays.passes, strict=True)
        ]
        assert blurs[0] < 0.004
        assert max(blurs) < 0.008
        blue, red = (first_order(lens, "X", nm).back_focal_distance_mm for nm in (486.0, 656.0))
        assert abs(blue - red) / figures.f_number / radius < 0.01


@each_preset
def test_a_preset_could_be_built(preset):
    assert not any(crossings(lens) for lens in load_preset(preset).at_each_zoom())


@each_preset
def test_a_preset_survives_export(preset):
    lens = load_preset(preset)
    assert native.parse(native.write(lens)) == lens


def test_the_diagram_shows_rays_and_follows_the_stop():
    lens = load_preset("DOUBLE_GAUSS_50")

    def axial_beam_rows(stop_radius_mm):
        pixels = draw_lens(lens.surfaces, Beams(lens, 36.1, stop_radius_mm, (20.0,)), 256)
        red, green, _, _ = pixels[:, 11:24].astype(int).T
        return np.ptp(np.flatnonzero((green > red + 25).any(axis=0)))

    assert axial_beam_rows(8.0) == pytest.approx(2 * axial_beam_rows(4.0), rel=0.1)
