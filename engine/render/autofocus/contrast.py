"""The search for the sharpest picture, from coarse to fine.

Wide open, detail shows only very near the focus, and a coarse sweep would step over it. So each
sweep stops the lens down until a step blurs by a few pixels, and only the last ones are wide open.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .mounts import Mount
from .sharpness import Sharpness, sharpness
from .viewfinder import Viewfinder

FIRST_STEPS = 8
LATER_STEPS = 6
MOST_SWEEPS = 16
COARSE_BLUR_PX = 3.0  # The lens is stopped down until one step blurs by this much.
FINE_BLUR_PX = 1.5  # The finest step blurs by this much, wide open.
FINE_PIXEL_WIDTH = 1 / 600  # The search ends with pixels of this share of the frame's width.
NARROWING = 4.0  # Each sweep's step is this many times shorter than the last one's.
PROMINENCE = 0.15  # A peak must rise by this share of its score,
FAINTEST = 2e-3  # by this share of the brightness,
SIGNIFICANT = 5.0  # and by this many standard errors.
PRECISE = 10.0  # More samples would hardly move a peak of this many standard errors.
BETTER = 2.5  # A peak overrules a measured distance if it is this many standard errors sharper.


class Sweep(NamedTuple):
    """The sharpness at evenly spaced settings of the mount."""

    finder: Viewfinder
    settings: np.ndarray
    scores: np.ndarray
    best: Sharpness

    @property
    def has_peak(self) -> bool:
        least = max(PROMINENCE * self.best.score, FAINTEST * self.best.brightness)
        return self._rise > max(least, SIGNIFICANT * self.best.noise)

    @property
    def needs_samples(self) -> bool:
        """Whether noise may be hiding a peak, or shifting the one that was found."""
        if self.has_peak:
            return self.finder.is_quickest and self._rise < PRECISE * self.best.noise
        return SIGNIFICANT * self.best.noise > FAINTEST * self.best.brightness

    @property
    def is_at_end(self) -> bool:
        return int(self.scores.argmax()) in (0, len(self.scores) - 1)

    @property
    def peak(self) -> float:
        """The top of the parabola through the best score and its neighbours."""
        index = int(self.scores.argmax())
        if self.is_at_end:
            return float(self.settings[index])
        before, after = self.best.score - self.scores[[index - 1, index + 1]]
        step = self.settings[1] - self.settings[0]
        return float(self.settings[index] + step * (before - after) / (2 * (before + after)))

    def beats(self, setting: float) -> bool:
        gain = self.best.score - np.interp(setting, self.settings, self.scores)
        return bool(gain > BETTER * self.best.noise)

    @property
    def _rise(self) -> float:
        return self.best.score - max(self.scores.min(), 0.0)


def search_whole_range(mount: Mount, finder: Viewfinder) -> float | None:
    """The sharpest setting, or None where no detail stands out from the noise."""
    settings = np.linspace(mount.farthest, mount.nearest, FIRST_STEPS + 1)
    sweep = _clean_sweep(mount, finder, settings, around=settings[1])
    if not sweep.has_peak:  # The detail may be too fine for those pixels.
        sweep = _sweep(mount, finder.closer(0.5, 0.5), settings, around=settings[1])
    return _narrow(mount, sweep) if sweep.has_peak else None


def refine(mount: Mount, finder: Viewfinder, measured: float) -> float | None:
    """The sharpest setting beside a measured one, or None if contrast has no peak there."""
    while finder.pixel_width > FINE_PIXEL_WIDTH:
        finder = finder.closer(0.5, 0.5)
    step, centre = _finest_step(mount, finder, measured), measured
    for _ in range(3):
        sweep = _sweep(mount, finder, _bracket(mount, centre, step), centre)
        if not sweep.has_peak:
            break
        if not sweep.is_at_end:
            return sweep.peak if sweep.beats(measured) else measured
        centre = sweep.peak
    return None


def _narrow(mount: Mount, sweep: Sweep) -> float:
    """Ends at the finest step, or sooner if the subject has no detail that fine."""
    step = sweep.settings[1] - sweep.settings[0]
    for _ in range(MOST_SWEEPS):
        finder, peak = sweep.finder, sweep.peak
        is_beyond = sweep.is_at_end and mount.farthest < peak < mount.nearest
        if not is_beyond:
            is_fine = finder.pixel_width <= FINE_PIXEL_WIDTH
            if not is_fine:
                finder = finder.closer(*_most_detailed(sweep.best.detail))
            finest = _finest_step(mount, finder, peak)
            if is_fine and step < 1.3 * finest:
                break
            step = max(step / NARROWING, finest)
        closer = _clean_sweep(mount, finder, _bracket(mount, peak, step), peak)
        if not closer.has_peak:
            break
        sweep = closer
    return sweep.peak


def _finest_step(mount: Mount, finder: Viewfinder, setting: float) -> float:
    return FINE_BLUR_PX * finder.pixel_width / mount.blur_rate(setting)


def _bracket(mount: Mount, centre: float, step: float) -> np.ndarray:
    width = min(LATER_STEPS * step, mount.nearest - mount.farthest)
    low = max(min(centre - width / 2, mount.nearest - width), mount.farthest)
    return np.linspace(low, min(low + width, mount.nearest), LATER_STEPS + 1)


def _clean_sweep(mount: Mount, finder: Viewfinder, settings: np.ndarray, around: float) -> Sweep:
    """Repeats a sweep with more samples for as long as noise leaves its peak in doubt."""
    for cleaner in finder.ever_cleaner():
        sweep = _sweep(mount, cleaner, settings, around)
        if not sweep.needs_samples:
            break
    return sweep


def _sweep(mount: Mount, finder: Viewfinder, settings: np.ndarray, around: float) -> Sweep:
    step = settings[1] - settings[0]
    opening = min(COARSE_BLUR_PX * finder.pixel_width / (step * mount.blur_rate(around)), 1.0)

    def measure(setting: float) -> Sharpness:
        # Every setting gets the same two seeds, so that noise shifts all scores alike.
        camera = mount.trial(setting, around, opening)
        return sharpness(finder.luminance(camera, seed=1), finder.luminance(camera, seed=2))

    measured = [measure(setting) for setting in settings.tolist()]
    scores = np.array([item.score for item in measured])
    return Sweep(finder, settings, scores, measured[scores.argmax()])


def _most_detailed(detail: np.ndarray) -> tuple[float, float]:
    """The centre of the best quarter of a window, as fractions of it. A tie goes to the middle."""
    rows, columns = detail.shape
    sums = sliding_window_view(detail, (rows // 3 + 1, columns // 3 + 1)).sum(axis=(-1, -2))
    ys, xs = np.meshgrid(*(np.linspace(0.2, 0.8, count) for count in sums.shape), indexing="ij")
    best = (sums * (1 - 2 * (xs - 0.5) ** 2 - 2 * (ys - 0.5) ** 2)).argmax()
    return float(xs.flat[best]), float(ys.flat[best])
