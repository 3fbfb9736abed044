"""A progressive render, advanced in short steps by whoever shows it."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from ..device.cpu.device import CancelledError, Crew
from ..errors import SeidelError
from ..kernels.film.buffer import Layer
from ..kernels.integrator.estimators.bokeh import splat_bokeh
from ..kernels.integrator.params import Tracer
from ..kernels.integrator.stages.shade_surface import render_pixels
from ..kernels.scene import Scene
from ..scene.build import BuiltScene
from ..scene.camera.tables import build_camera
from .adaptive import StoppingRule
from .chief_passes import CHIEF_PASSES, trace_chief_passes
from .colour_balance import ColourBalance
from .film import Film, catcher_layers
from .prepass.bokeh import plan_bokeh
from .prepass.camera_media import plan_camera_media
from .prepass.prepass import Guidance
from .settings import MAX_DEPTH, Pass, RenderSettings

_STEP_SECONDS = 0.1
_FIRST_PIECE_PATHS = 16384
_MAX_BATCH_SAMPLES = 64
_MAX_SIDE_PIXELS = 65536
_SURFACE_LAYERS = {Layer.ALBEDO, Layer.NORMAL, Layer.DENOISING_ALBEDO, Layer.DENOISING_NORMAL}


def _validate(settings: RenderSettings) -> None:
    x, y, width, height = settings.region
    if not (0 <= x < x + width <= settings.width and 0 <= y < y + height <= settings.height):
        raise SeidelError("The render region holds no pixel of the frame. Enlarge or clear it.")
    if max(settings.width, settings.height) > _MAX_SIDE_PIXELS:
        raise SeidelError(f"The frame is over {_MAX_SIDE_PIXELS} pixels wide or high.")
    if not 0 <= settings.max_depth <= MAX_DEPTH:
        raise SeidelError(f"The depth must be from 0 to {MAX_DEPTH}, not {settings.max_depth}.")
    if settings.samples < 1 or settings.light_samples < 1 or settings.sample_offset < 0:
        raise SeidelError("Sample counts must be at least 1, and the sample offset at least 0.")


def _layers(scene: Scene, settings: RenderSettings) -> set[Layer]:
    layers = {Layer[kind.name] for kind in settings.passes - CHIEF_PASSES}
    if Layer.DENOISING_NORMAL in layers:
        layers.add(Layer.DENOISING_ALBEDO)
    return layers | catcher_layers(scene)


def _varies_with_wavelength_or_time(built: BuiltScene) -> bool:
    scene, camera = built.tables, built.camera
    disperses = scene.shading.materials["is_dispersive"].any() or camera.lens is not None
    return bool(disperses or camera.motion or len(scene.geometry.motion))


class RenderJob:
    """The picture depends on the scene and the settings alone, not on threads or timing."""

    def __init__(self, built: BuiltScene, settings: RenderSettings) -> None:
        _validate(settings)
        self.built, self.settings = built, settings
        self.scene = built.tables.replace(camera=build_camera(built.camera, settings))
        bokeh = plan_bokeh(built, self.scene, settings.region)
        layers = _layers(self.scene, settings) | ({Layer.SPLATS} if bokeh.per_pass else set())
        self.film = Film(settings.region, layers)
        self.samples_done = 0  # By every pixel that still needs them.
        self._crew = Crew(self.scene, settings.threads)
        glass_roughness = (
            settings.transparent_glass_roughness if settings.transparent_film else None
        )
        self._tracer = Tracer(
            film=self.film.packed,
            seed=settings.seed & 0xFFFFFFFF,
            max_depth=settings.max_depth,
            light_samples=settings.light_samples,
            integrator=settings.integrator,
            has_transparent_film=settings.transparent_film,
            transparent_glass_roughness=-1 if glass_roughness is None else glass_roughness,
            pass_alpha_threshold=settings.pass_alpha_threshold,
            bokeh=bokeh,
            camera_media=plan_camera_media(self.scene, settings, self._crew),
            draws_wavelength_and_time=_varies_with_wavelength_or_time(built),
            has_surface_layers=not _SURFACE_LAYERS.isdisjoint(self.film.layers),
        )
        self.pixels = self.film.pixels_by_tile()  # Those that have not converged.
        self.stopping_rule = self._new_stopping_rule()
        self._share_of_next_sample = 0.0  # Where one sample of the frame takes several steps.
        self._piece_paths = _FIRST_PIECE_PATHS
        self.seconds = 0.0
        self._chief_passes: dict[Pass, np.ndarray] = {}
        self._guidance = Guidance(built, self.scene, settings, self._tracer, self._crew)
        self._balance = ColourBalance(self.scene, self._tracer, self._crew)
        self._pieces = self._render()
        self.is_finished = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pieces.close()
        self._crew.close()

    def _new_stopping_rule(self) -> StoppingRule:
        settings = self.settings
        return StoppingRule(self.film, settings.samples, settings.adaptive_threshold, self._crew)

    def cancel(self) -> None:
        """Any thread may call this. What has been rendered stays readable."""
        self._crew.cancel()

    def cancel_when(self, condition: Callable[[], bool]) -> None:
        """The thread that calls `step` asks this many times a second while it waits."""
        self._crew.should_cancel = condition

    def restart(self, sample_offset: int, samples: int) -> None:
        """Clears the film for another range of samples. What the pilot has learned is kept."""
        self.settings = replace(self.settings, sample_offset=sample_offset, samples=samples)
        self.film.sums[:] = 0
        self.stopping_rule = self._new_stopping_rule()
        self.resume(0, self.film.pixels_by_tile())

    def resume(self, samples_done: int, pixels: np.ndarray) -> None:
        """Carries on from a state saved between samples, once `film.sums` has been filled in."""
        self.samples_done, self.pixels = samples_done, pixels
        self._share_of_next_sample, self._pieces, self.is_finished = 0.0, self._render(), False

    @property
    def is_between_samples(self) -> bool:
        """Whether `film.sums`, `samples_done` and `pixels` make a whole state."""
        return self._share_of_next_sample == 0 and not self._crew.is_cancelled

    @property
    def progress(self) -> float:
        by_samples = (self.samples_done + self._share_of_next_sample) / self.settings.samples
        by_time = self.seconds / (self.settings.time_limit_s or math.inf)
        return min(max(by_samples, by_time), 1.0) if len(self.pixels) else 1.0

    @property
    def seconds_left(self) -> float:
        return self.seconds * (1 / self.progress - 1) if self.progress else 0.0

    def step(self) -> None:
        """Works for about a tenth of a second, and for less at first."""
        started = time.perf_counter()
        try:
            next(self._pieces)
        except (StopIteration, CancelledError):
            self.is_finished = True
        self.seconds += time.perf_counter() - started

    def _render(self) -> Generator[None, None, None]:
        settings, crew = self.settings, self._crew
        while self.samples_done == 0 or self.progress < 1:
            first = settings.sample_offset + self.samples_done
            review = self.stopping_rule.next_review(self.samples_done)
            yield from self._guidance.learn(first)
            count = min(max(self._piece_paths // len(self.pixels), 1), review - self.samples_done)
            count = self._guidance.most_samples(first, min(count, _MAX_BATCH_SAMPLES))
            count = self._balance.most_samples(first, count)
            yield from self._balance.prepare(first, self.pixels)
            yield from self._guidance.make_photons(first, count)
            yield from self._render_samples(first, count)
            if self._tracer.bokeh.per_pass:
                crew.share(splat_bokeh, self.scene, self._tracer, (first, count))
                self.film.layer(Layer.SPLATS)[0, 3] += count
            self.samples_done += count
            if self.samples_done == review < settings.samples:
                self.pixels = self.stopping_rule.unconverged(self.pixels, self.samples_done)
            if self.progress < 1:
                yield

    def _render_samples(self, first: int, count: int) -> Iterator[None]:
        """Adds a range of samples to every unconverged pixel, in pieces that take a step each."""
        pixels_done = 0
        while True:
            pixels, started = self.pixels[pixels_done:][: self._piece_paths], time.perf_counter()
            self._crew.share(render_pixels, self.scene, self._tracer, pixels, (first, count))
            pace = len(pixels) * count / max(time.perf_counter() - started, 1e-4)
            self._piece_paths = int(max(min(pace * _STEP_SECONDS, 8 * self._piece_paths), 256))
            pixels_done += len(pixels)
            self._share_of_next_sample = pixels_done / len(self.pixels) % 1
            if pixels_done == len(self.pixels):
                return
            yield

    def read(self, kind: Pass = Pass.COMBINED) -> np.ndarray:
        """A pass that the settings asked for, as (height, width, channels), bottom row first."""
        if kind in CHIEF_PASSES:
            if kind not in self._chief_passes:
                wanted = {kind, *self.settings.passes} & CHIEF_PASSES
                self._chief_passes = trace_chief_passes(
                    self.scene, self.built.uv_key, self._tracer, self._crew, wanted
                )
            return self._chief_passes[kind]
        picture = self.film.picture(Layer[kind.name], self._crew)
        return picture if kind == Pass.COMBINED else np.ascontiguousarray(picture[..., :3])
