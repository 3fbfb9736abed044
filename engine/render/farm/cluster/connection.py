"""Reaching a Dask cluster, checking it, and giving its workers this very engine."""

import asyncio
import functools
import importlib.metadata
import io
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ....errors import SeidelError
from ..sources import engine_files, engine_hash
from . import security

_CONNECT_TIMEOUT_S = 4
REPLY_TIMEOUT_S = 30  # A busy machine is slow to answer. A frozen one never does.
_DASK = ("dask", "distributed")  # Their protocol changes from one release to the next.
_COMPILER = ("numba", "llvmlite")  # Kernels use their private API.


def connect(address: str, allows_plain_tcp: bool = False) -> Any:
    """A client, which the caller closes."""
    _check_protected("The Dask scheduler", address, allows_plain_tcp)
    try:
        import distributed
    except ImportError as error:
        raise SeidelError(
            f"Rendering on a cluster needs Dask, which Blender's Python cannot import ({error}). "
            'Install the package "distributed", or clear the scheduler\'s address.'
        ) from error
    if address.startswith("tls://") and not distributed.Security().tls_ca_file:
        raise SeidelError(
            f'Dask has no certificate for "{address}". Copy {security.FILE_NAME} to '
            f'.config/dask in your home folder, or make it with "blender -c '
            f'{security.COMMAND}". Then restart Blender.'
        )
    try:
        asyncio.run(asyncio.wait_for(_shake_hands(address), _CONNECT_TIMEOUT_S + 1))
        with warnings.catch_warnings():
            # Dask would also object to another Python or a later NumPy, which do no harm here.
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except Exception as error:  # A bad address, certificate or peer each has its own type.
        raise SeidelError(
            f'Cannot reach a Dask scheduler at "{address}" ({str(error) or "no answer"}). '
            "Start one, correct the address, or clear it to render here."
        ) from error
    try:
        # A scheduler that we reach through the loopback may be listening to the network too.
        _check_protected("The Dask scheduler", client.scheduler_info()["address"], allows_plain_tcp)
        check_members(client, allows_plain_tcp)
    except BaseException:
        client.close()
        raise
    return client


async def _shake_hands(address: str) -> None:
    """Tries the address first: a client would wait for ever if another program listened there."""
    from distributed import Security, comm

    options = Security().get_connection_args("client")
    await (await comm.connect(address, _CONNECT_TIMEOUT_S, **options)).close()


def _check_protected(who: str, address: str, allows_plain_tcp: bool) -> None:
    if not (allows_plain_tcp or security.is_protected(address)):
        raise SeidelError(security.refusal(who, address))


def check_members(client: Any, allows_plain_tcp: bool) -> None:
    """Raises if the scheduler or a worker has the wrong packages, or a worker is unprotected."""

    async def ask() -> Any:
        return await client.get_versions(packages=(*_COMPILER, "numpy"))

    try:
        found = client.sync(ask, callback_timeout=REPLY_TIMEOUT_S)
    except TimeoutError as error:
        raise SeidelError("The Dask scheduler or a worker does not answer. Restart it.") from error
    _compare("The Dask scheduler", found["scheduler"]["packages"], _DASK)
    for address, worker in found["workers"].items():
        _check_protected("The Dask worker", address, allows_plain_tcp)
        _compare(f"The Dask worker at {address}", worker["packages"], _DASK + _COMPILER)
        _check_numpy(f"The Dask worker at {address}", worker["packages"].get("numpy"))


def _check_numpy(who: str, version: str | None) -> None:
    """The scene travels as a pickle, which an earlier major release of NumPy cannot read."""
    needed = int(np.__version__.partition(".")[0])
    if version is None or int(version.partition(".")[0]) < needed:
        theirs = f"numpy {version}" if version else "no numpy"
        raise SeidelError(
            f"{who} has {theirs}, and Blender has version {np.__version__}. "
            f'Run there: pip install "numpy>={needed}"'
        )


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
    files, package = engine_files(), f"seidel_engine_{engine_hash()}"
    files["__init__.py"] = files["render/farm/cluster/bootstrap.py"]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as contents:
        for member, data in files.items():
            contents.writestr(zipfile.ZipInfo(f"{package}/{member}"), data, zipfile.ZIP_DEFLATED)
    return package, archive.getvalue()
