"""The Calibration panel and its file browsers. The steps are in calibration_in_window.py."""

from pathlib import Path

import pytest

pytest.importorskip("bpy")
from studio import window


@pytest.mark.skipif(not window.is_possible(), reason="needs Blender's program, Xvfb and xdotool")
def test_exporting_from_a_window(capfd, tmp_path):
    window.launch(Path(__file__).with_name("calibration_in_window.py"), tmp_path)
    output = "".join(capfd.readouterr())
    assert "All checked" in output
    assert "Traceback" not in output
    assert "rna_uiItem" not in output, "a panel names a property that does not exist"
