"""The film's sums."""

import numpy as np
import pytest

from seidel.engine.compiler import Vec3, entry
from seidel.engine.kernels.film import buffer as packed
from seidel.engine.kernels.film.buffer import Layer, add_light
from seidel.engine.render.film import Film
from seidel.engine.render.settings import Region


@entry
def add_to_first_pixel(film: packed.Film, value: Vec3) -> None:
    add_light(film, 0, Layer.COMBINED, 0, value, value)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_sample_that_is_not_finite_is_counted_and_left_out(bad, rejected_samples):
    film = Film(Region(0, 0, 1, 1), set())
    add_to_first_pixel(film.packed, (1.0, 2.0, 3.0))
    add_to_first_pixel(film.packed, (1.0, bad, 3.0))
    assert film.layer(Layer.COMBINED)[0, :3].tolist() == [1, 2, 3]
    assert rejected_samples.pop() == 1
