"""The grids of a fluid domain that simulates smoke or fire."""

import sys
from typing import Any

import numpy as np

from ....errors import SeidelError
from ....scene.description import Mesh
from ....scene.voxels.bricks import from_dense
from ....scene.voxels.description import Channels, Flow, Voxels
from ... import memory
from ..meshes.evaluated import fingerprint_of
from ..survey import Source
from .box import Needs, box_around

_CHANNELS = {"density": 1, "color": 4, "flame": 1, "heat": 1, "temperature": 1, "velocity": 3}
_NEVER_REFINED = ("heat", "velocity")  # Noise makes only the other grids finer.
_BYTES_PER_VALUE = 14  # Blender's copy, ours, a padded one and the bricks.


class Smoke:
    """The domain's mesh gives the grids their place, and follows an adaptive domain."""

    def __init__(self, source: Source, needs: Needs, frame: int) -> None:
        self._name, self._needs = source.name, needs
        self._domain = domain = source.smoke
        self._texture_space = source.data.texspace_location[:], source.data.texspace_size[:]
        self._velocity_scale = domain.velocity_scale * needs.shutter_s * needs.is_blurred
        names = {*needs.names, *["velocity"] * bool(self._velocity_scale)}
        is_simulated = domain.cache_frame_start <= frame <= domain.cache_frame_end
        self._values = {
            name: values
            for name in _CHANNELS
            if is_simulated and name in names and (values := self._read(name)) is not None
        }

    def _read(self, name: str) -> np.ndarray | None:
        """As (z, y, x, channels). None if the simulation has no such grid."""
        domain = self._domain
        fineness = domain.noise_scale if domain.use_noise and name not in _NEVER_REFINED else 1
        shape = (*(fineness * size for size in domain.domain_resolution[:][::-1]), _CHANNELS[name])
        stored = getattr(domain, f"{name}_grid")
        if not (count := len(stored)):
            return None
        if count != np.prod(shape):
            raise SeidelError(
                f'The "{name}" grid of the smoke domain "{self._name}" does not have the '
                "domain's resolution. Bake the simulation again, with its noise."
            )
        memory.require(
            count * _BYTES_PER_VALUE,
            f'the "{name}" grid of the smoke domain "{self._name}"',
            "Lower its resolution or its noise's Upres Factor.",
        )
        values = np.empty(shape, np.float32)
        stored.foreach_get(values.ravel())
        return values

    def fingerprint(self) -> bytes:
        facts = self._needs, self._texture_space, self._velocity_scale, self._domain.clipping
        return fingerprint_of(self._values.values(), [*self._values], *facts)

    def triangulated(self) -> Mesh:
        grids = {name: self._channels(values) for name, values in self._values.items()}
        flow = None
        if self._velocity_scale and "velocity" in grids:
            flow = Flow(grids["velocity"], self._velocity_scale, self._needs.still_time)
        shown = {name: grids[name] for name in self._needs.names if name in grids}
        voxels = Voxels(shown, self._needs.is_cubic, flow=flow)
        return box_around(self._name, voxels, self._texture_space)

    def _channels(self, values: np.ndarray) -> Channels:
        clipping = self._domain.clipping
        values[(np.abs(values) <= clipping).all(axis=-1)] = 0
        centre, half_size = np.array(self._texture_space)
        voxel_size = 2 * half_size / values.shape[2::-1]
        if not voxel_size.all():
            return ()
        to_mesh: Any = np.diag([*voxel_size, 1])
        to_mesh[:3, 3] = centre - half_size + voxel_size / 2
        least = max(clipping, sys.float_info.epsilon)  # So that zeros never count as content.
        is_exact = values.shape[-1] == 4  # Dividing a colour by its weight magnifies any rounding.
        return tuple(from_dense(channel, to_mesh, is_exact, least) for channel in values.T)
