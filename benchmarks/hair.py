"""A million hairs: the CPU time and the peak memory of a tiny F12, which is nearly all preparation.

Memory is what the render adds to the process. It is read as Linux reports it.
"""

import ctypes
import gc
import time
from pathlib import Path

import bpy
import numpy as np

from studio import build, render


def curves(count: int, points: int = 5) -> None:
    rng, along = np.random.default_rng(0), np.linspace(0, 1, points, dtype=np.float32)[:, None]
    roots, bends = rng.uniform(-1, 1, (2, count, 1, 3)).astype(np.float32)
    roots[..., 2] = 0
    hair = bpy.data.hair_curves.new("Hair")
    hair.add_curves([points] * count)
    positions = roots + along * np.float32((0, 0, 0.1)) + along**2 * bends * 0.02
    hair.attributes["position"].data.foreach_set("vector", positions.ravel())
    radii = np.full(count * points, 1e-4, np.float32)
    hair.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    build.place(hair)


def particles(count: int) -> None:
    emitter = build.place(build.plane(build.diffuse(), 10))
    emitter.modifiers.new("Hair", "PARTICLE_SYSTEM")
    settings = emitter.particle_systems[0].settings
    settings.type, settings.count, settings.hair_length = "HAIR", count // 100, 0.1
    settings.child_type, settings.child_percent = "INTERPOLATED", 0
    settings.rendered_child_count, settings.render_step, settings.radius_scale = 100, 2, 2e-4


def status_mb(name: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 1000


def cost_of_f12(engine: str) -> tuple[float, float]:
    render.configure(engine, samples=1, max_depth=2)
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
    before, started = status_mb("VmRSS"), time.process_time()
    bpy.ops.render.render()
    return time.process_time() - started, status_mb("VmHWM") - before


def main() -> None:
    for fill, count in (curves, 100), (curves, 1_000_000), (particles, 1_000_000):
        build.new_scene((16, 16), world=(1, 1, 1))
        build.camera((0, -2, 2))
        fill(count)
        bpy.context.view_layer.update()
        for engine in "SEIDEL", "CYCLES":
            seconds, megabytes = cost_of_f12(engine)
            if count > 100:  # The first scene only loads the kernels.
                print(f"{fill.__name__:10}{engine:8}{seconds:6.2f} s{megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
