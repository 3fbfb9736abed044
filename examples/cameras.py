"""One table top: a focus stack, an aperture series, and the four classic lenses."""

from typing import Any

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view

from studio import build, sheets
from studio.sheets import save_sheet

TILE = (330, 220)
SAMPLES = 256
COLOURS = (
    (0.8, 0.08, 0.05),
    (0.9, 0.55, 0.05),
    (0.1, 0.5, 0.12),
    (0.05, 0.25, 0.8),
    (0.4, 0.1, 0.6),
)
CLASSIC_LENSES = ("FISHEYE_10", "WIDE_22", "DOUBLE_GAUSS_50", "TELEPHOTO_250")


def chequered(colour: build.Triple, squares: float) -> Any:
    material = build.material("BsdfPrincipled", Roughness=0.35)
    position = build.add_node(material, "NewGeometry").outputs["Position"]
    checks = build.add_node(
        material,
        "TexChecker",
        Vector=position,
        Scale=squares,
        Color1=colour,
        Color2=(0.8, 0.8, 0.8),
    )
    build.set_inputs(material.node_tree.nodes["Shader"], Base_Color=checks.outputs[0])
    return material


def table_top() -> list[Any]:
    """Returns five balls, from the nearest to the farthest."""
    build.place(build.plane(chequered((0.1, 0.1, 0.12), 16)), (0, 0, -0.001), 2.5)
    build.light("AREA", 45, (-0.8, -0.4, 1.3), (0, 0.5, 0), size=0.9)
    bulb = build.sphere(build.emission((1, 0.6, 0.25), 7), subdivisions=2)
    for x in np.linspace(-1.5, 1.5, 16):
        at = x, 2.4, 0.2 + 0.05 * np.cos(7 * x) + 0.05 * x * x
        build.place(bulb, at, 0.016).visible_glossy = False
    places = ((-0.075, 0), (-0.03, 0.13), (0.04, 0.3), (0.14, 0.55), (0.3, 0.9))
    return [
        build.place(build.sphere(chequered(colour, 90)), (x, y, 0.03), 0.03)
        for (x, y), colour in zip(places, COLOURS, strict=True)
    ]


def stage(
    at: build.Triple = (0, -0.4, 0.11), aim: build.Triple = (0, 0.3, 0.04)
) -> tuple[Any, list[Any]]:
    build.new_scene(TILE, world=(0.02, 0.025, 0.04))
    balls = table_top()
    camera = build.camera(at, aim).data
    camera.seidel.model, camera.dof.aperture_fstop = "LENS", 2.0
    return camera, balls


def put_zone_on(ball: Any) -> None:
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    zones = scene.camera.data.seidel.af_zones
    zone = zones[0] if zones else zones.add()
    zone.x, zone.y, _ = world_to_camera_view(scene, scene.camera, ball.location)
    zone.width, zone.height = 0.04, 0.06


def photograph(samples: int = SAMPLES) -> np.ndarray:
    return sheets.photograph(samples, max_depth=4)


def focus_stack() -> None:
    _, balls = stage()
    tiles = []
    for ball in balls[::2]:
        put_zone_on(ball)
        bpy.ops.seidel.autofocus()
        tiles.append(photograph())
    save_sheet("focus_stack", tiles, 3)


def aperture_series() -> None:
    camera, balls = stage()
    camera.dof.focus_object, camera.dof.aperture_blades = balls[1], 6
    tiles = []
    for camera.dof.aperture_fstop in 2.0, 5.6, 16.0:
        tiles.append(photograph())
    save_sheet("aperture_series", tiles, 3)


def classic_lenses() -> None:
    camera, balls = stage(at=(0, -1.0, 0.25), aim=(0.02, 0.3, 0.04))
    camera.dof.focus_object = balls[2]
    tiles = []
    for camera.seidel.lens_preset in CLASSIC_LENSES:
        tiles.append(photograph())
    save_sheet("classic_lenses", tiles, 2)


def main() -> None:
    focus_stack()
    aperture_series()
    classic_lenses()


if __name__ == "__main__":
    main()
