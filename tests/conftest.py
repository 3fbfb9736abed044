"""Fixtures for all tests. Importing `studio` makes the add-on importable as `seidel`."""

import hypothesis
import pytest

import studio

# The same examples on every run, and no deadline: a first call may have to compile.
hypothesis.settings.register_profile(
    "seidel", derandomize=True, deadline=None, database=None, max_examples=50
)
hypothesis.settings.load_profile("seidel")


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
