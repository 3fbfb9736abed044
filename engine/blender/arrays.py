"""Blender's collections as NumPy arrays."""

from typing import Any

import numpy as np

# On Windows NumPy's 32-bit integers are C's `long`, but Blender copies in bulk only into an `int`.
# Its other path is many times slower, and overflows. The two kinds of dtype compare equal.
_C_TYPES: dict[np.dtype, type] = {np.dtype(np.int32): np.intc, np.dtype(np.uint32): np.uintc}


def read(
    collection: Any, field: str, dtype: type, channels: int = 1, count: int | None = None
) -> np.ndarray:
    """One field of every item, as (items, channels). `dtype` must be the property's own.

    Give the `count` of a collection that Blender can only measure by walking it.
    """
    shape = (len(collection) if count is None else count, channels)
    values: np.ndarray = np.empty(shape, _C_TYPES.get(np.dtype(dtype), dtype))
    collection.foreach_get(field, values.ravel())
    return values
