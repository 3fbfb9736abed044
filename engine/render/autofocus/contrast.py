"""The search for the sharpest picture, from coarse to fine.

Wide open, detail shows only within a hair of focus, and a coarse sweep would step over it. So each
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
COARSE_BLUR_PX = 3.0  # Per step.
FINE_BLUR_PX = 1.5
FINE_PIXEL_WIDTH = 1 / 600  # Of the frame.
NARROWING = 4.0
SIGNIFICANCE = 5.0  # Standard errors by which a peak must stand above the rest,
PROMINENCE = 0.15  # as well as this share of its height,
FAINTEST = 2e-3  # and this share of the brightness.


class Peak(NamedTuple):
    setting: float
    is_at_end: bool  # Of the sweep, so that the true peak may lie beyond.
    detail: np.ndarray
    finder: Viewfinder


def search_whole_range(mount: Mount, finder: Viewfinder) -> float | None:
    """The sharpest setting, or None where no detail stands out from the noise."""
    settings = np.linspace(mount.farthest, mount.nearest, FIRST_STEPS + 1)
    peak = _patient_sweep(mount, finder, settings, around=settings[1])
    if peak is None:  # The detail may be too fine for those pixels.
        peak, _ = _sweep(mount, finder.closer(0.5, 0.5), settings, around=settings[1])
    return peak and _narrow(mount, peak, settings[1] - settings[0])


def refine(mount: Mount, finder: Viewfinder, setting: float) -> float | None:
    """The peak beside a setting that is about right, or None if there is none."""
    while finder.pixel_width > FINE_PIXEL_WIDTH:
        finder = finder.closer(0.5, 0.5)
    step = _finest_step(mount, finder, setting)
    for _ in range(3):
        peak, _ = _sweep(mount, finder, _bracket(mount, setting, step), setting)
        if peak is None or not peak.is_at_end:
            return peak and peak.setting
        setting = peak.setting
    return None


def _narrow(mount: Mount, peak: Peak, step: float) -> float:
    """Ends at the finest step, or sooner if the subject has no detail that fine."""
    for _ in range(MOST_SWEEPS):
        finder = peak.finder
        is_beyond = peak.is_at_end and mount.farthest < peak.setting < mount.nearest
        if not is_beyond:
            if finder.pixel_width > FINE_PIXEL_WIDTH:
                finder = finder.closer(*_most_detailed(peak.detail))
            finest = _finest_step(mount, finder, peak.setting)
            if step < 1.3 * finest and finder.pixel_width <= FINE_PIXEL_WIDTH:
                break
            step = max(step / NARROWING, finest)
        better = _patient_sweep(mount, finder, _bracket(mount, peak.setting, step), peak.setting)
        if better is None:
            break
        peak = better
    return peak.setting


def _finest_step(mount: Mount, finder: Viewfinder, setting: float) -> float:
    return FINE_BLUR_PX * finder.pixel_width / mount.blur_rate(setting)


def _bracket(mount: Mount, centre: float, step: float) -> np.ndarray:
    width = min(LATER_STEPS * step, mount.nearest - mount.farthest)
    low = max(min(centre - width / 2, mount.nearest - width), mount.farthest)
    return np.linspace(low, min(low + width, mount.nearest), LATER_STEPS + 1)


def _patient_sweep(
    mount: Mount, finder: Viewfinder, settings: np.ndarray, around: float
) -> Peak | None:
    for cleaner in finder.ever_cleaner():
        peak, is_noisy = _sweep(mount, cleaner, settings, around)
        if peak or not is_noisy:
            return peak
    return None


def _sweep(
    mount: Mount, finder: Viewfinder, settings: np.ndarray, around: float
) -> tuple[Peak | None, bool]:
    """The peak if there is a clear one, and whether noise might be hiding one."""
    step = settings[1] - settings[0]
    opening = min(COARSE_BLUR_PX * finder.pixel_width / (step * mount.blur_rate(around)), 1.0)

    def measure(setting: float) -> Sharpness:
        # Every setting gets the same two seeds, so that noise shifts all scores alike.
        camera = mount.trial(setting, around, opening)
        return sharpness(finder.luminance(camera, seed=1), finder.luminance(camera, seed=2))

    measured = [measure(setting) for setting in settings.tolist()]
    scores = np.array([item.score for item in measured])
    index = int(scores.argmax())
    best = measured[index]
    height = best.score - max(scores.min(), 0.0)
    if height <= max(
        SIGNIFICANCE * best.noise, PROMINENCE * best.score, FAINTEST * best.brightness
    ):
        return None, SIGNIFICANCE * best.noise > FAINTEST * best.brightness
    if index in (0, len(settings) - 1):
        return Peak(float(settings[index]), True, best.detail, finder), False
    before, after = best.score - scores[index - 1], best.score - scores[index + 1]
    vertex = (before - after) / (2 * (before + after))  # Of the parabola through the three.
    return Peak(float(settings[index] + vertex * step), False, best.detail, finder), False


def _most_detailed(detail: np.ndarray) -> tuple[float, float]:
    """The centre of the best quarter of a window, as fractions of it. A tie goes to the middle."""
    rows, columns = detail.shape
    sums = sliding_window_view(detail, (rows // 3 + 1, columns // 3 + 1)).sum(axis=(-1, -2))
    ys, xs = np.meshgrid(*(np.linspace(0.2, 0.8, count) for count in sums.shape), indexing="ij")
    best = (sums * (1 - 2 * (xs - 0.5) ** 2 - 2 * (ys - 0.5) ** 2)).argmax()
    return float(xs.flat[best]), float(ys.flat[best])
