"""One focus setting from several zones."""

import enum
from collections.abc import Sequence

import numpy as np

from ...errors import SeidelError
from ...scene.build import BuiltScene
from ...scene.camera.zones import CENTRAL_ZONE, Zone
from ..settings import RenderSettings
from . import contrast
from .mounts import Mount
from .ranging import Subject, find_subject
from .viewfinder import Viewfinder

NEAR_LIMIT = 1.02  # A peak within this factor of the closest focus may just be the end of travel.


class FocusError(SeidelError):
    """There is nothing in the zones that the camera can focus on."""


class TooCloseError(FocusError):
    """The subject is nearer than the lens's closest focus."""


class FocusMethod(enum.Enum):
    AUTO = enum.auto()
    CONTRAST = enum.auto()


class FocusMode(enum.Enum):
    NEAREST = enum.auto()
    FARTHEST = enum.auto()
    AVERAGE = enum.auto()


def find_focus(
    built: BuiltScene,
    render: RenderSettings,
    mount: Mount,
    zones: Sequence[Zone] = (CENTRAL_ZONE,),
    method: FocusMethod = FocusMethod.AUTO,
    mode: FocusMode = FocusMode.NEAREST,
) -> float:
    """The setting of the mount that focuses the zones. Zones that see nothing are left out."""
    if mode is FocusMode.AVERAGE:
        zones = [zone for zone in zones if zone.weight > 0]
        if not zones:
            raise FocusError("Every focus zone has a weight of 0. Give one of them more.")
    found: list[tuple[float, float]] = []
    too_close = None
    for zone in zones:
        try:
            setting = _focus_zone(mount, Viewfinder(built, render, zone.window), method)
        except TooCloseError as error:
            too_close, setting = error, None
        if setting is not None:
            found.append((setting, zone.weight))
    if too_close and not (found and mode is FocusMode.FARTHEST):
        raise too_close
    if not found and method is FocusMethod.CONTRAST:
        raise FocusError(
            "Nothing to focus on: the focus zones show no detail. "
            "Move one onto a lit edge or texture, or use the Auto method."
        )
    if not found:
        raise FocusError("Nothing to focus on: the focus zones are empty. Move one onto a subject.")
    settings, weights = zip(*found, strict=True)
    if mode is FocusMode.AVERAGE:
        return float(np.average(settings, weights=weights))
    return max(settings) if mode is FocusMode.NEAREST else min(settings)


def _focus_zone(mount: Mount, finder: Viewfinder, method: FocusMethod) -> float | None:
    if method is FocusMethod.CONTRAST:
        setting = contrast.search_whole_range(mount, finder)
        if setting is None or mount.distance_at(setting) < NEAR_LIMIT * mount.closest_distance:
            _check_reach(mount, find_subject(mount, finder))
        return setting

    subject = find_subject(mount, finder)
    if subject is None:  # The world may have detail of its own.
        return contrast.search_whole_range(mount, finder)
    _check_reach(mount, subject)
    measured = mount.setting_for(subject.distance)
    if subject.is_seen_directly and not mount.has_aberrations:
        return measured
    refined = contrast.refine(mount, finder.closer(subject.x, subject.y), measured)
    if refined is None and not subject.is_seen_directly:
        refined = contrast.search_whole_range(mount, finder)
    return measured if refined is None else refined


def _check_reach(mount: Mount, subject: Subject | None) -> None:
    if subject is None or subject.distance >= mount.closest_distance or mount.camera.lens is None:
        return
    unit_mm = mount.camera.lens.millimetres_per_unit
    raise TooCloseError(
        f"The subject is too close: {subject.distance * unit_mm:.0f} mm from the film, and this "
        f"lens's closest focus is {mount.closest_distance * unit_mm:.0f} mm. Move the camera back."
    )
