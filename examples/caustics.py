"""Pictures for docs/caustics.md: two rainbows, a shrinking radius, and Cycles at equal time."""

import math

import bpy
import numpy as np

from studio import build, render, scenes
from studio.sheets import displayed, photograph, save_sheet

EQUAL_TIME_S = 4


def rainbow() -> None:
    scenes.prism((640, 360))
    save_sheet("prism", [photograph(40)], 1)


def rainbow_in_haze() -> None:
    """A prism hangs in a dark, hazy room, and a thin beam comes in from the left."""
    build.new_scene((512, 288), world=(0.002, 0.002, 0.003))
    haze = build.material("VolumeScatter", Density=0.08, Anisotropy=0.2)
    build.make_volume(haze)
    build.place(build.cube(haze), (0.1, 0, 0), (0.6, 0.2, 0.4))
    build.place(build.plane(build.diffuse((0.05, 0.05, 0.05))), (0, 0, -0.17), 2)
    flint = build.glass(1.785)
    flint.seidel.medium = "SF11"
    turns = math.pi / 2 + np.arange(3) * math.tau / 3
    corners = [(math.cos(turn), y, math.sin(turn)) for turn in turns for y in (-0.6, 0.6)]
    build.place(build.convex_hull(flint, corners), scale=0.06)
    beam = {"shape": "RECTANGLE", "size": 0.02, "size_y": 0.003, "spread": 0.004}
    build.light("AREA", 1.2, (-0.27, 0, -0.145), (-0.022, 0, 0.022), **beam)
    build.light("AREA", 1.5, (-0.2, -0.3, 0.6), (0, 0, 0), size=0.4)
    build.camera((0.0, -0.75, 0.02), (0.03, 0, -0.04), lens=50)
    save_sheet("prism_in_haze", [photograph(48)], 1)


def shrinking_radius() -> None:
    scenes.box((200, 200))
    classic = {"integrator": "PHOTON", "photons_per_pass": 20_000, "photon_radius": 0.08}
    save_sheet("photon_passes", [photograph(passes, **classic) for passes in (1, 4, 16, 128)], 4)


def equal_time() -> None:
    scenes.pool((400, 260))
    tiles = []
    for engine in "CYCLES", "SEIDEL":
        render.configure(engine, 100_000)
        getattr(bpy.context.scene, engine.lower()).time_limit = EQUAL_TIME_S
        bpy.ops.render.render()
        tiles.append(displayed())
    save_sheet("equal_time", tiles, 2)


def main() -> None:
    rainbow()
    rainbow_in_haze()
    shrinking_radius()
    equal_time()


if __name__ == "__main__":
    main()
