"""What a real lens costs: set-up, blocked rays, and time to equal a thin lens's noise."""

import json
import sys
import time
from typing import Any

import bpy
import numpy as np

from seidel.engine.blender.export.cameras import export_camera
from seidel.engine.kernels.cameras import Camera, CameraRay, generate_rays
from seidel.engine.optics.presets import PRESETS
from seidel.engine.render.settings import RenderSettings
from seidel.engine.scene.camera.tables import build_camera
from seidel.engine.scene.observer import build_observer
from studio import SHARED, build, render

SAMPLES = 64
RAYS_A_PIXEL = 64


def set_up(camera: Any) -> tuple[Camera, float]:
    scene: Any = bpy.context.scene
    settings = RenderSettings(1920, 1280, threads=scene.render.threads)
    started = time.perf_counter()
    built = build_camera(export_camera(camera, scene, settings.width, settings.height), settings)
    return built, time.perf_counter() - started


def print_set_up_and_survival() -> None:
    build.new_scene((1920, 1280))
    camera = build.camera((0, -30, 0))
    camera.data.dof.aperture_fstop = 0.5
    observer, rng = build_observer(np.eye(3)), np.random.default_rng(0)
    pixels = np.mgrid[10:1920:20, 10:1280:20].reshape(2, -1, 1)
    rays = CameraRay.zeros(pixels.shape[1] * RAYS_A_PIXEL).reshape(-1, RAYS_A_PIXEL)
    rays["pixel_x"], rays["pixel_y"] = pixels
    rays["randoms"] = rng.random((*rays.shape, 4))
    rays["wavelength_nm"] = rng.uniform(420, 660, rays.shape)
    print("preset             set-up   per ray   survival on the lit film")
    for index, preset in enumerate([list(PRESETS)[-1], *PRESETS]):
        camera.data.seidel.lens_preset, camera.data.seidel.model = preset, "LENS"
        camera.data.dof.focus_distance = 30 + index
        built, set_up_s = set_up(camera)
        ready = time.process_time()
        generate_rays(built, observer, rays)
        ray_ns = 1e9 * (time.process_time() - ready) / rays.size
        survival = (rays["weight"] > 0).mean(axis=1)
        if index:  # The first loads the kernels.
            lit = survival[survival > 0].mean()
            print(f"{preset:16} {set_up_s:6.3f} s {ray_ns:6.0f} ns {lit:10.1%}")


def print_slowest_imported_set_up() -> None:
    scene, folder, seconds = build.new_scene((1920, 1280)), SHARED / "lenses", {}
    build.camera((0, -30, 0)).data.dof.focus_distance = 30
    for name in json.loads((folder / "expected.json").read_text()):
        bpy.ops.seidel.import_lens(filepath=str(folder / name))
        _, seconds[name] = set_up(scene.camera)
    slowest = max(seconds, key=seconds.__getitem__)
    print(f"slowest set-up of {len(seconds)} lens files: {slowest}, {seconds[slowest]:.3f} s")


def noise_and_seconds(**settings: Any) -> tuple[float, float]:
    """The yardstick's relative squared error, from two seeds, and the time of one render."""
    render.render(samples=1, **settings)
    started = time.process_time()
    one, other = (render.render(samples=SAMPLES, seed=s, **settings)[..., :3] for s in (1, 2))
    seconds = (time.process_time() - started) / 2
    level = (one + other).mean(axis=-1, keepdims=True) / 2
    return float(np.mean((one - other) ** 2 / 2 / (level**2 + 0.01))), seconds


def print_cost_of_equal_noise() -> None:
    sys.path.insert(0, str(SHARED / "yardstick"))
    import scenes  # type: ignore[import-not-found]

    print("\nspheres, f/2.8     thin lens            double Gauss         time to equal noise")
    for width in 256, 512:
        scenes.spheres()
        scene: Any = bpy.context.scene
        scene.render.resolution_x, scene.render.resolution_y = width, width * 3 // 4
        camera = scene.camera.data
        camera.dof.aperture_fstop = 2.8
        camera.lens = 53.0  # The double Gauss's framing at this focus.
        for pixel_filter in "BOX", "BLACKMAN_HARRIS":
            costs, line = [], f"{width} px {pixel_filter[:8]:9}"
            for model in "BLENDER", "LENS":
                camera.seidel.model = model
                noise, seconds = noise_and_seconds(pixel_filter_type=pixel_filter)
                costs.append(noise * seconds)
                line += f"  {noise:.2e} {seconds:6.2f} s  "
            print(f"{line} {costs[1] / costs[0]:8.2f}x")


def main() -> None:
    print_set_up_and_survival()
    if SHARED.is_dir():
        print_slowest_imported_set_up()
        print_cost_of_equal_noise()


if __name__ == "__main__":
    main()
