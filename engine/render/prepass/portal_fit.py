"""Finds an interior's windows: the rectangles that the rays which get out pass through."""

import numpy as np

from ...kernels.lights.portals import MAX_PORTALS, Portals
from ...scene.description import Lamp, LampKind
from ...scene.lights.tables import pack_portals

_CELLS = 16  # Across a wall.
_DEPTHS = 12  # Planes tried along each axis, and again around the best.
_LEAST_RAYS = 12
_EDGE_DENSITY = 0.3  # Of a window's own: a thinner row or column of crossings is outside it.


def _room_axes(normals: np.ndarray) -> np.ndarray:
    """Rows that run along the walls, which are taken to be upright and square to each other."""
    turn = np.angle(((normals[:, 0] + 1j * normals[:, 1]) ** 4).sum()) / 4
    return np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]])


class _Wall:
    """Rays in a frame whose z points out through one side of the room."""

    def __init__(self, frame: np.ndarray, origins: np.ndarray, directions: np.ndarray) -> None:
        self.frame = frame
        origins, directions = origins @ frame.T, directions @ frame.T
        lower, upper = np.quantile(origins, [0.01, 0.99], axis=0)
        margin = 0.15 * (upper - lower).max() + 1e-9
        self.lower, self.upper = lower - margin, upper + margin
        self.rays = np.flatnonzero(directions[:, 2] > 1e-3)
        self.origins, self.slopes = origins[self.rays], directions[self.rays]
        self.slopes /= self.slopes[:, 2:]
        self.cell = (self.upper - self.lower)[:2].max() / _CELLS

    def crossings(self, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each ray crosses each plane, and each plane's counts of crossings by cell."""
        ahead = depths[:, None] - self.origins[:, 2]
        points = self.origins[:, :2] + self.slopes[:, :2] * ahead[..., None]
        points[ahead <= 0] = np.inf
        cells = np.clip((points - self.lower[:2]) / self.cell + 1, 0, _CELLS + 1).astype(int)
        side = _CELLS + 2
        keys = (np.arange(len(depths))[:, None] * side + cells[..., 0]) * side + cells[..., 1]
        counts = np.bincount(keys.ravel(), minlength=len(depths) * side**2)
        return points, counts.reshape(-1, side, side)[:, 1:-1, 1:-1]

    def narrowest(self) -> tuple[float, float]:
        """How densely rays crowd through the plane where they do so most, and its depth."""
        low, high = self.lower[2], self.upper[2]
        for _ in range(2):
            depths, step = np.linspace(low, high, _DEPTHS, retstep=True)
            counts = self.crossings(depths)[1]
            crowding = (counts * (counts - 1)).sum(axis=(1, 2)) / self.cell**2
            best = depths[crowding.argmax()]
            low, high = best - step, best + step
        return crowding.max(), best

    def window(self, depth: float) -> tuple[Lamp, np.ndarray] | None:
        """The densest rectangle in a plane, and the numbers of the rays through it."""
        (points,), (counts,) = self.crossings(np.array([depth]))
        first = np.array(np.unravel_index(counts.argmax(), counts.shape))
        box = np.array([first, first + 1])
        while (grown := _grown(counts, box)) is not None:
            box = grown
        lower, upper = self.lower[:2] + (box + np.array([[-0.5], [0.5]])) * self.cell
        is_inside = ((points >= lower) & (points <= upper)).all(axis=1)
        if is_inside.sum() < _LEAST_RAYS:
            return None
        lower, upper = np.quantile(points[is_inside], [0.005, 0.995], axis=0)
        to_world = np.eye(4)
        to_world[:3] = np.column_stack(
            [self.frame.T, np.append((lower + upper) / 2, depth) @ self.frame]
        )
        width, height = (upper - lower) * (1 + 4 / is_inside.sum() + 0.03)
        lamp = Lamp(
            "Window", LampKind.RECTANGLE, to_world, (width * height,) * 3, size=(width, height)
        )
        return lamp, self.rays[is_inside]


def _grown(counts: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """The box with one more dense row or column, if it has one beside it."""

    def total(box: np.ndarray) -> tuple[int, int]:
        part = counts[max(box[0, 0], 0) : box[1, 0], max(box[0, 1], 0) : box[1, 1]]
        return part.sum(), part.size

    rays, cells = total(box)
    for end, axis in np.ndindex(2, 2):
        larger = box.copy()
        larger[end, axis] += 2 * end - 1
        more_rays, more_cells = total(larger)
        if (more_rays - rays) * cells > _EDGE_DENSITY * rays * (more_cells - cells):
            return larger
    return None


def find_portals(origins: np.ndarray, normals: np.ndarray, directions: np.ndarray) -> Portals:
    axes = _room_axes(normals)
    frames = [sign * np.roll(axes, turn, axis=0) for turn in range(3) for sign in (1, -1)]
    windows: list[Lamp] = []
    enough = max(0.08 * len(origins), _LEAST_RAYS)
    while len(origins) > enough and len(windows) < MAX_PORTALS:
        walls = [_Wall(frame, origins, directions) for frame in frames]
        (_, depth), wall = max(
            ((wall.narrowest(), wall) for wall in walls), key=lambda pair: pair[0]
        )
        found = wall.window(depth)
        if found is None:
            break
        windows.append(found[0])
        origins, directions = (
            np.delete(values, found[1], axis=0) for values in (origins, directions)
        )
    return pack_portals(windows)
