"""Reading passes by Blender 5's names in any Blender, and putting them together again."""

import numpy as np

from seidel.engine.kernels.film.passes import NAMES_BEFORE_BLENDER_5
from seidel.engine.scene.cryptomatte import id_of
from studio import every_pass, render

_NEW_NAMES = {old: each.label for each, old in NAMES_BEFORE_BLENDER_5.items()}


def rendered(engine="SEIDEL", samples=8, **settings):
    render.render(engine, samples, **settings)
    return last_passes()


def last_passes():
    return {_NEW_NAMES.get(name, name): pixels for name, pixels in render.passes().items()}


def component(passes, name, *parts):
    """With its colour."""
    light = sum(passes[f"{name} {part}"] for part in parts or ("Direct", "Indirect"))
    return light * passes[f"{name} Color"]


def assert_light_adds_up(passes):
    whole = passes["Combined"][..., :3]
    assert whole.mean() > 0.001
    parts = [component(passes, name) for name in every_pass.COMPONENTS]
    parts += [passes[name] for name in ("Volume Direct", "Volume Indirect", "Emission")]
    groups = [passes[f"Combined_{name}"] for name in every_pass.LIGHT_GROUPS]
    for total in sum(parts) + passes["Environment"], sum(groups):
        np.testing.assert_allclose(total, whole, rtol=1e-4, atol=1e-5)


def ranks(passes, matte):
    """The ids and their coverages, each as (height, width, ranks)."""
    both = np.dstack([passes[name] for name in sorted(passes) if name.startswith(matte)])
    return both[..., ::2], both[..., 1::2]


def coverage(passes, matte, name):
    ids, coverages = ranks(passes, matte)
    return coverages.sum(axis=2, where=ids == np.float32(id_of(name)))


def assert_same_passes(measured, expected, **tolerances):
    """Names that cover a pixel equally may swap their ranks, so mattes are compared by id."""
    assert measured.keys() == expected.keys()
    for name in (name for name in expected if not name.startswith("Crypto")):
        np.testing.assert_allclose(measured[name], expected[name], err_msg=name, **tolerances)
    for matte in {name[:-2] for name in expected if name.startswith("Crypto")}:
        both = ranks(measured, matte), ranks(expected, matte)
        assert (np.diff(both[0][1]) <= 0).all()
        for each in np.unique(np.append(both[0][0], both[1][0])):
            covered = (coverages.sum(axis=2, where=ids == each) for ids, coverages in both)
            np.testing.assert_allclose(*covered, err_msg=matte, **tolerances)
