"""The `__init__.py` of the zip in which a Dask worker gets the engine.

Python can import code from a zip, but the engine also reads files. So this unpacks the zip where
Dask has put it, in the worker's scratch folder, and points the package's `__path__` at that copy.
"""

import zipfile
from pathlib import Path


def _unpacked() -> str:
    archive = Path(__file__).parents[1]
    folder = archive.with_suffix(".unpacked")
    if not folder.exists():
        with zipfile.ZipFile(archive) as contents:
            contents.extractall(folder)
    return str(folder / __name__)


__path__ = [_unpacked()]
