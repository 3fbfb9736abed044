"""Pictures for docs/caustics.md: a rainbow, a shrinking radius, and Cycles at equal time."""

import bpy

from studio import render, scenes
from studio.sheets import displayed, photograph, save_sheet

EQUAL_TIME_S = 4


def rainbow() -> None:
    scenes.prism((640, 360))
    save_sheet("prism", [photograph(40)], 1)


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
    shrinking_radius()
    equal_time()


if __name__ == "__main__":
    main()
