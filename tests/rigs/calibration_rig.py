"""Scenes of small lamps at known places, and reading what calibration writes."""

import json
import re

import bpy
import numpy as np
import pytest

from seidel.engine.blender.farm.saved_picture import expose_bundled_modules
from studio import ROOT, build, render

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
PAGE = (ROOT / "docs" / "calibration.md").read_text(encoding="utf-8")
DATA_SET_SCRIPT, LABELLING_SCRIPT = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def opencv():
    return pytest.importorskip("cv2", exc_type=ImportError)


def open_image_io():
    expose_bundled_modules()
    return pytest.importorskip("OpenImageIO")


def camera_with(preset=None, f_number=0.1, **settings):
    """Off the origin and turned, so that a wrong pose shows."""
    camera = build.camera((1.2, -1.6, 0.0), **settings)
    camera.location.z, camera.rotation_euler.y = 0.3, 0.2
    if preset:
        camera.data.seidel.model, camera.data.seidel.lens_preset = "LENS", preset
        camera.data.dof.aperture_fstop = f_number
    bpy.context.view_layer.update()
    return camera


def exported(folder):
    path = folder / "camera.json"
    bpy.ops.seidel.export_calibration(filepath=str(path))
    return json.loads(path.read_text())


def project(points, path):
    """By OpenCV, through the manual's own function."""
    opencv()
    names = {}
    exec(LABELLING_SCRIPT, names)
    return names["project"](points, path)


def lamps_at(points, radii):
    ball = build.sphere(build.emission(), subdivisions=2)
    for point, radius in zip(points, np.broadcast_to(radii, len(points)), strict=True):
        build.place(ball, point, radius)


def lamps_in_focus(camera, tangents, radius_rad, on_sphere=False):
    """Their places in the world. `tangents` are of their angles to the right and upwards."""
    seen = np.column_stack([tangents, -np.ones(len(tangents))])
    lengths = np.linalg.norm(seen, axis=1, keepdims=True)
    seen *= camera.data.dof.focus_distance / (lengths if on_sphere else 1.0)
    to_world = np.array(camera.matrix_world)
    points = seen @ to_world[:3, :3].T + to_world[:3, 3]
    lamps_at(points, radius_rad * camera.data.dof.focus_distance)
    return points


def photograph(samples=32, **settings):
    """Luminance, top row first."""
    return render.render(samples=samples, max_depth=0, **settings)[::-1, :, :3] @ LUMINANCE


def centroids(picture, near, reach_px=9):
    """Of the light around each of some pixels, as x and y."""
    ys, xs = np.indices(picture.shape)
    found = []
    for x, y in near:
        light = picture * (np.hypot(xs - x, ys - y) < reach_px)
        assert light.sum() > 0.1, f"nothing rendered near {x:.0f}, {y:.0f}"
        found.append([(light * xs).sum(), (light * ys).sum()] / light.sum())
    return np.array(found)


def read_exr(path):
    """The pixels, top row first, and the first part's `ImageSpec`."""
    oiio = open_image_io()
    file = oiio.ImageInput.open(str(path))
    try:
        return file.read_image("float"), oiio.ImageSpec(file.spec())
    finally:
        file.close()
