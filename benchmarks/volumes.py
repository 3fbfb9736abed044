"""Time and memory for F12 on a voxel grid of 512 cubed, and on displaced, subdivided ground.

Each is rendered at one sample with a tiny border, so that nearly all of the cost is preparation.
Times are of the CPU, and both figures include the process that reads a VDB file.
"""

import contextlib
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import psutil

from seidel.engine.scene.voxels import vdb
from studio import build, render

SIDE = 512


def write_cloud(path: Path) -> None:
    """Every voxel is active, and no brick is even."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    module, waves = vdb.openvdb(), np.sin(np.arange(SIDE, dtype=np.float32) / 9)
    grid = module.FloatGrid()
    grid.name, grid.transform = "density", module.createLinearTransform(2 / SIDE)
    for x in range(0, SIDE, 8):
        slab = 1.1 + waves[x : x + 8, None, None] * np.outer(waves, waves)
        grid.copyFromArray(slab, (x - SIDE // 2, -SIDE // 2, -SIDE // 2))
    module.write(str(path), grids=[grid])


def cloud(path: Path) -> None:
    volume = bpy.data.volumes.new("Cloud")
    volume.filepath = str(path)
    build.place(volume)


def ground() -> None:
    material: Any = build.diffuse()
    material.displacement_method = "BOTH"
    height = build.add_node(material, "TexNoise").outputs[0]
    offset = build.add_node(material, "Displacement", Height=height, Scale=0.2).outputs[0]
    build.set_inputs(material.node_tree.nodes["Output"], Displacement=offset)
    plane = build.place(build.plane(material))
    plane.data.shade_smooth()
    modifier = plane.modifiers.new("Subdivision", "SUBSURF")
    modifier.use_adaptive_subdivision = True


def cost_of_f12(engine: str) -> tuple[float, float]:
    """Seconds, and the peak of megabytes above those at the start."""
    process, is_done, sizes = psutil.Process(), threading.Event(), []

    def measure() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            # A child that is yet to start its own program shares this one's memory.
            children = [each for each in process.children() if each.cmdline() != process.cmdline()]
            sizes.append(sum(each.memory_info().rss for each in (process, *children)) / 1e6)

    def watch() -> None:
        while not is_done.wait(0.05):
            measure()

    render.configure(engine, samples=1)
    measure()
    watcher, started_s = threading.Thread(target=watch), sum(os.times()[:4])
    watcher.start()
    bpy.ops.render.render()
    is_done.set()
    watcher.join()
    return sum(os.times()[:4]) - started_s, max(sizes) - sizes[0]


def compare(name: str, fill: Callable[[], None]) -> None:
    for engine in ("SEIDEL", "CYCLES"):
        output = build.new_scene((1280, 720), world=(1, 1, 1)).render
        output.use_border = output.use_crop_to_border = True
        output.border_min_x = output.border_min_y = 0.49
        output.border_max_x = output.border_max_y = 0.51
        build.camera((0, -2.5, 2))
        fill()
        seconds, megabytes = cost_of_f12(engine)
        is_shown = render.result()[..., :3].mean() < 0.99
        remark = "" if is_shown else "  (this build did not render it)"
        print(f"{name:8}{engine.title():8}{seconds:6.1f} s{megabytes:7.0f} MB{remark}", flush=True)


def main() -> None:
    build.new_scene((8, 8))
    build.camera((0, 0, 1))
    render.render(samples=1)  # This loads the kernels.
    compare("ground", ground)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cloud.vdb")
        write_cloud(path)
        compare("cloud", lambda: cloud(path))


if __name__ == "__main__":
    main()
