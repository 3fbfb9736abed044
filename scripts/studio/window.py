"""Driving a real Blender window on a virtual screen, with real keys and clicks."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from . import ROOT

SCREEN = (1280, 900)
SCREEN_VARIABLE = "SEIDEL_SCREEN"  # The folder in which Xvfb keeps its frame buffer.
F12 = 96  # As a key code: by name, xdotool adds a modifier on Xvfb.
Steps = Iterator[None]  # A generator that yields whenever Blender should handle events and draw.


def is_possible() -> bool:
    """Blender as a Python module has no window."""
    return bool(bpy.app.binary_path and shutil.which("xvfb-run") and shutil.which("xdotool"))


def launch(script: Path | str, *arguments: Path | str, screen: tuple[int, int] = SCREEN) -> None:
    """Run a script, which should call `drive`, in a new Blender that has a window."""
    blender = [bpy.app.binary_path, "--factory-startup", "--window-geometry", "0", "0"]
    python = ["--python-exit-code", "1", "--python", ROOT / "scripts" / "launch.py"]
    with tempfile.TemporaryDirectory() as folder:
        server = "--server-args=-screen 0 {}x{}x24 -fbdir {}".format(*screen, folder)
        command = ["xvfb-run", "--auto-servernum", server, *blender, *map(str, screen), *python]
        environment = {**os.environ, "WAYLAND_DISPLAY": "", SCREEN_VARIABLE: folder}
        subprocess.run([*command, "--", script, *arguments], check=True, env=environment)


def drive(steps: Steps, limit_s: float = 600) -> None:
    """Run the steps from Blender's event loop, then quit. An exception fails the process."""
    bpy.context.preferences.view.show_splash = False
    deadline = time.monotonic() + limit_s

    def advance() -> float | None:
        try:
            if time.monotonic() > deadline:
                steps.throw(TimeoutError())  # type: ignore[attr-defined]
            next(steps)
        except StopIteration:
            bpy.context.preferences.view.use_save_prompt = False
            bpy.ops.wm.quit_blender()
            return None
        except Exception:
            traceback.print_exc()
            sys.stdout.flush()
            os._exit(1)
        return 0.005

    bpy.app.timers.register(advance, first_interval=0.5, persistent=True)


def check_each(*checks: Callable[[], Steps]) -> Steps:
    """Run the checks in turn, naming each first so that a hang shows where it happened."""
    for check in checks:
        print("Checking that", check.__name__.replace("_", " "), flush=True)
        yield from check()
    print("All checked", flush=True)


def run(script: str, steps: Callable[[], Steps]) -> None:
    """The `main` of a script that needs a window: starts itself again in one, if it can."""
    if SCREEN_VARIABLE in os.environ:
        drive(steps())
    elif is_possible():
        launch(script)
    else:
        print("Skipped: this needs Blender's program, Xvfb and xdotool.")


def until(condition: Callable[[], object], limit_s: float = 120) -> Steps:
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {limit_s} s")
        yield


def pause(seconds: float) -> Steps:
    end = time.monotonic() + seconds
    yield from until(lambda: time.monotonic() > end)
    yield  # However slow the machine, at least one round of events and drawing.


def _window() -> Any:
    return bpy.context.window_manager.windows[0]


def area(kind: str) -> Any:
    screen = _window().screen
    return next(area for area in screen.areas if area.type == kind)


def inside(area: Any) -> Any:
    """A context in which operators act as if the pointer were in that area."""
    window = _window()
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window, area=area, region=region)


def xdotool(*words: object) -> Steps:
    subprocess.run(["xdotool", *map(str, words)], check=True)
    yield from pause(0.03)


def point_at(x: int, y: int) -> Steps:
    """In Blender's window coordinates, which run upwards."""
    yield from xdotool("mousemove", x, _window().height - y)


def point_at_property(area: Any, name: str) -> Steps:
    """Move the pointer down a panel's column of values until it is over that property."""
    for y in range(area.y + area.height - 50, area.y, -14):
        yield from point_at(area.x + int(area.width * 0.75), y)
        with inside(area):
            hovered = bpy.context.property
        if hovered and hovered[1].rpartition(".")[2] == name:
            return
    raise LookupError(f"no button for {name}")


def on_screen(area: Any = None) -> np.ndarray:
    """An area's RGB as displayed, or the window's. Blender's own screenshots are black here."""
    width, height = _window().width, _window().height
    dump = np.fromfile(Path(os.environ[SCREEN_VARIABLE], "Xvfb_screen0"), np.uint8)
    pixels = dump[-width * height * 4 :].reshape(height, width, 4)[::-1, :, 2::-1] / 255
    return pixels[area.y :, area.x :][: area.height, : area.width] if area else pixels


def screenshot(path: Path | str, area: Any = None) -> None:
    """Save an area, or the whole window, as PNG or JPEG; `path` is relative to the checkout."""
    save(path, on_screen(area))


def save(path: Path | str, pixels: np.ndarray) -> None:
    height, width, _ = pixels.shape
    image = bpy.data.images.new("Screenshot", width, height)
    image.pixels.foreach_set(np.dstack([pixels, np.ones((height, width))]).astype("f4").ravel())
    image.file_format = "PNG" if Path(path).suffix == ".png" else "JPEG"
    image.save(filepath=str(ROOT / path), quality=80)
    bpy.data.images.remove(image)
