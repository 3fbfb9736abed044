"""The lens panels, undo, the file browser and dropped files. The steps are in lens_in_window.py."""

from pathlib import Path

import pytest

pytest.importorskip("bpy")
from studio import window


@pytest.mark.skipif(not window.is_possible(), reason="needs Blender's program, Xvfb and xdotool")
def test_editing_a_lens_in_a_window(capfd, tmp_path):
    window.launch(Path(__file__).with_name("lens_in_window.py"), tmp_path)
    output = "".join(capfd.readouterr())
    assert "All checked" in output
    assert "Traceback" not in output
    assert "rna_uiItem" not in output, "a panel names a property that does not exist"
