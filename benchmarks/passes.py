"""What having every pass on costs, in CPU time on one thread and in memory, beside Cycles.

Memory is the growth of a new Blender's peak, so that part needs Blender's program, and Linux.
"""

import subprocess
import sys
import time
from pathlib import Path

import bpy

from studio import ROOT, every_pass, render

ENGINES = "SEIDEL", "CYCLES"
TIMED_SIZE, SAMPLES, ROUNDS = (256, 192), 16, 3
WEIGHED_SIZE = 1280, 720


def prepare(engine: str, has_passes: bool, size: tuple[int, int], samples: int) -> None:
    scene = every_pass.scene(size)
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    if has_passes:
        every_pass.switch_on(scene.view_layers[0])
    render.configure(engine, samples)


def seconds(engine: str, has_passes: bool) -> float:
    prepare(engine, has_passes, TIMED_SIZE, SAMPLES)
    start = time.process_time()
    bpy.ops.render.render()
    return time.process_time() - start


def peak_bytes(engine: str, has_passes: bool) -> int:
    launch = "--python", ROOT / "scripts" / "launch.py", "--", __file__
    command = [bpy.app.binary_path, "--background", "--factory-startup", *launch]
    output = subprocess.check_output([*command, engine, str(int(has_passes))], text=True)
    return 1024 * int(output.partition("VmHWM:")[2].split()[0])


def main() -> None:
    if len(sys.argv) > 1:
        prepare(sys.argv[1], sys.argv[2] == "1", WEIGHED_SIZE, 1)
        bpy.ops.render.render()
        print(Path("/proc/self/status").read_text())
        return
    rows = [f"{'':<8}{'Off, s':>8}{'On, s':>8}{'More':>8}{'More bytes a pixel':>20}"]
    for engine in ENGINES:
        rounds = [(seconds(engine, False), seconds(engine, True)) for _ in range(ROUNDS)]
        off, on = map(min, zip(*rounds, strict=True))
        growth = peak_bytes(engine, True) - peak_bytes(engine, False)
        each = growth / (WEIGHED_SIZE[0] * WEIGHED_SIZE[1])
        rows.append(f"{engine:<8}{off:>8.2f}{on:>8.2f}{on / off - 1:>8.1%}{each:>20.0f}")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
