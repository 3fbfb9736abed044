"""Time to equal error beside Cycles on the example scenes, through F12.

Error is the relative variance between two seeds, so it counts noise but not a photon's blur.
Each time is the whole of `bpy.ops.render.render()`, export and BVH included.
"""

import argparse
import math
import statistics
import time
from typing import NamedTuple

import numpy as np

from studio import render, scenes

GROUPS = {
    "general": ("room", "product", "jewels", "grove", "copse", "lanterns"),
    "caustic": ("box", "pool"),
}
DARK_LEVEL = 0.1  # In darker places, noise counts no more than it does here.


class Trial(NamedTuple):
    samples: int
    seconds: float
    pictures: list[np.ndarray]


def timed(engine: str, samples: int, seed: int) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    picture = render.render(engine, samples, seed=seed)[..., :3]
    return time.perf_counter() - start, picture


def trial(engine: str, seconds: float) -> Trial:
    timed(engine, 3, 0)
    few, more = timed(engine, 3, 0)[0], timed(engine, 8, 0)[0]
    samples = 1 << round(math.log2(max(5 * (seconds - few) / max(more - few, 1e-3) + 3, 1)))
    times, pictures = zip(*(timed(engine, samples, seed) for seed in (1, 2)), strict=True)
    return Trial(samples, statistics.mean(times), [*pictures])


def error(result: Trial, level: np.ndarray) -> float:
    return float(np.mean(np.subtract(*result.pictures) ** 2 / 2 / (level**2 + DARK_LEVEL**2)))


def compare(name: str, size: tuple[int, int], seconds: float) -> float:
    getattr(scenes, name)(size)
    cycles, seidel = trial("CYCLES", seconds), trial("SEIDEL", seconds)
    padded = np.pad(np.mean(seidel.pictures, axis=0), ((2, 2), (2, 2), (0, 0)), mode="edge")
    level = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1)).mean(axis=(3, 4))
    ratio = error(cycles, level) * cycles.seconds / (error(seidel, level) * seidel.seconds)
    columns = [
        f"{r.samples:4} spp {r.seconds:5.1f} s error {error(r, level):.5f}"
        for r in (cycles, seidel)
    ]
    brightness = np.mean(seidel.pictures) / np.mean(cycles.pictures)
    print(
        f"{name:9} Cycles {columns[0]} | Seidel {columns[1]}",
        f"| brightness {brightness:.3f} | {ratio:.1f}x",
        flush=True,
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENE")
    parser.add_argument("--size", type=int, nargs=2, default=(256, 192))
    parser.add_argument("--seconds", type=float, default=4.0)
    options = parser.parse_args()
    for group, names in GROUPS.items():
        chosen = [name for name in names if name in (options.names or names)]
        if chosen:
            ratios = [compare(name, options.size, options.seconds) for name in chosen]
            print(f"{group}: {statistics.geometric_mean(ratios):.1f}x Cycles' efficiency")


if __name__ == "__main__":
    main()
