"""Divides a render's samples into the blocks whose colours are balanced together.

The blocks depend on the sample index alone, so any split into sample ranges adds up to the whole.
"""

from collections.abc import Iterator

import numpy as np

from ..compiler import aligned_zeros
from ..device.cpu.device import CpuDevice
from ..kernels.integrator.colour_balance import UNBALANCED_SAMPLES
from ..kernels.integrator.params import IntegratorParams
from ..kernels.scene import Scene

# Dividing by a block's own sum biases fringes by about one part in its length. Blocks end at the
# powers of two where adaptive sampling may stop, and stay short enough for a short range to afford.
_FIRST_BLOCK_END, _LONGEST_BLOCK = 16, 64
_PIECE_RAYS = 1 << 19  # Traced by each thread between two chances to stop.


def block_of(sample: int) -> range:
    if sample < UNBALANCED_SAMPLES:
        return range(UNBALANCED_SAMPLES)
    if sample < _FIRST_BLOCK_END:
        return range(UNBALANCED_SAMPLES, _FIRST_BLOCK_END)
    length = min(1 << sample.bit_length() - 1, _LONGEST_BLOCK)
    first = sample - sample % length
    return range(first, first + length)


class ColourBalance:
    """It does nothing for a camera without a dispersive lens."""

    def __init__(self, scene: Scene, params: IntegratorParams, device: CpuDevice) -> None:
        self._scene, self._params, self._device = scene, params, device
        self._is_needed = scene.camera.lens.is_dispersive
        pixel_count = params.film.width * params.film.height if self._is_needed else 0
        self._gains = aligned_zeros(3 * pixel_count, np.float32)
        self._balanced: tuple[range, int] | None = None  # The block, and how many pixels.

    def most_samples(self, first_sample: int, wanted: int) -> int:
        """How many samples from this one on can share a batch."""
        left_in_block = block_of(first_sample).stop - first_sample
        return min(wanted, left_in_block) if self._is_needed else wanted

    def prepare(self, sample: int, pixels: np.ndarray) -> Iterator[None]:
        """Gives `params` the gains of this sample's block. It yields now and then."""
        block = block_of(sample)
        is_balanced = self._is_needed and block.start > 0
        self._params.tint_gains = self._gains if is_balanced else self._gains[:0]
        if not is_balanced or self._balanced == (block, len(pixels)):
            return
        self._balanced = None
        piece = self._device.count * _PIECE_RAYS // len(block)
        for start in range(0, len(pixels), piece):
            some = pixels[start : start + piece]
            self._device.balance_colours(self._scene, self._params, some, block)
            yield
        self._balanced = block, len(pixels)
