"""What the Particle Info node reads: the state of the particle that each instance stands for."""

import numpy as np

from ...arrays import read
from ..survey import Survey
from ..survey.name_hash import random_by_number

_VECTORS = ("location", "velocity", "angular_velocity")


def write_particles(column: np.ndarray, found: Survey, name: str) -> None:
    """`name` is one of Blender's, or "index", "random" or "age".

    As in Cycles, a child particle, like anything that is no particle, has index 0 and no state.
    """
    if name == "random":
        column[:] = random_by_number(np.zeros(1))
    for system, (rows, numbers) in found.instancers.particle_numbers.items():
        particles = system.particles
        if name == "index":
            values = np.arange(len(particles))[:, None]
        elif name == "random":
            values = random_by_number(np.arange(len(particles)))[:, None]
        elif name == "age":
            values = found.scene.frame_current_final - read(particles, "birth_time", np.float32)
        else:
            values = read(particles, name, np.float32, 3 if name in _VECTORS else 1)
        is_parent = numbers < len(particles)
        column[rows[is_parent], : 3 if name in _VECTORS else 4] = values[numbers[is_parent]]
