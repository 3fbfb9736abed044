"""A pinhole's picture, the same through an ST-map, and the real lens that the map is of."""

import json
import tempfile
from pathlib import Path

import bpy
import cv2
import numpy as np
from cameras import TILE, photograph, stage

from studio.render import read_image
from studio.sheets import save_sheet


def main() -> None:
    camera, balls = stage(at=(-0.03, -0.12, 0.14), aim=(0, 0.13, 0.02))
    camera.seidel.lens_preset, camera.sensor_width = "FISHEYE_10", 17
    camera.dof.focus_object, camera.dof.aperture_fstop = balls[1], 16
    real = photograph(64)

    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.seidel.export_st_maps(directory=folder, use_add_camera=True)
        pinhole = json.loads(Path(folder, "pinhole.json").read_text())
        s, t, *_ = np.moveaxis(read_image(Path(folder, "distort.exr")), -1, 0)
    scene, width, height = bpy.context.scene, pinhole["width"], pinhole["height"]
    scene.camera = scene.camera.children[0]
    scene.render.resolution_x, scene.render.resolution_y = width, height
    ideal = photograph(64)

    # These pictures have their bottom row first, so t needs no flip.
    distorted = cv2.remap(ideal, s * width - 0.5, t * height - 0.5, cv2.INTER_LINEAR)
    save_sheet(
        "st_maps", [cv2.resize(ideal, TILE, interpolation=cv2.INTER_AREA), distorted, real], 3
    )


if __name__ == "__main__":
    main()
