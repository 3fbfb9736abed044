"""Puts a job's pictures into Blender's render result."""

from typing import Any

import numpy as np

from ..kernels.film.passes import FilmPass, Source
from ..render.film import ALL_ROWS
from ..render.job import RenderJob
from ..scene import cryptomatte
from . import denoise
from .delivery import Delivery
from .passes import COMBINED, NOISY, Output

# Each write takes a copy of all the layer's passes, so they go in strips of this many values.
STRIP_FLOATS = 1 << 22


class ResultWriter:
    def __init__(self, engine: Any, delivery: Delivery, job: RenderJob) -> None:
        self._engine, self._delivery, self._job = engine, delivery, job
        self._outputs = [COMBINED, *delivery.outputs]
        self._denoised: dict[str, np.ndarray] = {}  # By the name of the pass.

    def write_progress(self) -> None:
        self._write([COMBINED])

    def denoise(self) -> None:
        job = self._job
        guides = job.read(FilmPass.DENOISING_ALBEDO), job.read(FilmPass.DENOISING_NORMAL)
        for source, noisy in NOISY.items():
            if noisy in self._outputs:
                self._denoised[source.label] = denoise.denoised(
                    self._read(noisy), *guides, job.settings.threads, self._engine.should_stop
                )

    def write_all(self) -> None:
        self._write(self._outputs)
        for matte in (each for each in self._job.film.passes if each.source == Source.MATTE):
            names = self._job.built.passes.manifests.get(matte, ())
            entries = cryptomatte.metadata(f"{self._delivery.layer}.{matte.label}", names)
            for key, text in entries.items():
                self._engine.get_result().stamp_data_add_field(key, text)

    def _read(self, output: Output, rows: slice = ALL_ROWS) -> np.ndarray:
        if output.name in self._denoised:
            return self._denoised[output.name][rows]
        pixels, gain = self._job.read(output.source, output.item, rows), self._delivery.gain
        is_scaled = output.source.source == Source.LIGHT and (gain != 1).any()
        return pixels * gain[: pixels.shape[2]] if is_scaled else pixels

    def _write(self, outputs: list[Output]) -> None:
        engine, (_, _, width, height) = self._engine, self._job.settings.region
        where = {"layer": self._delivery.layer, "view": engine.active_view_get()}
        channels = sum(len(output.channels) for output in self._outputs)
        strip_rows = max(STRIP_FLOATS // (width * channels), 1)
        for row in range(0, height, strip_rows):
            rows = slice(row, min(row + strip_rows, height))
            result = engine.begin_result(0, row, width, rows.stop - row, **where)
            try:
                for output in outputs:
                    pixels = self._read(output, rows).ravel()
                    result.layers[0].passes[output.name].rect.foreach_set(pixels)
            finally:
                engine.end_result(result)
