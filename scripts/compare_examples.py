"""Shows whether a change has altered the examples' pictures, which it renders small.

    python scripts/dev.py run scripts/compare_examples.py FILE.npz

The first run stores the pictures in the file. Later runs compare with them.
"""

import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import bpy
import numpy as np

from studio import ROOT, render, window

SAMPLES, SIZE_PERCENT = 6, 50
SCREENSHOTS = {"autofocus_zones", "interface", "lens_editor"}


def render_examples() -> dict[str, np.ndarray]:
    pictures: dict[str, np.ndarray] = {}
    save_picture, result = render.save_picture, render.result

    def shrink(scene: Any, *_: Any) -> None:
        scene.cycles.samples = 1
        scene.seidel.samples, scene.seidel.time_limit = SAMPLES, 0
        scene.render.resolution_percentage = SIZE_PERCENT

    def keep_result() -> np.ndarray:
        pixels = result()
        if bpy.context.scene.render.engine == "SEIDEL":
            pictures[f"{example.stem} {len(pictures)}"] = pixels
        return pixels

    def save_elsewhere(path: Path | str) -> Path:
        keep_result()
        return save_picture(path if Path(path).is_absolute() else Path(folder, "picture.png"))

    bpy.app.handlers.render_init.append(bpy.app.handlers.persistent(shrink))
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.multiple(render, result=keep_result, save_picture=save_elsewhere),
        mock.patch.object(window, "save"),
    ):
        for example in sorted((ROOT / "examples").glob("*.py")):
            if example.stem not in SCREENSHOTS:
                sys.argv = [str(example)]
                runpy.run_path(str(example), run_name="__main__")
    return pictures


def main() -> None:
    stored = Path(sys.argv[1])
    sys.path.append(str(ROOT / "examples"))  # Some build on others.
    pictures = render_examples()
    if not stored.exists():
        np.savez(stored, **pictures)
        print(f"Stored {len(pictures)} pictures")
        return
    for name, before in np.load(stored).items():
        change = np.abs(pictures[name] - before)[..., :3].mean() / max(before[..., :3].mean(), 1e-9)
        print(f"{name:20} differs by {change:.1e} of its mean")


if __name__ == "__main__":
    main()
