"""CPU seconds to export each preset's calibration and ST-maps, and what the fit leaves.

Name presets to time only those: `dev.py run benchmarks/calibration.py WIDE_22`.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy

from seidel.engine.optics.presets import PRESETS
from studio import build

SIZES = (960, 540), (7680, 4320)


def seconds(operator: Callable[..., object], **arguments: str) -> float:
    bpy.context.scene.camera.data.dof.focus_distance += 0.01  # So that no fit is remembered.
    start = time.process_time()
    operator(**arguments)
    return time.process_time() - start


def main() -> None:
    scene = build.new_scene()
    camera = build.camera((0, -30, 0)).data
    camera.seidel.model, camera.dof.aperture_fstop = "LENS", 4.0
    rows = [f"{'Lens':<18}" + f"{'Width':>8}{'JSON':>7}{'Maps':>7}{'RMS px':>8}{'Max px':>8}" * 2]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "camera.json")
        bpy.ops.seidel.export_calibration(filepath=str(path))  # This loads the kernels.
        for camera.seidel.lens_preset in sys.argv[1:] or PRESETS:
            row = f"{camera.seidel.lens_preset:<18}"
            for scene.render.resolution_x, scene.render.resolution_y in SIZES:
                fitting = seconds(bpy.ops.seidel.export_calibration, filepath=str(path))
                mapping = seconds(bpy.ops.seidel.export_st_maps, directory=folder)
                fit = json.loads(path.read_text())
                row += f"{fit['width']:>8}{fitting:>7.2f}{mapping:>7.2f}"
                row += f"{fit['rms_px']:>8.3f}{fit['max_px']:>8.3f}"
            rows.append(row)
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
