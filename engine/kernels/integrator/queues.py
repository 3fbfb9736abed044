"""The paths in flight, and the stage that each one waits for."""

import enum
from typing import Annotated

from ...compiler import Array, Int32, Struct, inline, reinterpret, view
from ..film.routes import Route
from ..spectrum import WHITE
from .params import MAX_LIGHT_SAMPLES
from .photons.beams import Beam
from .photons.photon_map import Photon
from .state import Path, Search, ShadowKind, ShadowPath


class Stage(enum.IntEnum):
    """Each has a file in `stages/`."""

    FINISHED = 0  # Its queue holds the paths that are free to be used again.
    INTERSECT = 1
    SHADE_LIGHT = 2
    SHADE_VOLUME = 3
    SHADE_SURFACE = 4
    WALK = 5
    SHADE_EXIT = 6
    ATTENUATE_PHOTON = 7
    SCATTER_PHOTON = 8
    FOLLOW_CHIEF = 9


STAGE_COUNT = len(Stage)
# The most shadow rays that one call of a stage queues: two for each light sample, and three more.
MAX_SHADOWS = 2 * MAX_LIGHT_SAMPLES + 3


class Queues(Struct):
    """The device sizes these, and makes room for a stage's shadow rays before it runs."""

    paths: Array[Path]
    numbers: Array[Int32]  # For each stage in turn, room for the number of every path.
    lengths: Annotated[Array[Int32], STAGE_COUNT]
    shadows: Array[ShadowPath]
    shadow_count: Int32
    photons: Array[Photon]  # Where photons are stored as they land.
    photon_count: Int32  # It counts those that did not fit too.
    beams: Array[Beam]  # Likewise.
    beam_count: Int32
    routes: Array[Route]  # One for each shadow ray.


@inline
def enqueue(queues: Queues, path: Path, stage: int) -> None:
    queues.numbers[stage * len(queues.paths) + queues.lengths[stage]] = path.number
    queues.lengths[stage] += 1


@inline
def dequeue(queues: Queues, stage: int, most: int) -> Array[Int32]:
    """Takes the newest paths of a queue. The numbers last until another path joins that queue."""
    count = min(queues.lengths[stage], most)
    queues.lengths[stage] -= count
    return view(queues.numbers, stage * len(queues.paths) + queues.lengths[stage], count)


@inline
def has_free_path(queues: Queues) -> bool:
    return queues.lengths[Stage.FINISHED] > 0


@inline
def new_path(queues: Queues) -> Path:
    """A path with nothing set, which is in no queue until it is given to `enqueue`."""
    number = dequeue(queues, Stage.FINISHED, 1)[0]
    path = queues.paths[number]
    path.number = number
    return path


@inline
def copy_path(queues: Queues, path: Path) -> Path:
    """Likewise in no queue."""
    copy = new_path(queues)
    number = copy.number
    reinterpret(Path, copy)[0] = path
    copy.number = number
    return copy


@inline
def new_shadow(queues: Queues, kind: ShadowKind, pixel: int, film_pass: int) -> ShadowPath:
    """Queues a shadow ray. The caller sets its ray, its light, its history and its volumes."""
    shadow = queues.shadows[queues.shadow_count]
    queues.shadow_count += 1
    shadow.kind, shadow.pixel, shadow.film_pass = kind, pixel, film_pass
    shadow.search, shadow.transmittance, shadow.crossings = Search.ANY, WHITE, 0
    shadow.boundary.instance, shadow.shadow_set = -1, 0
    return shadow
