"""A camera path must find the same patch that a photon on its line was aimed at."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seidel.engine.kernels.integrator.photons.emission_guide import EmissionGuide, patch_left_by
from seidel.engine.render.photons.patches import Patches
from seidel.engine.scene.geometry.bounds import Bounds


@given(seed=st.integers(0, 999), is_flat=st.booleans())
def test_a_ray_through_a_patch_finds_that_patch(seed, is_flat):
    rng = np.random.default_rng(seed)
    turns = np.linalg.qr(rng.normal(size=(3, 3, 3)))[0]
    lengths = rng.uniform(0.3, 2, (3, 3, 1)) * [[1], [1], [not is_flat]]
    boxes = Bounds(rng.normal(size=(3, 3)), turns * lengths)
    patches = Patches.around(boxes, eye=np.array([0, -9.0, 0]))
    for _ in range(3):
        patches = patches.subdivided(rng.random(len(patches)) < 0.3)[0]
    aim = EmissionGuide(quadtrees=patches.quadtrees, to_targets=patches.to_targets)
    for number in rng.integers(len(patches), size=20):
        target = patches.targets[number]
        inside = boxes.centres[target] + rng.uniform(-0.9, 0.9, 3) @ boxes.half_sides[target]
        exit_point = patches.corners[number] + rng.uniform(0.2, 0.8, 2) @ patches.sides[number]
        assert patch_left_by(aim, target, inside, exit_point - inside) == number
