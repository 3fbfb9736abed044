"""Fixtures for all tests. Importing `studio` makes the add-on importable as `seidel`."""

import faulthandler
import os
import signal

import hypothesis
import pytest

import studio

# A kernel that indexes out of bounds ends the run, and pytest shows where. Tests that start
# another Blender turn this off, so that the code that users run is tested too.
os.environ.setdefault("SEIDEL_CHECK_BOUNDS", "1")

# The same examples on every run, and no deadline: a first call may have to compile.
hypothesis.settings.register_profile(
    "seidel", derandomize=True, deadline=None, database=None, max_examples=50
)
hypothesis.settings.load_profile("seidel")


def pytest_configure():
    if hasattr(signal, "SIGTRAP"):  # A failed check raises this on Arm. Pytest watches the others.
        faulthandler.register(signal.SIGTRAP, os.dup(2), chain=True)


@pytest.fixture(autouse=True)
def rejected_samples(monkeypatch):
    """Films leave out NaN and infinity, so no picture shows them. Any test that makes one fails."""
    from seidel.engine.render.film import Film

    counters, make_film = [], Film.__init__

    def make_watched_film(film, *arguments, **keywords):
        make_film(film, *arguments, **keywords)
        counters.append(film.rejected)

    monkeypatch.setattr(Film, "__init__", make_watched_film)
    yield counters
    assert sum(counters) == 0, "samples were NaN or infinite"


@pytest.fixture
def scene():
    """A new, empty, black 64 x 48 scene in a real Blender, with Seidel as its engine."""
    pytest.importorskip("bpy")
    from studio import build

    return build.new_scene()


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party lenses and scenes beside the checkout."""
    if not studio.SHARED.is_dir():
        pytest.skip("the third-party test files in ../shared are absent")
    return studio.SHARED
