"""Disabling the add-on in mid-render. The steps in a window are in disabling_in_window.py."""

import subprocess
from pathlib import Path

import pytest

pytest.importorskip("bpy")
from farm_rig import checkout_command

from studio import window


@pytest.mark.skipif(not window.is_possible(), reason="needs Blender's program, Xvfb and xdotool")
def test_every_kind_of_render_stops_and_saves_no_picture(tmp_path, capfd):
    window.launch(Path(__file__).with_name("disabling_in_window.py"), tmp_path, screen=(640, 400))
    output = "".join(capfd.readouterr())
    assert "All checked" in output
    assert "Traceback" not in output
    assert not list(tmp_path.glob("pictures/*"))


def test_a_script_can_disable_it_between_frames(tmp_path):
    source = f"""
        import seidel
        scene = bpy.context.scene
        scene.render.engine, scene.render.resolution_percentage = "SEIDEL", 1
        scene.render.filepath, scene.render.use_persistent_data = {str(tmp_path / "frame")!r}, True
        scene.seidel.samples = 1
        bpy.app.handlers.render_write.append(lambda *_: seidel.unregister())
        bpy.ops.render.render(animation=True)
    """
    command = checkout_command(tmp_path / "script.py", source)
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 1, process.stderr  # A crash has another status.
    assert "RuntimeError: Error: Seidel was disabled" in process.stderr
    assert [path.name for path in tmp_path.glob("frame*")] == ["frame0001.png"]
