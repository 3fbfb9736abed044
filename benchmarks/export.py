"""Export and build times through F12, for large meshes and many instances.

Each scene is rendered at one sample and a tiny size, so that nearly all of the time is preparation.
With `--large`, both kinds of scene are also measured at ten times the size.
"""

import math
import sys
import time

import bpy

from studio import build, render


def triangles(count: int) -> None:
    ground = build.plane(build.diffuse(), round(math.sqrt(count / 2)))
    ground.shade_smooth()
    build.place(ground)


def instances(count: int) -> None:
    grid = build.place(build.plane(None, round(math.sqrt(count)) - 1))
    grid.instance_type, grid.show_instancer_for_render = "VERTS", False
    build.place(build.sphere(build.diffuse(), 2), scale=0.5 / math.sqrt(count)).parent = grid


def objects(count: int) -> None:
    ball, side = build.sphere(build.diffuse(), 2), round(math.sqrt(count))
    for number in range(count):
        build.place(ball, (number % side / side, number // side / side, 0), 0.3 / side)


def seconds_for_f12(engine: str) -> float:
    render.configure(engine, samples=1)
    started = time.perf_counter()
    bpy.ops.render.render()
    return time.perf_counter() - started


def main() -> None:
    cases = [(triangles, 1_000_000), (instances, 100_000), (objects, 10_000)]
    if "--large" in sys.argv:
        cases += [(triangles, 10_000_000), (instances, 1_000_000)]
    print(f"{'':22}{'Seidel':>8}{'again':>8}{'Cycles':>8}   (seconds; 'again' has Persistent Data)")
    for number, (fill, count) in enumerate([(triangles, 2), *cases]):
        scene = build.new_scene((16, 16), world=(1, 1, 1))
        build.camera((0, -2, 2))
        fill(count)
        bpy.context.view_layer.update()
        cycles = seconds_for_f12("CYCLES")
        scene.render.use_persistent_data = True
        first, again = seconds_for_f12("SEIDEL"), seconds_for_f12("SEIDEL")
        if number:  # The first scene only loads the kernels.
            print(f"{count:>11,} {fill.__name__:10}{first:8.2f}{again:8.2f}{cycles:8.2f}")


if __name__ == "__main__":
    main()
