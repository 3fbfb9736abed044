"""The releases of Numba and llvmlite that the kernels need, and what to say when they are absent.

The kernels use private parts of both, so no other release will do. A clone brings neither, and all
extensions share one site-packages, in which the newest wheel replaces the others.
"""

import functools
import importlib
import importlib.util
import sys
from pathlib import Path

from .errors import SeidelError

VERSIONS = {"numba": "0.68.1", "llvmlite": "0.50.0"}


@functools.cache
def problem() -> str:
    """What is wrong and how to mend it, or "". It is quick when all is well, so a panel may ask."""
    try:
        for name in VERSIONS:
            if not _has_install_record(name):
                require(name)
    except SeidelError as error:
        return str(error)
    return ""


def require(module: str) -> None:
    """Import one of the packages or a module of theirs, or raise an error with the remedy."""
    name = module.partition(".")[0]
    try:
        version = getattr(importlib.import_module(name), "__version__", "of an unknown version")
        if version != VERSIONS[name]:
            raise _error(f"Blender has {name} {version}, perhaps from another extension")
        importlib.import_module(module)
    except (ImportError, OSError) as error:  # llvmlite's library fails to load with an OSError.
        is_absent = isinstance(error, ModuleNotFoundError) and error.name == name
        fault = f"Blender has no {name}" if is_absent else f"{name} does not load ({error})"
        raise _error(fault) from error


def _has_install_record(name: str) -> bool:
    """Whether the right release was installed where Python would import it from."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        return False
    return (Path(spec.origin).parents[1] / f"{name}-{VERSIONS[name]}.dist-info").is_dir()


def _error(fault: str) -> SeidelError:
    needed = " and ".join(f"{name} {version}" for name, version in VERSIONS.items())
    pins = " ".join(f"{name}=={version}" for name, version in VERSIONS.items())
    return SeidelError(
        f"Seidel needs {needed}, but {fault}. Install Seidel from its zip, which holds both. "
        f'Or run this and restart Blender: "{sys.executable}" -m pip install --no-deps {pins}'
    )
