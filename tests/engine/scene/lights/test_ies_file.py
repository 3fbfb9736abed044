"""IES files as people save them, and as they get damaged."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ies_files import TILTED, UNEVEN, A, C, write

from seidel.engine.errors import SeidelError
from seidel.engine.scene.lights.ies_file import parse_ies
from seidel.engine.scene.lights.photometry import intensity_table

CANDELAS = [[300, 200, 0], [310, 150, 5]]
CLEAN = write(C, [0, 90], [0, 45, 90], CANDELAS)
HEAD, NUMBERS = CLEAN.split("NONE\n")
SAVED = {
    "clean": CLEAN,
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "commas": CLEAN.replace(" ", ", "),
    "tabs": CLEAN.replace(" ", "\t"),
    "one line": HEAD + "NONE\n" + NUMBERS.replace("\n", " "),
    "a number a line": HEAD + "NONE\n" + NUMBERS.replace(" ", "\n"),
    "small letters": CLEAN.lower().replace("tilt=", " tilt = "),
    "blank lines": CLEAN.replace("\n", "\n \n"),
    "no header": "TILT=NONE\n" + NUMBERS,
    "END": CLEAN + "END\n",
    "DOS's last byte": CLEAN.rstrip() + "\x1a",
    "counts with decimals": CLEAN.replace(" 3 2 1 ", " 3.0 2.0 1.0 "),
    "exponents": CLEAN.replace("300.00", "+3.0E+002"),
    "tilt in the file": CLEAN.replace("TILT=NONE", TILTED),
    "tilt in another file": CLEAN.replace("NONE", "lamp 2.tlt"),
}
DAMAGED = {
    "": 'no line starts with "TILT="',
    CLEAN.replace("TILT", "TLT"): 'no line starts with "TILT="',
    CLEAN[:-6]: "line 9: the file ends where a candela value should follow",
    CLEAN.replace("150.00", "15O.00"): "line 9: a candela value .* not '15O.00'",
    CLEAN.replace("200.00", "nan"): "line 8: a candela value",
    CLEAN.replace("200.00", "1e99"): "line 8: a candela value",
    CLEAN.replace("200.00", "200,50"): "line 9: there are more numbers",
    CLEAN.replace("45.00", "95.00"): "line 6: a vertical angle of 90° is out of order",
    CLEAN.replace(" 3 2 1 ", " 3 2 7 "): "line 4: the photometric type .* not 7",
    CLEAN.replace(" 3 2 1 ", " -3 2 1 "): "line 4: the count of vertical angles",
    CLEAN.replace(" 3 2 1 ", " 2000000000 2 1 "): "line 4: the count of vertical angles",
    CLEAN.replace(" 3 2 1 ", " 100000 100000 1 "): "line 4: the count of horizontal angles",
    CLEAN.replace("NONE", "INCLUDE\n1 2000000000"): "line 4: the count of tilt angles",
    write(A, [0], [0, 90]): "line 7: a file of type A needs two horizontal angles",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name):
    file = parse_ies(SAVED[name])
    assert (file.type, [*file.horizontal_deg], [*file.vertical_deg]) == (C, [0, 90], [0, 45, 90])
    assert file.candelas == pytest.approx(np.array(CANDELAS))


@pytest.mark.parametrize(("text", "message"), DAMAGED.items(), ids=DAMAGED.values())
def test_a_damaged_file_is_refused_with_its_line(text, message):
    with pytest.raises(SeidelError, match=message):
        parse_ies(text)


@given(st.integers(0, len(UNEVEN)), st.integers(0, 9), st.text("0123456789 -.e\n", max_size=4))
def test_any_edit_gives_an_error_or_a_table_whose_size_agrees_with_its_counts(start, cut, typed):
    try:
        table = intensity_table(parse_ies(UNEVEN[:start] + typed + UNEVEN[start + cut :]))
    except SeidelError:
        return
    columns, rows = table[0, :2]
    assert min(columns, rows) >= 1 and len(table) == 1 + columns + rows + (columns + 3) * rows
    assert np.isfinite(table.astype(np.float32)).all()
