"""A maze through the spherical camera at three factors, looking ahead and looking down."""

import random

from cameras import chequered, photograph

from studio import build
from studio.sheets import save_sheet

CELLS = 9
FACTORS = (1.5, 4.0, 12.0)
WALL_COLOURS = ((0.75, 0.25, 0.12), (0.15, 0.4, 0.7))  # Along x, and along y.

Cell = tuple[int, int]


def passages() -> set[frozenset[Cell]]:
    """Pairs of cells with no wall between them, from a depth-first walk."""
    rng = random.Random(4)
    trail, seen, opened = [(0, 0)], {(0, 0)}, set()
    while trail:
        x, y = trail[-1]
        beside = ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1))
        fresh = [cell for cell in beside if cell not in seen and max(map(abs, cell)) <= CELLS // 2]
        if not fresh:
            trail.pop()
            continue
        trail.append(rng.choice(fresh))
        seen.add(trail[-1])
        opened.add(frozenset(trail[-2:]))
    return opened


def maze() -> None:
    build.new_scene((300, 300), world=(0.35, 0.5, 0.8))
    build.place(build.plane(chequered((0.2, 0.2, 0.2), 2)), (0, 0, -0.001), 40)
    build.light("SUN", 3, (2, -3, 6), (0, 0, 0))
    along_x, along_y = (build.cube(build.diffuse(colour)) for colour in WALL_COLOURS)
    opened, half = passages(), CELLS // 2
    for across in range(-half - 1, half + 1):
        for along in range(-half, half + 1):
            if frozenset({(along, across), (along, across + 1)}) not in opened:
                build.place(along_x, (along, across + 0.5, 0.3), (0.54, 0.05, 0.3))
            if frozenset({(across, along), (across + 1, along)}) not in opened:
                build.place(along_y, (across + 0.5, along, 0.3), (0.05, 0.54, 0.31))


def main() -> None:
    maze()
    tiles = []
    for at, aim in ((0, -1, 0.9), (0, 3, -0.4)), ((0, -0.001, 2.5), (0, 0, 0)):
        settings = build.camera(at, aim).data.seidel
        settings.model = "SPHERICAL"
        for settings.fisheye_factor in FACTORS:
            tiles.append(photograph(samples=64))
    save_sheet("maze", tiles, 3)


if __name__ == "__main__":
    main()
