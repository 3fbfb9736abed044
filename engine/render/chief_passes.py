"""The passes that come from one ray a pixel."""

import numpy as np

from ..device.cpu.device import Crew
from ..kernels.integrator.params import Tracer
from ..kernels.integrator.stages.follow_chief import ChiefHit, trace_chief_rays
from ..kernels.integrator.workspace import Wavefront
from ..kernels.scene import Scene
from .settings import Pass

CHIEF_PASSES = {kind for kind in Pass if kind.name.lower() in ChiefHit.layout().fields}
_PIECE_PIXELS = 8192


def trace_chief_passes(
    scene: Scene, uv_key: int, tracer: Tracer, crew: Crew, wanted: set[Pass]
) -> dict[Pass, np.ndarray]:
    film = tracer.film
    fields, count = ChiefHit.layout().fields, film.width * film.height
    passes = {kind: np.empty(count, fields[kind.name.lower()].dtype) for kind in wanted}
    starts = iter(range(0, count, _PIECE_PIXELS))

    def trace(wave: Wavefront) -> None:
        for start in starts:
            pixels = np.arange(start, min(start + _PIECE_PIXELS, count), dtype=np.int32)
            hits = ChiefHit.zeros(len(pixels))
            trace_chief_rays(scene, tracer, wave, uv_key, hits, pixels)
            for kind, values in passes.items():
                values[start : start + len(pixels)] = hits[kind.name.lower()]

    crew.map(trace, crew.waves)
    shape = film.height, film.width, -1
    return {kind: values.reshape(shape) for kind, values in passes.items()}
