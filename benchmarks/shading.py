"""Nanoseconds to shade one hit: build its BSDF, evaluate it for a light, and sample it."""

import time

import numpy as np

import studio  # noqa: F401 (It makes `seidel` importable.)

# isort: split
from seidel.engine.compiler import Array, Vec3, entry, local
from seidel.engine.kernels.bsdf import Bsdf, build_bsdf, evaluate_bsdf, sample_bsdf
from seidel.engine.kernels.closure import Closure
from seidel.engine.kernels.geometry.tables import ShadingPoint
from seidel.engine.kernels.kinds import ClosureKind, RayKind
from seidel.engine.kernels.spectrum import BLACK, Spectrum

HITS = 20_000
MATERIALS = {
    "Diffuse": (ClosureKind.DIFFUSE, {}),
    "Glossy": (ClosureKind.GLOSSY, {"roughness": 0.5}),
    "Glass, polished": (ClosureKind.GLASS, {}),
    "Glass, diamond": (ClosureKind.GLASS, {"medium": 1}),
    "Glass, rough": (ClosureKind.GLASS, {"roughness": 0.5}),
    "Principled": (ClosureKind.PRINCIPLED, {"roughness": 0.5}),
    "Principled, metal": (ClosureKind.PRINCIPLED, {"roughness": 0.5, "metallic": 1}),
    "Principled, coat": (ClosureKind.PRINCIPLED, {"roughness": 0.5, "coat_weight": 1}),
}
WHITE = dict.fromkeys(["weight", "alpha", "specular_tint", "coat_tint"], 1.0)
SOCKETS = WHITE | {"color": 0.5, "ior": 1.5, "coat_ior": 1.5, "specular_ior_level": 0.5}


@entry
def shade(closures: Array[Closure], directions: Array[Vec3], randoms: Array[Vec3]) -> Spectrum:
    bsdf, point, total = local(Bsdf), local(ShadingPoint), BLACK
    point.normal = point.geometric_normal = Vec3(0.0, 0.6, 0.8)
    point.is_backfacing = False
    for index in range(1, len(randoms)):
        point.outgoing = directions[index]
        build_bsdf(bsdf, closures, point, 550.0, 1.0)
        if bsdf.has_non_delta_lobe:
            total += evaluate_bsdf(bsdf, directions[index - 1], RayKind.ALL).value
        sample = sample_bsdf(bsdf, randoms[index])
        total += sample.weight * Spectrum(sample.direction)
    return total


def main() -> None:
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(HITS, 3))
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True) + (0, 0.6, 0.8)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    inputs = directions.astype(np.float32), rng.random((HITS, 3), np.float32)
    shade.load()
    for name, (kind, sockets) in MATERIALS.items():
        closures = [Closure(kind=kind, **SOCKETS | sockets)]
        seconds = []
        for _ in range(20):
            start = time.thread_time()
            shade(closures, *inputs)
            seconds.append(time.thread_time() - start)
        print(f"{name:20}{min(seconds) / HITS * 1e9:6.0f} ns a hit")


if __name__ == "__main__":
    main()
