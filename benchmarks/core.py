"""The renderer's own costs: start-up, memory, ray rate, thread scaling and the price of AUTO."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from studio import ROOT, build, render, scenes

# isort: split
from seidel.engine.compiler import Array, entry
from seidel.engine.device.cpu.device import CpuDevice
from seidel.engine.device.cpu.wavefront import WIDTH
from seidel.engine.kernels.bvh.state import Traversal
from seidel.engine.kernels.bvh.traverse import find_any, find_nearest
from seidel.engine.kernels.geometry.ray import Ray
from seidel.engine.kernels.kinds import RayKind
from seidel.engine.kernels.scene import Scene
from seidel.engine.render.job import RenderJob

_START_UP = """
import time; start = time.perf_counter()
import studio; from seidel.engine.device import entry_points; entry_points.compile_all()
print(time.perf_counter() - start)"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def start_up() -> None:
    paths = os.pathsep.join([str(ROOT / "scripts"), *sys.path])
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"SEIDEL_CACHE": cache, "PYTHONPATH": paths}
        for name in "cold", "warm":
            taken = subprocess.check_output([sys.executable, "-c", _START_UP], env=environment)
            print(f"{name} start, to import and ready every kernel: {float(taken):.2f} s")


def job_of_next_render(samples: int) -> Any:
    jobs, enter = [], RenderJob.__enter__
    RenderJob.__enter__ = lambda job: jobs.append(job) or enter(job)
    render.render(samples=samples)
    RenderJob.__enter__ = enter
    return jobs[-1]


@entry
def trace_all(scene: Scene, rays: Array[Ray], batch: Array[Traversal], stop_at_first: bool) -> None:
    """As in a render, every ray passes through one small batch."""
    for _ in range(8):
        for start in range(0, len(rays), WIDTH):
            for index in range(WIDTH):
                batch[index].ray = rays[start + index]
            if stop_at_first:
                find_any(scene.geometry, scene.bvh, batch)
            else:
                find_nearest(scene.geometry, scene.bvh, batch)


def ray_rates() -> None:
    rng, rays, batch = np.random.default_rng(0), Ray.zeros(512 * WIDTH), Traversal.zeros(WIDTH)
    rays["visibility"], rays["skipped_instance"], rays["max_distance"] = RayKind.ALL, -1, 1e30
    for name, lower, upper in ("room", (-2, -2, 0.1), (2, 2, 2)), ("grove", (-9, 5, 1), (9, 30, 4)):
        getattr(scenes, name)((16, 16))
        tables = job_of_next_render(1).scene
        rays["origin"] = rng.uniform(lower, upper, (len(rays), 3))
        rays["direction"] = rng.normal(size=(len(rays), 3))
        trace_all.load()
        taken = [
            seconds(lambda s=stop, t=tables: trace_all(t, rays, batch, s)) for stop in (False, True)
        ]
        nearest, any_hit = 8e-6 * len(rays) / np.array(taken)
        print(f"{name}, random rays, one thread: {nearest:.1f} nearest, {any_hit:.1f} any, M/s")


def scaling() -> None:
    scenes.product((640, 480))
    settings = bpy.context.scene.render
    settings.threads_mode, times = "FIXED", []
    share, shared_s = CpuDevice._launch, []
    CpuDevice._launch = lambda *args: shared_s.append(seconds(lambda: share(*args)))
    for settings.threads in 1, 2:
        shared_s.clear()
        render.configure("SEIDEL", 48)
        times.append(seconds(bpy.ops.render.render))
    CpuDevice._launch = share
    print(f"two threads over one: {times[0] / times[1]:.2f}x")
    print(f"serial share of a {times[1]:.1f} s render: {1 - sum(shared_s) / times[1]:.1%}")


def price_of_auto() -> None:
    scenes.lanterns((256, 192))
    bpy.data.materials["BsdfPrincipled"].node_tree.nodes["Shader"].inputs[
        "Roughness"
    ].default_value = 0.2
    times: dict[str, list[float]] = {"PATH": [], "AUTO": []}
    for name in [*times] * 2:
        render.configure("SEIDEL", 48, integrator=name)
        times[name].append(seconds(bpy.ops.render.render))
    ratio = min(times["AUTO"]) / min(times["PATH"])
    print(f"AUTO over PATH, with gloss but no caustics: {ratio:.3f}x")


def bytes_per_triangle() -> None:
    build.new_scene((16, 16))
    build.place(build.sphere(build.diffuse(), 9))
    build.camera((0, -4, 0))
    built = job_of_next_render(1).built
    (mesh,) = built.tables.geometry.meshes
    arrays = built.tables.bvh, mesh.positions, mesh.triangles, mesh.corners, mesh.normals
    size = sum(array.nbytes for array in arrays) / len(mesh.triangles)
    print(f"mesh and hierarchy: {size:.0f} bytes a triangle")
    print(f"peak memory of this run: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def main() -> None:
    for measure in start_up, ray_rates, scaling, price_of_auto, bytes_per_triangle:
        measure()


if __name__ == "__main__":
    main()
