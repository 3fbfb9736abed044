"""Pictures for docs/light.md: bounces, the edge of a spot, and hard and soft shadows."""

import math

from studio import build, scenes
from studio.sheets import photograph, save_sheet


def depths() -> None:
    scenes.box((180, 180))
    tiles = [photograph(48, max_depth=depth) for depth in (0, 1, 2, 3, 4, 5, 100)]
    save_sheet("depths", [*tiles, tiles[0] * 0 + 1], 4)


def ball_on_a_floor() -> None:
    build.new_scene((300, 200))
    build.place(build.plane(build.diffuse()), scale=20)
    build.place(build.sphere(build.diffuse((0.7, 0.3, 0.15))), (0, 0, 0.5), 0.5)
    build.camera((0, -6, 4.5), (0, 0, 0.2))


def spot_edges() -> None:
    ball_on_a_floor()
    spot = build.light("SPOT", 500, (-1, -0.5, 4), (0, 0, 0), spot_size=math.radians(45)).data
    spot.seidel.falloff = "LINEAR"
    tiles = []
    for start_degrees in 45, 10:
        spot.seidel.falloff_start = math.radians(start_degrees)
        tiles.append(photograph(24))
    save_sheet("spot_edges", tiles, 2)


def shadows() -> None:
    tiles = []
    for kind, watts, settings in ("POINT", 500, {}), ("AREA", 125, {"size": 2}):
        ball_on_a_floor()
        build.light(kind, watts, (-2.5, 0, 3), (0, 0, 0), **settings)
        tiles.append(photograph(24, light_samples=4))
    save_sheet("shadows", tiles, 2)


def main() -> None:
    depths()
    spot_edges()
    shadows()


if __name__ == "__main__":
    main()
