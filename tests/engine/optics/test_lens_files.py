"""The importers: one achromat in every dialect, real files, and damaged ones."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seidel.engine.optics.catalog import C_LINE_NM, F_LINE_NM
from seidel.engine.optics.errors import LensError
from seidel.engine.optics.field import image_circle_mm
from seidel.engine.optics.formats import native
from seidel.engine.optics.formats.files import parse_lens, read_lens, write_lens
from seidel.engine.optics.paraxial import first_order
from seidel.engine.optics.prescription import Prescription
from seidel.engine.optics.presets import load_preset


def zemax(unit="MM", per_mm=1.0, catalogs="SCHOTT", flint="F2", type_line="  TYPE STANDARD\n"):
    rows = [(0, 2, "", 10), (60, 6, "N-BK7", 12), (-40, 2, flint, 12), (-150, 95, "", 12)]
    text = f"MODE SEQ\nUNIT {unit} X W X CM MR CPMM\nFLOA\nGCAT {catalogs}\n"
    text += "SURF 0\n  CURV 0.0\n  DISZ INFINITY\n"
    for number, (radius, gap, glass, semi) in enumerate(rows, 1):
        text += f"SURF {number}\n{type_line}" + "  STOP\n" * (number == 1)
        text += f"  CURV {radius and 1 / (radius * per_mm)} 0 0\n  DISZ {gap * per_mm}\n"
        figures = "" if " " in glass else " 0 0 1.5 40"
        text += f"  GLAS {glass}{figures}\n" * bool(glass) + f"  DIAM {semi * per_mm} 1 0\n"
    return text + "SURF 5\n  CURV 0.0\n  DISZ 0\n"


DAT = "# An achromat\n0 2 0 20\n60 6 1.5168 24\n-40 2 1.62004 24\n-150 0 1 24\n"
FX = "1e5 2 iris 10\n60 6 abbe 1.5168 64.17 12\n-40 2 F2 1.62004 36.37 12\n-150 95 air 12\n"
BENCH = (
    "[variable distances]\nFocal Length\t100\nd3\t2\nBf\t95\n[lens data]\n1\tAS\t2\t\t20\n"
    "2\t60\t6\t1.5168\t24\t64.17\n3\t-40\td3\t1.62004\t24\t36.37\n4\t-150\tBf\t\t24\n"
)
SEQ = (
    "RDM; LEN\nDIM M\nSO 0 1e10\nS 0 2\n STO; CIR 10\nS 60 6 NBK7_SCHOTT\n CIR 12\n"
    "S -40 2 F2_SCHOTT\n CIR 12\nS -150 95\n CIR 12\nSI 0 0\nGO\n"
)
ACHROMATS = {
    "plain.dat": DAT,
    "older dialect.dat": "0 0 0 20\n60 2 1.5168 24\n-40 6 1.62004 24\n-150 2 1 24",
    "focal length line.dat": "100\n" + DAT,
    "title and commas.dat": "My lens\nradius,gap,n,aperture\n" + DAT.replace(" ", ","),
    "semicolons.DAT": DAT.replace(" ", ";").replace("\n", "\r\n\r\n"),
    "typographic minus.dat": DAT.replace("-", "−"),
    "fifth column.dat": "0 2 0 20 20\n60 6 1.5168 24\n-40 2 1.62004 24\n-150 0 1 24\n",
    "abbe last.dat": "0 2 0 20\n60 6 1.5168 24 64.17\n-40 2 1.62004 24 36.37\n-150 0 1 24\n",
    "abbe fourth.dat": "0 2 0 0 20\n60 6 1.5168 64 24\n-40 2 1.62004 36 24\n-150 0 1 0 24\n",
    "plain.fx": FX,
    "scaled.fx": "#!scale 2\n1e5 1 IRIS 5\n30 3 abbe 1.5168 64.17 6 // crown\n"
    "-20 1 abbe 1.62004 36.37 6\n-75 47 Air 6 9",
    "plain.txt": BENCH,
    "plain.seq": SEQ,
    "lower case.seq": SEQ.lower(),
    "codes.seq": SEQ.replace("NBK7_SCHOTT", "516800.6417").replace("F2_SCHOTT", "1.62004:36.37"),
    "continued.seq": SEQ.replace("S 60 6", "S 60 & ! comment\n 6"),
    "private glass.seq": "PRV\nPWL 656.2725 587.5618 486.1327\n'My' 1.514322 1.5168 1.522376\nEND\n"
    + SEQ.replace("NBK7_SCHOTT", "'My'"),
    "plain.zmx": zemax(),
    "no type.ZMX": zemax(type_line=""),
    "inches.zmx": zemax("IN", 1 / 25.4),
    "model glass.zmx": zemax(flint="___BLANK 1 0 1.62004 36.37"),
}


def parse(text, name):
    return parse_lens(text.encode(), name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ACHROMATS)
def test_one_achromat_is_the_same_in_every_dialect(name, encoding):
    lens = parse_lens(ACHROMATS[name].encode(encoding), name).lens
    power = 0.5168 / 60  # The paraxial recurrence, by hand.
    height = 1 - 6 / 1.5168 * power
    power += height * (1.62004 - 1.5168) / -40
    height -= 2 / 1.62004 * power
    power += height * 0.62004 / 150
    assert first_order(lens).focal_length_mm == pytest.approx(1 / power, rel=1e-5)
    assert [surface.diameter_mm for surface in lens.surfaces] == pytest.approx([20, 24, 24, 24])
    assert lens.stop_index == 0
    assert lens.is_dispersive == (not name.lower().endswith(".dat") or "abbe" in name)


def test_real_files_have_the_figures_of_independent_programs(shared):
    folder = shared / "lenses"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        lens = read_lens(folder / name).lens
        assert len(lens.surfaces) == expected["surfaces"], name
        assert lens.stop_index + 1 == expected["stop_surface"], name
        zooms = expected.get("configurations", [expected])
        cases = [(fixed, "X", case) for fixed, case in zip(lens.at_each_zoom(), zooms, strict=True)]
        if "y_section" in expected:
            cases.append((lens, "Y", expected["y_section"]))
        for fixed, section, case in cases:
            figures = first_order(fixed, section)
            tolerance = 1e-5 * case["efl_mm"] + 3e-4
            assert figures.focal_length_mm == pytest.approx(case["efl_mm"], abs=tolerance), name
            assert figures.back_focal_distance_mm == pytest.approx(case["bfd_mm"], abs=tolerance)
            assert figures.f_number == pytest.approx(case["f_number"], abs=2e-4), name
            assert image_circle_mm(fixed, section) > 0.04 * case["efl_mm"], name
            for key, line_nm in (("bfd_F_mm", F_LINE_NM), ("bfd_C_mm", C_LINE_NM)):
                if key in case:
                    focus = first_order(fixed, section, line_nm).back_focal_distance_mm
                    assert focus == pytest.approx(case[key], abs=case["bfd_FC_tol_mm"]), name
        assert native.parse(native.write(lens)) == lens, name


def test_an_unknown_glass_uses_its_own_figures_or_is_refused_by_name():
    lens, notes = parse(zemax(catalogs="NOBODY", flint="XYZ9 0 0 1.7 30"), "a.zmx")
    assert (lens.surfaces[2].glass.ior, lens.surfaces[2].glass.abbe_number) == (1.7, 30.0)
    assert any("XYZ9" in note for note in notes)
    for flint in ("XYZ9", "XYZ9 0 0 0 0"):
        with pytest.raises(LensError, match=r"Line \d+: unknown glass 'XYZ9'"):
            parse(zemax(flint=flint), "a.zmx")
    with pytest.raises(LensError, match="Line 8: unknown glass 'XYZ9_ACME'"):
        parse(SEQ.replace("F2_SCHOTT", "XYZ9_ACME"), "a.seq")


@pytest.mark.parametrize(
    ("catalogs", "maker", "index"),
    [("SCHOTT CDGM", "Schott", 1.62004), ("CDGM SCHOTT", "CDGM", 1.61293)],
)
def test_a_name_in_two_catalogs_follows_their_order_and_is_reported(catalogs, maker, index):
    lens, notes = parse(zemax(catalogs=catalogs), "a.zmx")
    assert lens.surfaces[2].glass.ior == pytest.approx(index, abs=5e-5)
    assert notes == [f"Several makers have a glass F2; {maker}'s is used."]


def retyped(kind, lines=""):
    return zemax().replace("SURF 4\n  TYPE STANDARD\n", f"SURF 4\n  TYPE {kind}\n{lines}")


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        (retyped("PARAXIAL"), "a.zmx", "Line 27: .*PARAXIAL"),
        (retyped("DGRATING"), "a.zmx", "Line 27: .*DGRATING"),
        (retyped("COORDBRK", "PARM 3 10\n"), "a.zmx", "Line 27: .*COORDBRK"),
        (retyped("TOROIDAL", "PARM 1 80\n"), "a.zmx", "Line 27: .*TOROIDAL"),
        (retyped("STANDARD", "SCBD 1 0 0 0 0 5 0 0\n"), "a.zmx", "Line 28: .*tilted"),
        (zemax().replace("MODE SEQ", "MODE NSC"), "a.zmx", "Line 1: .*non-sequential"),
        (SEQ.replace("SI", "ADE 5\nSI"), "a.seq", "Line 12: .*ADE"),
        (SEQ.replace("SI", "DIF DOE\nSI"), "a.seq", "Line 12: .*diffractive"),
        (
            "[constants]\nAsphericalOddCount\t1\n" + BENCH + "[aspherical data]\n2\t60\t0\t1e-6",
            "a.txt",
            "Line 13: .*odd powers",
        ),
        (BENCH.replace("\td3\t", "\td9\t"), "a.txt", "Line 8: .*no row 'd9'"),
        (DAT.replace("1.5168", "1,5168"), "a.dat", "Line 3: .*'1,5168'.*point"),
        (DAT.replace("0 2 0 20", "O 2 0 20"), "a.dat", "Line 2: .*radius"),
        (DAT.replace("60 6", "60 -6"), "a.dat", "Line 3: surface 2: .*inside out"),
        (FX.replace("60 6", "nan 6"), "a.fx", "Line 2: .*radius"),
        (DAT.replace("60 6", "#DIV/0! 6"), "a.dat", "Line 3: .*'#DIV/0!'"),
        ("\n" * 100_001, "a.dat", "over 100,000 lines"),
        (DAT * 40, "a.dat", "at most 128"),
        ("seidel_lens = 2", "a.lens", "version 2.*Update"),
        ("", "a.dat", "no lens surfaces"),
        (DAT, "a.jpg", "should end in"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_what_cannot_be_traced_is_refused_by_name_and_line(text, name, words):
    with pytest.raises(LensError, match=words):
        parse(text, name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (retyped("EVENASPH", "CONI -1\nPARM 2 1e-6\nPARM 3 2e-9\n"), "a.zmx"),
        (retyped("ODDASPHE", "CONI -1\nPARM 4 1e-6\nPARM 6 2e-9\n"), "a.zmx"),
        (retyped("XASPHERE", "CONI -1\nXDAT 1 3\nXDAT 2 10\nXDAT 4 1e-2\nXDAT 5 2e-3\n"), "a.zmx"),
        (SEQ.replace("SI", "ASP; K -1; A 1e-6; B 2e-9\nSI"), "a.seq"),
        (FX.rstrip() + " #!aspheric=-1,1e-6,2e-9,0,0", "a.fx"),
        (BENCH + "[aspherical data]\n4\t-150\t-1\t1e-6\t2e-9\t\t", "a.txt"),
        (
            BENCH + "[constants]\nAsphericalA2\n[aspherical data]\n4\t-150\t-1\t0\t1e-6\t2e-9",
            "a.txt",
        ),
    ],
    ids=range(7),
)
def test_one_asphere_is_the_same_in_every_dialect(text, name):
    surface = parse(text, name).lens.surfaces[3]
    assert surface.conic == -1.0
    assert surface.aspheric == pytest.approx((0.0, 1e-6, 2e-9), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (retyped("TOROIDAL", "PARM 1 0\n"), "a.zmx"),
        (SEQ.replace("SI", "CYL\nSI"), "a.seq"),
        (FX.replace("air", "cy_air"), "a.fx"),
    ],
    ids=range(3),
)
def test_cylinders_are_read(text, name):
    surface = parse(text, name).lens.surfaces[3]
    assert (surface.cylinder, surface.radius_mm) == ("Y", pytest.approx(-150.0))


ZOOMS = {
    "a.zmx": zemax() + "MNUM 3\nTHIC 3 1 2\nTHIC 3 2 4\nTHIC 3 3 9\n"
    "THIC 0 1 1e10\nTHIC 0 2 1e10\nTHIC 0 3 500\n",
    "a.seq": SEQ.replace("GO", "ZOO 3\nZOO THI S3 2 4 9\nZOO THI S0 1e10 1e10 500\nGO"),
    "a.fx": FX.replace("-40 2", "-40 2/4"),
    "a.txt": BENCH.replace("100\nd3\t2", "100\t101\t101\nd0\tInfinity\tInfinity\t500\nd3\t2\t4\t9"),
}


@pytest.mark.parametrize("name", ZOOMS)
def test_zoom_positions_are_kept_and_close_focus_states_are_not(name):
    lens = parse(ZOOMS[name], name).lens
    assert lens.zoom_positions == 2
    assert [lens.at_zoom(zoom).surfaces[2].thickness_mm for zoom in (0, 0.5, 1)] == [2, 3, 4]


def test_a_zemax_compensator_follows_its_gap_through_the_zoom():
    text = ZOOMS["a.zmx"].replace("SURF 4\n", "SURF 4\n  TCOM 3 97\n")
    assert parse(text, "a.zmx").lens.at_zoom(1.0).surfaces[3].thickness_mm == 93.0


def test_missing_apertures_are_sized_for_the_f_number_and_the_field():
    text = re.sub(r";? CIR \d+", "", SEQ).replace("DIM M", "DIM M; FNO 8; YAN 0 10")
    lens = parse(text, "a.seq").lens
    figures = first_order(lens)
    assert figures.f_number == pytest.approx(8.0)
    assert all(figures.focal_length_mm / 8.3 < s.diameter_mm < 16 for s in lens.surfaces)
    assert image_circle_mm(lens) > 2 * 0.176 * figures.focal_length_mm


def test_a_cover_glass_on_the_film_is_moved_clear_of_it():
    text = BENCH.replace("Bf\t95", "Bf\t100") + "5\tCG\t2\t1.5168\t30\t64.17\n"
    lens, notes = parse(text, "a.txt")
    assert first_order(lens).back_focal_distance_mm > 0.5
    assert "cover glass" in notes[0]


def test_files_that_are_too_large_or_absent_are_refused(tmp_path):
    path = tmp_path / "huge.zmx"
    with pytest.raises(LensError, match="no such file"):
        read_lens(path)
    with path.open("wb") as file:
        file.truncate(10_000_001)
    with pytest.raises(LensError, match=r"huge.zmx.*over 10 MB"):
        read_lens(path)
    with pytest.raises(LensError, match="Cannot write"):
        write_lens(load_preset("WIDE_22"), tmp_path / "absent" / "a.lens")


@given(st.text(), st.text())
def test_names_of_any_kind_survive_export(name, source):
    lens = Prescription(load_preset("WIDE_22").surfaces, name, source)
    again = parse(native.write(lens), "any.name").lens
    assert (again, again.name, again.source) == (lens, name, source)


SAMPLES = [
    *ACHROMATS.items(),
    *ZOOMS.items(),
    ("a.zmx", retyped("XASPHERE", "XDAT 1 3\nXDAT 2 10\nXDAT 4 1e-2\nOBSC 0 2\n") + "FNUM 5\n"),
    ("a.seq", re.sub(r"CIR \d+", "K 0", SEQ).replace("DIM M", "DIM M; EPD 9; YAN 0 10")),
    ("a.lens", native.write(load_preset("ZOOM_14_30"))),
    ("a.lens", native.write(load_preset("MIRROR_1000"))),
]
DAMAGE = st.sampled_from(
    [
        *("", "0", "-1", "1", "90", "1e-300", "1e-8", "1e20", "1e400", "nan", "inf", "-inf", "−1"),
        *(
            "9" * 400,
            "x",
            "'",
            '"',
            "[",
            "/",
            "1/2/3",
            ",",
            "\n",
            "\t",
            "&",
            "MIRROR",
            "REFL",
            "S3",
        ),
    ]
)


@settings(max_examples=1500)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.floats(0, 0.999), DAMAGE), max_size=3),
    st.data(),
)
@pytest.mark.filterwarnings("error")
def test_a_damaged_file_gives_a_usable_lens_or_a_clear_error(sample, damage, data):
    name, text = sample
    pieces = re.split(r"([\s,]+)", text)
    for where, replacement in damage:
        pieces[int(where * len(pieces))] = replacement
    kept = data.draw(st.one_of(st.none(), st.integers(0, len(pieces))))
    try:
        lens = parse("".join(pieces[:kept]), name).lens
    except LensError as error:
        assert len(str(error)) < 700
    else:
        assert image_circle_mm(lens.at_zoom(0.5)) >= 0.0
        assert native.parse(native.write(lens)) == lens


@given(st.binary(), st.sampled_from([".dat", ".fx", ".zmx", ".txt", ".seq", ".lens"]))
def test_random_bytes_are_refused(data, extension):
    with pytest.raises(LensError):
        parse_lens(data, "a" + extension)
