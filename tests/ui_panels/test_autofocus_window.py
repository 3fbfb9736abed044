"""Zones, clicks and the bake's dialog, in a real window. See autofocus_in_window.py."""

from pathlib import Path

import pytest

pytest.importorskip("bpy")
from studio import window


@pytest.mark.skipif(not window.is_possible(), reason="needs Blender's program, Xvfb and xdotool")
def test_placing_zones_and_focusing_in_a_window(capfd, monkeypatch):
    monkeypatch.setenv("SEIDEL_CHECK_BOUNDS", "0")
    window.launch(Path(__file__).with_name("autofocus_in_window.py"), screen=(800, 480))
    output = "".join(capfd.readouterr())
    assert "All checked" in output
    assert "Traceback" not in output
