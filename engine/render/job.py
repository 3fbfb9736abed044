"""A progressive render, advanced in short steps by whoever shows it."""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from ..device.cpu.device import CancelledError, CpuDevice
from ..errors import SeidelError
from ..kernels.cameras.shutter import Shutter
from ..kernels.film.passes import MAX_LIGHT_GROUPS, FilmPass, Source
from ..kernels.integrator.params import MAX_LIGHT_SAMPLES, Bokeh, CameraMedia, IntegratorParams
from ..kernels.kinds import Integrator
from ..scene.build import BuiltScene
from ..scene.camera.motion import build_shutter
from ..scene.camera.tables import build_camera
from ..scene.cryptomatte import id_of
from .adaptive import StoppingRule
from .chief_passes import trace_chief_passes
from .colour_balance import ColourBalance
from .film import ALL_ROWS, Film, catcher_passes
from .prepass.bokeh import plan_bokeh
from .prepass.camera_media import plan_camera_media
from .prepass.prepass import Prepass
from .settings import MAX_DEPTH, RenderSettings

_STEP_SECONDS = 0.1
_FIRST_PIECE_PATHS = 16384
_MAX_BATCH_SAMPLES = 64
_MAX_SIDE_PIXELS = 65536


def _validate_passes(built: BuiltScene, settings: RenderSettings) -> None:
    if min(settings.pass_items.values(), default=1) < 1 or settings.light_groups > MAX_LIGHT_GROUPS:
        raise SeidelError(f"Each pass needs an item, and {MAX_LIGHT_GROUPS} light groups fit.")
    has_mattes = any(each.source == Source.MATTE for each in settings.passes)
    if has_mattes and len(built.passes.params.object_names) != len(built.tables.geometry.objects):
        raise SeidelError("Cryptomatte needs the objects' names, which this scene lacks.")
    groups = built.tables.lights.lights["light_group"]
    if not 0 <= groups.min() <= groups.max() <= MAX_LIGHT_GROUPS:
        raise SeidelError(f"Light groups are numbered from 1 to {MAX_LIGHT_GROUPS}.")


def _validate(settings: RenderSettings) -> None:
    x, y, width, height = settings.region
    if not (0 <= x < x + width <= settings.width and 0 <= y < y + height <= settings.height):
        raise SeidelError("The render region holds no pixel of the frame. Enlarge or clear it.")
    if max(settings.width, settings.height) > _MAX_SIDE_PIXELS:
        raise SeidelError(f"The frame is over {_MAX_SIDE_PIXELS} pixels wide or high.")
    if not 0 <= settings.max_depth <= MAX_DEPTH:
        raise SeidelError(f"The depth must be from 0 to {MAX_DEPTH}, not {settings.max_depth}.")
    if settings.samples < 1 or settings.sample_offset < 0:
        raise SeidelError("The sample count must be at least 1, and the sample offset at least 0.")
    if not 1 <= settings.light_samples <= MAX_LIGHT_SAMPLES:
        raise SeidelError(f"The number of light samples must be from 1 to {MAX_LIGHT_SAMPLES}.")


def _from_chief_rays(passes: Iterable[FilmPass]) -> set[FilmPass]:
    return {each for each in passes if each.source == Source.CHIEF_RAY}


def _varies_with_wavelength_or_time(built: BuiltScene) -> bool:
    scene, camera = built.tables, built.camera
    disperses = scene.shading.materials["is_dispersive"].any() or camera.lens is not None
    return bool(disperses or not camera.is_still or built.is_in_motion)


def _integrator(built: BuiltScene, settings: RenderSettings) -> Integrator:
    """Photons never scatter in fog or under a surface, so there they cannot bring all light."""
    materials = built.tables.shading.materials
    scatters = (materials["may_scatter"] | materials["has_subsurface"]).any()
    is_classic = settings.integrator == Integrator.PHOTON
    return Integrator.AUTO if is_classic and scatters else settings.integrator


def _integrator_params(
    built: BuiltScene, settings: RenderSettings, film: Film, bokeh: Bokeh, media: CameraMedia
) -> IntegratorParams:
    glass_roughness = settings.transparent_glass_roughness if settings.transparent_film else None
    return IntegratorParams(
        film=film.buffer,
        seed=settings.seed & 0xFFFFFFFF,
        max_depth=settings.max_depth,
        light_samples=settings.light_samples,
        integrator=_integrator(built, settings),
        has_transparent_film=settings.transparent_film,
        transparent_glass_roughness=-1 if glass_roughness is None else glass_roughness,
        pass_alpha_threshold=settings.pass_alpha_threshold,
        uv_key=built.uv_key,
        draws_wavelength_and_time=_varies_with_wavelength_or_time(built),
        has_surface_passes=film.buffer.routes_light
        or any(each.source in (Source.SURFACE, Source.MATTE) for each in film.passes),
        photon_shutter=build_shutter(built.camera, settings.height)
        if built.is_in_motion
        else Shutter(),
        bokeh=bokeh,
        camera_media=media,
        passes=built.passes.params.replace(
            mist_start=settings.mist.start,
            mist_depth=settings.mist.depth,
            mist_power=settings.mist.power,
            occlusion_distance=settings.occlusion_distance,
        ),
    )


class RenderJob:
    """The picture depends on the scene and the settings alone, not on threads or timing."""

    def __init__(self, built: BuiltScene, settings: RenderSettings) -> None:
        _validate(settings)
        _validate_passes(built, settings)
        self.built, self.settings = built, settings
        self.scene = built.tables.replace(camera=build_camera(built.camera, settings))
        bokeh = plan_bokeh(built, self.scene, settings.region)
        internal = catcher_passes(self.scene) | ({FilmPass.SPLATS} if bokeh.per_sample else set())
        summed = {*settings.passes} - _from_chief_rays(settings.passes)
        self.film = Film(settings.region, summed | internal, items=settings.pass_items)
        self._device = CpuDevice(self.scene, settings.threads)
        media = plan_camera_media(self.scene, settings, self._device)
        self._params = _integrator_params(built, settings, self.film, bokeh, media)
        self.samples_done = 0  # By every pixel that still needs them.
        self.pixels = self.film.pixels_by_tile()  # Those that have not converged.
        self.stopping_rule = self._new_stopping_rule()
        self._share_of_next_sample = 0.0  # Where one sample of the frame takes several steps.
        self._piece_paths = _FIRST_PIECE_PATHS
        self.seconds = 0.0
        self._chief_passes: dict[FilmPass, np.ndarray] = {}
        self._prepass = Prepass(built, self.scene, settings, self._params, self._device)
        self._balance = ColourBalance(self.scene, self._params, self._device)
        self._pieces = self._render()
        self.is_finished = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pieces.close()
        self._device.close()

    def _new_stopping_rule(self) -> StoppingRule:
        settings = self.settings
        return StoppingRule(self.film, settings.samples, settings.adaptive_threshold, self._device)

    def cancel(self) -> None:
        """Any thread may call this. What has been rendered stays readable."""
        self._device.cancel()

    def cancel_when(self, condition: Callable[[], bool]) -> None:
        """The thread that calls `step` asks this many times a second while it waits."""
        self._device.should_cancel = condition

    def restart(self, sample_offset: int, samples: int) -> None:
        """Clears the film for another range of samples. What the prepass has learned is kept."""
        self.settings = replace(self.settings, sample_offset=sample_offset, samples=samples)
        self.film.clear()
        self.stopping_rule = self._new_stopping_rule()
        self.resume(0, self.film.pixels_by_tile())

    def resume(self, samples_done: int, pixels: np.ndarray) -> None:
        """Carries on from a state saved between samples, once `film.sums` has been filled in."""
        self.samples_done, self.pixels = samples_done, pixels
        self._share_of_next_sample, self._pieces, self.is_finished = 0.0, self._render(), False

    @property
    def is_between_samples(self) -> bool:
        """Whether `film.sums`, `samples_done` and `pixels` make a whole state."""
        return self._share_of_next_sample == 0 and not self._device.is_cancelled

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
        settings = self.settings
        while self.samples_done == 0 or self.progress < 1:
            first = settings.sample_offset + self.samples_done
            review = self.stopping_rule.next_review(self.samples_done)
            yield from self._prepass.learn(first)
            count = min(max(self._piece_paths // len(self.pixels), 1), review - self.samples_done)
            count = self._prepass.most_samples(first, min(count, _MAX_BATCH_SAMPLES))
            count = self._balance.most_samples(first, count)
            yield from self._balance.prepare(first, self.pixels)
            samples = range(first, first + count)
            yield from self._prepass.make_photons(samples)
            yield from self._render_samples(samples)
            if self._params.bokeh.per_sample:
                self._device.connect_bokeh(self.scene, self._params, samples)
                self.film.sums_of(FilmPass.SPLATS)[0, 3] += count
            self.samples_done += count
            if self.samples_done == review < settings.samples:
                self.pixels = self.stopping_rule.unconverged(self.pixels, self.samples_done)
            if self.progress < 1:
                yield

    def _render_samples(self, samples: range) -> Iterator[None]:
        """Adds a range of samples to every unconverged pixel, in pieces that take a step each."""
        pixels_done = 0
        while True:
            pixels, started = self.pixels[pixels_done:][: self._piece_paths], time.perf_counter()
            self._device.trace_camera_paths(self.scene, self._params, pixels, samples)
            pace = len(pixels) * len(samples) / max(time.perf_counter() - started, 1e-4)
            self._piece_paths = int(max(min(pace * _STEP_SECONDS, 8 * self._piece_paths), 256))
            pixels_done += len(pixels)
            self._share_of_next_sample = pixels_done / len(self.pixels) % 1
            if pixels_done == len(self.pixels):
                return
            yield

    @cached_property
    def _matte_ids(self) -> np.ndarray:
        return np.array([id_of(name) for name in self.built.passes.names], np.float32)

    def read(
        self, film_pass: FilmPass = FilmPass.COMBINED, item: int = 0, rows: slice = ALL_ROWS
    ) -> np.ndarray:
        """A pass that the settings asked for, as (height, width, channels), bottom row first."""
        if film_pass.source == Source.MATTE:
            return self.film.matte_picture(film_pass, self._device, item, self._matte_ids, rows)
        if film_pass == FilmPass.SAMPLE_COUNT:  # As in Cycles, 1 stands for all the samples.
            return self.film.picture(film_pass, self._device, 0, rows) / max(self.samples_done, 1)
        if film_pass.source != Source.CHIEF_RAY:
            return self.film.picture(film_pass, self._device, item, rows)
        if film_pass not in self._chief_passes:
            wanted = _from_chief_rays({film_pass, *self.settings.passes})
            self._chief_passes = trace_chief_passes(
                self.scene, self._params, self._device, self.settings.region, wanted
            )
        return self._chief_passes[film_pass][rows]
