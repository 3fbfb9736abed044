import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seidel.engine.optics.catalog import C_LINE_NM, D_LINE_NM, F_LINE_NM, glasses
from seidel.engine.optics.glass import Glass
from seidel.engine.optics.glass_names import find_glass
from seidel.engine.optics.paraxial import first_order
from seidel.engine.optics.prescription import Prescription, Surface

LINES_NM = (F_LINE_NM, D_LINE_NM, C_LINE_NM)


@given(st.floats(1.2, 2.5), st.floats(12, 120))
def test_a_glass_has_its_own_index_and_abbe_number_and_bends_blue_most(index, abbe_number):
    glass = Glass(index, abbe_number)
    n_f, n_d, n_c = glass.ior_at(LINES_NM)
    assert n_d == pytest.approx(index, abs=1e-12)
    assert (n_d - 1) / (n_f - n_c) == pytest.approx(abbe_number)
    assert (np.diff(glass.ior_at(np.linspace(360, 830, 48))) < 0).all()


def test_an_abbe_number_of_zero_is_no_dispersion():
    assert Glass(1.5).ior_at([400, 700]).tolist() == [1.5, 1.5]


@pytest.mark.parametrize("name", ["N-BK7", "F2", "SF11"])
def test_catalog_curves_match_the_measured_ones(shared, name):
    measured = json.loads((shared / "lenses" / "dispersion.json").read_text())["materials"][name]
    squared = np.linspace(0.38, 0.78, 9)[:, np.newaxis] ** 2
    terms = np.array(measured["B"]) * squared / (squared - measured["C_um2"])
    indices = find_glass(name).glass.ior_at(1000 * np.sqrt(squared[:, 0]))
    assert indices == pytest.approx(np.sqrt(measured["A"] + terms.sum(axis=1)), abs=3e-6)


def test_six_makers_are_shipped():
    makers = {glass.maker for glass in glasses().values()}
    assert makers >= {"Schott", "Ohara", "Hoya", "Hikari", "Sumita", "CDGM"}


@pytest.mark.parametrize(
    ("name", "index", "abbe_number"),
    [
        ("n-bk7", 1.5168, 64.17),
        ("NSK16", 1.62041, 60.32),
        ("BK7", 1.5168, 64.17),
        ("LAKN22", 1.65113, 55.89),
        ("LAFN21", 1.78831, 47.47),
        ("SF53", 1.7283, 28.69),
        ("L-TIM28_MOLD", 1.68948, 31.02),
        ("F_SILICA", 1.45846, 67.82),
        ("620364", 1.62, 36.4),
    ],
)
def test_old_names_and_other_spellings_are_found(name, index, abbe_number):
    glass = find_glass(name, ["SCHOTT"]).glass
    assert glass.ior == pytest.approx(index, abs=1e-5)
    assert glass.abbe_number == pytest.approx(abbe_number, abs=0.01)


def test_an_unknown_name_is_not_guessed():
    assert find_glass("UNOBTAINIUM") is None


def test_blue_focuses_nearer_through_a_bk7_singlet_by_its_sellmeier_figure():
    glass = find_glass("N-BK7").glass
    lens = Prescription((Surface(50.0, 0.0, 10.0, glass, is_stop=True), Surface(0.0, 0.0, 10.0)))
    blue, red = (first_order(lens, "X", nm).focal_length_mm for nm in (F_LINE_NM, C_LINE_NM))
    assert red - blue == pytest.approx(50 / 0.514322 - 50 / 0.522376, rel=1e-3)
