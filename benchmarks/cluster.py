"""Two one-thread Dask workers on 127.0.0.1 against two local threads, and the cost of merging.

Both renders are timed through F12, so the cluster's time includes connecting, sending the scene,
and building it on each worker. Kernels are compiled beforehand.
"""

import argparse
import math
import time
from unittest import mock

import bpy

from seidel.engine.render import job
from seidel.engine.render.farm.cluster.connection import connect
from seidel.engine.render.farm.cluster.job import ClusterJob
from seidel.engine.render.farm.cluster.worker import SUMS_TYPE
from studio import build, render
from studio.cluster import Cluster

SIZE, SIZE_4K = (960, 540), (3840, 2160)
LINKS_BYTES_PER_S = {"10 Gbit/s": 1.25e9, "1 Gbit/s": 1.25e8}


def gem_scene() -> None:
    scene = build.new_scene(SIZE, world=(0.05, 0.05, 0.05))
    diamond = build.glass()
    diamond.seidel.medium = "DIAMOND"
    build.place(build.brilliant(diamond), at=(0, 0, 1))
    build.place(build.plane(build.diffuse()), scale=20)
    build.light("POINT", 500, (-3, 1, 5))
    build.camera((0, -7, 5))
    scene.render.threads_mode, scene.render.threads = "FIXED", 2


def f12(samples: int, **settings: object) -> tuple[float, job.RenderJob]:
    """The seconds that it took, and its job."""
    render.configure("SEIDEL", samples, **{"time_limit": 0, "scheduler": ""} | settings)
    close = job.RenderJob.__exit__
    with mock.patch.object(job.RenderJob, "__exit__", autospec=True, side_effect=close) as closed:
        started = time.perf_counter()
        bpy.ops.render.render()
    return time.perf_counter() - started, closed.call_args.args[0]


def film_bytes(done: ClusterJob) -> int:
    return done.film.sums.size * SUMS_TYPE.itemsize


def throughput(address: str, seconds: float) -> None:
    f12(1)
    f12(8, scheduler=address)
    local_s, local = f12(1 << 24, time_limit=seconds)
    cluster_s, remote = f12(local.samples_done, scheduler=address)
    print(f"{local.samples_done} samples of a gem at {SIZE[0]} x {SIZE[1]}")
    print(f"  two local threads: {local_s:.1f} s")
    print(f"  two workers: {cluster_s:.1f} s, {local_s / cluster_s:.1%} of the local rate")
    print(f"  {remote.ranges_added} tasks, each returning {film_bytes(remote) / 1e6:.1f} MB")


def merge_limit(address: str) -> None:
    """N workers finish T seconds of one worker's work in T / N, and return N films at least."""
    build.new_scene(SIZE_4K, world=(1, 1, 1))
    build.camera((0, -1, 0))
    _, remote = f12(6, scheduler=address)
    size = film_bytes(remote)
    print(f"A 4K film is {size / 1e6:.0f} MB. Workers at which merging takes as long as rendering:")
    on_links = {name: max(size / rate, remote.fetch_s) for name, rate in LINKS_BYTES_PER_S.items()}
    for link, fetch_s in {"loopback": remote.fetch_s, **on_links}.items():
        ten_minutes, hour, day = (math.sqrt(work_s / fetch_s) for work_s in (600, 3600, 86400))
        print(
            f"  {link}, {fetch_s:.2f} s a film: {ten_minutes:.0f}, {hour:.0f} and {day:.0f} "
            "for frames that take one worker ten minutes, an hour and a day"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="length of the local render")
    seconds = parser.parse_args().seconds
    gem_scene()
    bpy.context.preferences.system.use_online_access = True
    with Cluster() as cluster:
        cluster.add_worker()
        cluster.add_worker()
        with connect(cluster.address) as client:
            client.wait_for_workers(2)
        throughput(cluster.address, seconds)
        merge_limit(cluster.address)


if __name__ == "__main__":
    main()
