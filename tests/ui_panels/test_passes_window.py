"""The panels of passes. The steps are in passes_in_window.py."""

from pathlib import Path

import pytest

pytest.importorskip("bpy")
from studio import window


@pytest.mark.skipif(not window.is_possible(), reason="needs Blender's program, Xvfb and xdotool")
def test_passes_from_a_window(capfd, tmp_path):
    window.launch(Path(__file__).with_name("passes_in_window.py"), tmp_path, screen=(700, 1300))
    output = "".join(capfd.readouterr())
    assert "All checked" in output
    assert "Traceback" not in output
    assert "rna_uiItem" not in output, "a panel names a property that does not exist"
