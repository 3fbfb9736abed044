"""Plain F12 beside a long render without adaptive sampling, on other people's scenes.

python scripts/dev.py run benchmarks/defaults.py [SCENE ...] [--pixels N] [--long SAMPLES]
"""

import argparse
import importlib
import sys
import time
from functools import partial

import bpy
import numpy as np

from studio import SHARED, build, enable_addon, render

LIT = 1e-4  # A channel at least this bright in the long render should not be 0 in the short one.


def openers() -> dict:
    sys.path.append(str(SHARED / "yardstick"))
    yardstick = importlib.import_module("scenes")
    found = {opener.__name__: opener for opener in yardstick.GENERAL + yardstick.CAUSTIC}
    for path in sorted([*SHARED.glob("blends/*.blend"), *SHARED.glob("scenes/*.blend")]):
        found[path.stem] = partial(bpy.ops.wm.open_mainfile, filepath=str(path), load_ui=False)
    return found


def f12() -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    bpy.ops.render.render()
    return render.result()[..., :3], time.perf_counter() - started


def compare(name: str, pixels: int, long_samples: int) -> None:
    scene = bpy.context.scene
    frame = scene.render
    frame.engine, frame.use_compositing, frame.use_sequencer = "SEIDEL", False, False
    frame.use_border, frame.threads_mode, frame.resolution_percentage = False, "AUTO", 100
    size = np.array([frame.resolution_x, frame.resolution_y])
    frame.resolution_x, frame.resolution_y = map(round, size * np.sqrt(pixels / size.prod()))
    for layer in scene.view_layers:
        layer.samples = 0
    if scene.camera is None:
        build.camera((7, -7, 5))
    default, default_s = f12()
    share = scene.seidel.samples / long_samples
    scene.seidel.samples, scene.seidel.use_adaptive_sampling = long_samples, False
    long, long_s = f12()
    unlit = ((default == 0) & (long > LIT)).any(axis=2).sum()
    print(
        f"{name:21} brightness {default.mean() / long.mean():.3f}, {unlit} lit pixels with a "
        f"channel at 0, {default_s:.1f} s, "
        f"{default_s / (long_s * share):.2f} of the time without stopping",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENE")
    parser.add_argument("--pixels", type=int, default=128 * 96)
    parser.add_argument("--long", type=int, default=2048, metavar="SAMPLES")
    options = parser.parse_args()
    enable_addon()
    scenes = openers()
    for name in options.names or scenes:
        scenes[name]()
        compare(name, options.pixels, options.long)


if __name__ == "__main__":
    main()
