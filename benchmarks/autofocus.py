"""How long `seidel.autofocus()` takes on 100,000 triangles, export included, and where it lands."""

import time

import bpy

from studio import build

BEST_FILM_DISTANCE_MM = {0.5: 42.428, 1.0: 38.905, 3.0: 36.992}  # Least RMS spot, wide open.


def make_scene(distance: float) -> bpy.types.Camera:
    build.new_scene((1920, 1080), world=(0.3, 0.3, 0.3))
    material = build.diffuse()
    checks = build.add_node(material, "TexChecker", Scale=75.5)
    build.set_inputs(material.node_tree.nodes["Shader"], Color=checks.outputs[0])
    build.place(build.plane(material, segments=200), scale=distance / 2)
    build.place(build.sphere(build.diffuse(), 6), (0.3 * distance, 0, 0), 0.1 * distance)
    build.light("SUN", 3, (1, 0, 2), aim=(0, 0, 0))
    camera = build.camera((0, 0, distance), (0, 0, -20)).data
    camera.seidel.model, camera.dof.aperture_fstop = "LENS", 1.0
    return camera


def main() -> None:
    make_scene(1.0)
    bpy.ops.seidel.autofocus()  # Loads the kernels.
    print("method    subject   seconds   CPU seconds   film distance error")
    for method in "AUTO", "CONTRAST":
        for distance, best_mm in BEST_FILM_DISTANCE_MM.items():
            camera = make_scene(distance)
            camera.seidel.af_method = method
            started, cpu_started = time.perf_counter(), time.process_time()
            bpy.ops.seidel.autofocus()
            seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
            error_mm = camera.seidel.film_distance - best_mm
            print(f"{method:9} {distance:5.1f} m {seconds:9.2f} {cpu:13.2f} {error_mm:+18.3f} mm")


if __name__ == "__main__":
    main()
