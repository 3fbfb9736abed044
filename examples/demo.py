"""The showcase: a brilliant on a bed of carbon, under a spotlight, through a real lens."""

import argparse
import math
from typing import Any

import bpy
import numpy as np

from studio import build, render, scenes

GIRDLE_RADIUS = 0.011
STONE = (0.0, 0.0, 0.0076)


def carbon_bed(rng: np.random.Generator) -> None:
    build.place(
        build.plane(scenes.principled((0.05, 0.05, 0.055), 0.8, Specular_IOR_Level=0.1)), scale=0.5
    )
    coal = scenes.principled((0.012, 0.012, 0.014), 0.38)
    lumps = [build.convex_hull(coal, rng.normal(size=(14, 3)) * (0.6, 0.5, 0.4)) for _ in range(16)]
    for x, y in rng.uniform((-0.07, -0.05), (0.07, 0.11), (2600, 2)):
        # A clearing in front of the stone catches its caustics, and the lumps grow away from it.
        clearance = math.hypot((x - 0.003) / 0.027, (y + 0.012) / 0.027) - 1
        size = min(0.0012 + 0.006 * clearance, 0.0045) * rng.uniform(0.5, 1.2)
        if clearance < 0:
            size = 0.0005 * (rng.random() < 0.12)
        if size:
            build.place(lumps[rng.integers(16)], (x, y, 0.3 * size), size, rng.uniform(0, 6, 3))


def lights(rng: np.random.Generator) -> None:
    # A tight beam, barely wider than the stone, leaves the bed dark enough to show its caustics.
    beam = {"spot_size": 0.088, "spot_blend": 0.4, "shadow_soft_size": 0.0015}
    build.light("SPOT", 70, (-0.07, -0.1, 0.22), (-0.0014, -0.0045, 0.0125), **beam)
    build.light("SPOT", 1.2, (0.1, 0.16, 0.2), (0, 0.005, 0), spot_size=0.5, spot_blend=1)
    # As in a jeweller's case, a softbox shapes the facets and pinpoints set them on fire.
    build.light("AREA", 0.1, (0.1, -0.12, 0.25), STONE, shape="DISK", size=0.16)
    for turn, height in rng.uniform((0, 0.15), (math.tau, 1), (110, 2)):
        reach = math.sqrt(1 - height**2)
        at = 0.3 * np.array([reach * math.cos(turn), reach * math.sin(turn), height])
        pinpoint = build.light("POINT", 0.012, at, shadow_soft_size=0.005)
        pinpoint.visible_diffuse = pinpoint.visible_glossy = False


def stage(size: tuple[int, int]) -> Any:
    scene = build.new_scene(size, world=(0.02, 0.022, 0.028))
    rng = np.random.default_rng(3)
    carbon_bed(rng)
    diamond = build.glass()
    diamond.seidel.medium = "DIAMOND"
    build.place(build.brilliant(diamond), STONE, GIRDLE_RADIUS, (math.radians(40.75), 0, -0.3))
    lights(rng)
    camera = build.camera((0, -0.172, 0.147), (0.001, -0.005, 0.004)).data
    camera.seidel.model, camera.seidel.lens_preset = "LENS", "DOUBLE_GAUSS_50"
    camera.dof.aperture_fstop, camera.dof.aperture_blades = 11, 7
    zone = camera.seidel.af_zones.add()
    zone.x, zone.y, zone.width, zone.height = 0.47, 0.6, 0.06, 0.06
    scene.view_settings.view_transform = "Standard"  # AgX would bleach the fire.
    bpy.ops.seidel.autofocus()
    return scene


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=55)
    parser.add_argument("--width", type=int, default=800)
    parser.add_argument("--output", default="build/demo.png")
    options = parser.parse_args()
    scene = stage((options.width, options.width * 9 // 16))
    scene.seidel.samples, scene.seidel.time_limit = 4096, options.seconds
    bpy.ops.render.render()
    print(render.save_picture(options.output))


if __name__ == "__main__":
    main()
