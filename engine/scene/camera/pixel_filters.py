"""Tables for the pixel filters, whose widths mean what they do in Cycles."""

from functools import lru_cache

import numpy as np

from ...kernels.cameras.pixel_filter import FILTER_STEPS, FilterTable
from ...kernels.kinds import PixelFilter

BLACKMAN_HARRIS_TERMS = (0.35875, 0.48829, 0.14128, 0.01168)  # The -92 dB window (Harris 1978).


@lru_cache(maxsize=8)
def build_filter(kind: PixelFilter, width_px: float) -> FilterTable:
    across = np.linspace(-1.0, 1.0, 8193)
    if kind is PixelFilter.BOX:
        radius_px, values = 0.5, np.ones_like(across)
    elif kind is PixelFilter.GAUSSIAN:
        radius_px, values = 1.5 * width_px, np.exp(-18.0 * across**2)
    else:
        terms = (a * np.cos(np.pi * k * across) for k, a in enumerate(BLACKMAN_HARRIS_TERMS))
        radius_px, values = width_px, np.sum(list(terms), axis=0)
    cumulative = np.concatenate([[0.0], np.cumsum(values[1:] + values[:-1])])
    quantiles = np.linspace(0.0, cumulative[-1], FILTER_STEPS + 1)
    offsets = np.interp(quantiles, cumulative, across)
    # The outermost steps would otherwise spread their samples over the whole of a long, faint tail.
    tail = np.interp(quantiles[1] / 2, cumulative, across)
    offsets[0] = 2 * tail - offsets[1]
    offsets[-1] = -offsets[0]
    # The density's eighth root is close to a cubic in x^2, which is quick for kernels to evaluate.
    density = values / (2 * radius_px * values.mean())
    cubic = np.polynomial.polynomial.polyfit(across**2, density**0.125, 3, w=values**0.875)
    return FilterTable(radius_px=radius_px, eighth_root=cubic, offsets_px=radius_px * offsets)


def build_fringe_filter(kind: PixelFilter, width_px: float) -> FilterTable:
    """The filter that weights a ray's wavelengths by where each would land on the film.

    A box would colour the few samples at its edges strongly, which is noisy. A Gaussian of the same
    variance gives fringes of the same strength by colouring all samples a little.
    """
    if kind is PixelFilter.BOX:
        return build_filter(PixelFilter.GAUSSIAN, 4 / np.sqrt(12))
    return build_filter(kind, width_px)
