"""Reaching a Dask cluster, checking it, and giving its workers this very engine."""

import asyncio
import functools
import hashlib
import importlib.metadata
import io
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any

from ..errors import SeidelError

_CONNECT_TIMEOUT_S = 4
REPLY_TIMEOUT_S = 30  # A busy machine is slow to answer. A frozen one never does.
_ENGINE = Path(__file__).parents[1]
_DASK = ("dask", "distributed")  # Their protocol changes from one release to the next.
_COMPILER = ("numba", "llvmlite")  # Kernels use their private API.


def connect(address: str) -> Any:
    """A client, which the caller closes."""
    try:
        import distributed
    except ImportError as error:
        raise SeidelError(
            f"Rendering on a cluster needs Dask, which Blender's Python cannot import ({error}). "
            'Install the package "distributed", or clear the scheduler\'s address.'
        ) from error
    try:
        asyncio.run(asyncio.wait_for(_shake_hands(address), _CONNECT_TIMEOUT_S + 1))
        with warnings.catch_warnings():
            # Dask would also object to another Python or NumPy, which do no harm here.
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except Exception as error:  # A bad address, certificate or peer each has its own type.
        raise SeidelError(
            f'Cannot reach a Dask scheduler at "{address}" ({str(error) or "no answer"}). '
            "Start one, correct the address, or clear it to render here."
        ) from error
    try:
        check_versions(client)
    except BaseException:
        client.close()
        raise
    return client


async def _shake_hands(address: str) -> None:
    """A client would wait for ever on a port where some other program listens in silence."""
    from distributed import Security, comm

    options = Security().get_connection_args("client")
    await (await comm.connect(address, _CONNECT_TIMEOUT_S, **options)).close()


def check_versions(client: Any) -> None:
    async def ask() -> Any:
        return await client.get_versions(packages=_COMPILER)

    try:
        found = client.sync(ask, callback_timeout=REPLY_TIMEOUT_S)
    except TimeoutError as error:
        raise SeidelError("The Dask scheduler or a worker does not answer. Restart it.") from error
    _compare("The Dask scheduler", found["scheduler"]["packages"], _DASK)
    for address, worker in found["workers"].items():
        _compare(f"The Dask worker at {address}", worker["packages"], _DASK + _COMPILER)


def _compare(who: str, versions: dict[str, str | None], packages: tuple[str, ...]) -> None:
    wanted = {name: importlib.metadata.version(name) for name in packages}
    for name, version in wanted.items():
        if versions.get(name) != version:
            theirs = f"{name} {versions[name]}" if versions.get(name) else f"no {name}"
            pins = " ".join(f"{name}=={version}" for name, version in wanted.items())
            raise SeidelError(
                f"{who} has {theirs}, and Blender has version {version}. "
                f"Run there: pip install {pins}"
            )


def send_engine(client: Any) -> str:
    """Returns the package name under which all workers, later ones too, can import it.

    The name holds a hash, so Blenders with different releases of Seidel can share a cluster.
    """
    from distributed.diagnostics.plugin import UploadFile

    package, archive = _engine_archive()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{package}.zip")
        path.write_bytes(archive)
        client.register_plugin(UploadFile(str(path)), name=package)
    return package


@functools.cache
def _engine_archive() -> tuple[str, bytes]:
    files = {
        name.as_posix(): path.read_bytes()
        for path in sorted(_ENGINE.rglob("*"))
        if path.is_file()
        and (name := path.relative_to(_ENGINE)).parts[0] != "blender"
        and "__pycache__" not in name.parts
    }
    files["__init__.py"] = files["render/cluster_bootstrap.py"]
    package = f"seidel_engine_{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as contents:
        for member, data in files.items():
            contents.writestr(zipfile.ZipInfo(f"{package}/{member}"), data, zipfile.ZIP_DEFLATED)
    return package, archive.getvalue()
