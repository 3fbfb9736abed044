"""The film's sums."""

import numpy as np
import pytest

from seidel.engine.compiler import Spectrum, entry
from seidel.engine.kernels.film.buffer import FilmBuffer, add_light
from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.render.film import Film
from seidel.engine.render.settings import Region


@entry
def add_to_first_pixel(film: FilmBuffer, value: Spectrum) -> None:
    add_light(film, 0, FilmPass.COMBINED, value, value)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_sample_that_is_not_finite_is_counted_and_left_out(bad, rejected_samples):
    film = Film(Region(0, 0, 1, 1), set())
    add_to_first_pixel(film.buffer, (1.0, 2.0, 3.0))
    add_to_first_pixel(film.buffer, (1.0, bad, 3.0))
    assert film.sums_of(FilmPass.COMBINED)[0, :3].tolist() == [1, 2, 3]
    assert rejected_samples.pop() == 1
