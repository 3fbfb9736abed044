"""Several renders side by side in one picture for the manual."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from . import render, window


def photograph(samples: int, engine: str = "SEIDEL", **settings: Any) -> np.ndarray:
    """A render as it is displayed."""
    render.render(engine, samples, **{"pixel_filter_type": "BLACKMAN_HARRIS"} | settings)
    return displayed()


def displayed() -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        return render.read_image(render.save_picture(Path(folder, "tile.png")))[..., :3]


def save_sheet(name: str, tiles: list[np.ndarray], columns: int) -> None:
    framed = [np.pad(tile, ((1, 1), (1, 1), (0, 0)), constant_values=1) for tile in tiles]
    rows = [np.hstack(framed[start : start + columns]) for start in range(0, len(tiles), columns)]
    window.save(f"docs/images/{name}.jpg", np.vstack(rows[::-1]))
