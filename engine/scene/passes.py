"""What Cryptomatte and the Vector pass need of a scene."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np

from ..errors import SeidelError
from ..kernels.film.mattes import NAME_MASK
from ..kernels.film.params import PassParams
from ..kernels.film.passes import FilmPass
from ..kernels.vector_math import Transform
from .attribute_keys import SHIFT_KEYS, AttributeKey
from .description import MatteNames, SceneDescription
from .geometry.tables import set_transforms


class PassTables(NamedTuple):
    params: PassParams  # Without what comes from the settings.
    names: Sequence[str]  # By their numbers in the film's mattes.
    manifests: Mapping[FilmPass, Set[str]]  # Empty unless the objects have `matte_names`.


def build_pass_tables(description: SceneDescription, keys: Sequence[AttributeKey]) -> PassTables:
    params = PassParams()
    if description.camera_changes is not None and description.instances.neighbours is not None:
        changes = Transform.zeros(len(SHIFT_KEYS))
        set_transforms(changes, description.camera_changes)
        params.camera_changes = changes
        params.shift_keys = np.array([keys.index(key) for key in SHIFT_KEYS], np.int32)
    if not any(owner.matte_names for owner in description.objects):
        return PassTables(params, (), {})

    labels = [each.matte_names or MatteNames(each.name, each.name) for each in description.objects]
    materials = {
        number: name
        for owner, label in zip(description.objects, labels, strict=True)
        for number, name in zip(owner.materials, label.materials, strict=False)
    }
    manifests = {
        FilmPass.CRYPTO_OBJECT: {label.object for label in labels},
        FilmPass.CRYPTO_ASSET: {label.asset for label in labels},
        FilmPass.CRYPTO_MATERIAL: {*materials.values()},
    }
    names = sorted(set().union(*manifests.values()))
    if len(names) > NAME_MASK:
        raise SeidelError(f"Cryptomatte holds up to {NAME_MASK:,} names. Turn it off.")
    numbers = {name: number for number, name in enumerate(names)}
    params.object_names = np.array([numbers[label.object] for label in labels], np.int32)
    params.asset_names = np.array([numbers[label.asset] for label in labels], np.int32)
    material_names = np.zeros(len(description.materials), np.int32)
    material_names[[*materials]] = [numbers[name] for name in materials.values()]
    params.material_names = material_names
    return PassTables(params, names, manifests)
