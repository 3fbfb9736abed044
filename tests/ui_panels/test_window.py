"""The viewport, the panels, previews and Esc, in a real window. The steps are in in_window.py."""

from pathlib import Path

import pytest

pytest.importorskip("bpy")
from studio import window


@pytest.mark.skipif(not window.is_possible(), reason="needs Blender's program, Xvfb and xdotool")
def test_a_working_session_in_a_window(capfd, monkeypatch):
    monkeypatch.setenv("SEIDEL_CHECK_BOUNDS", "0")
    window.launch(Path(__file__).with_name("in_window.py"), screen=(800, 480))
    output = "".join(capfd.readouterr())
    assert "All checked" in output
    assert "Traceback" not in output
    assert "rna_uiItem" not in output, "a panel names a property that does not exist"


@pytest.mark.skipif(not window.is_possible(), reason="needs Blender's program, Xvfb and xdotool")
def test_without_numba_the_render_tab_and_the_viewport_say_what_to_install(capfd):
    window.launch(Path(__file__).with_name("no_numba_in_window.py"), screen=(800, 480))
    output = "".join(capfd.readouterr())
    assert "All checked" in output
    assert "Traceback" not in output
