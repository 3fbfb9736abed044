"""Reads a VDB file in another process, so that a damaged one cannot crash Blender.

That process also hands all of OpenVDB's memory back when it ends. The answer is a pickle of plain
values, since the add-on has another name there.
"""

import contextlib
import ctypes
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

from ...errors import SeidelError
from . import vdb
from .description import Grid

_STARTED = b"+"  # The process has loaded OpenVDB, so any failure from here on is the file's.
_SPARE_BYTES = (512 + 8 * (os.cpu_count() or 1)) << 20  # For Python, and a stack for each thread.
_LARGEST_UNDERSTATEMENT = 4  # Of the memory that a sound file's header says its grids need.
# Otherwise NumPy starts threads that nothing uses, and OpenVDB copies the file and maps the copy.
_THRIFTY = {"OPENBLAS_NUM_THREADS": "1", "OPENVDB_DISABLE_DELAYED_LOAD": "1"}
_PROGRAM = """
import sys, types
sys.modules["engine"] = package = types.ModuleType("engine")
package.__path__ = sys.argv[1:]
from engine.scene.voxels.vdb_process import serve
serve()
"""


def read(query: vdb.Query, room_bytes: int) -> vdb.Contents:
    """Where a policy forbids the process, or it cannot load OpenVDB, this one does the reading."""
    with contextlib.suppress(OSError), _start() as process:
        assert process.stdin is not None and process.stdout is not None
        if process.stdout.read(len(_STARTED)) == _STARTED:
            pickle.dump((tuple(query), room_bytes), process.stdin)
            process.stdin.close()
            try:
                return _restored(pickle.load(process.stdout))
            except (EOFError, pickle.UnpicklingError):
                raise vdb.damaged(query.path, "OpenVDB crashed on it") from None
    return vdb.read(query, room_bytes)


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable or "", "-P", "-c", _PROGRAM, Path(__file__).parents[2]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **_THRIFTY},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _restored(answer: Any) -> vdb.Contents:
    if isinstance(answer, str):
        raise SeidelError(answer)
    needed_bytes, grids, extent = answer
    grids = grids and {name: tuple(map(Grid._make, each)) for name, each in grids.items()}
    return vdb.Contents(needed_bytes, grids, extent)


def serve() -> None:
    """The other process."""
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # OpenVDB prints its warnings.
        if vdb.openvdb() is None:
            return
        answers.write(_STARTED)
        answers.flush()
        fields, room_bytes = pickle.load(sys.stdin.buffer)
        answer: Any
        try:
            needed_bytes, grids, extent = _read_within_limits(vdb.Query(*fields), room_bytes)
            plain = {name: [*map(tuple, each)] for name, each in (grids or {}).items()}
            answer = needed_bytes, None if grids is None else plain, extent
        except SeidelError as error:
            answer = str(error)
        if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
            libc.malloc_trim(0)  # Hands OpenVDB's freed tree back before the answer is copied.
        pickle.dump(answer, answers, protocol=5)  # This protocol copies no arrays.


def _read_within_limits(query: vdb.Query, room_bytes: int) -> vdb.Contents:
    """A wrong count in a file makes OpenVDB allocate without end."""
    _limit_memory(0)
    declared_bytes = vdb.read(query, room_bytes=0).needed_bytes
    _limit_memory(min(_LARGEST_UNDERSTATEMENT * declared_bytes, room_bytes))
    return vdb.read(query, room_bytes)


def _limit_memory(grid_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        with contextlib.suppress(ValueError):  # The ceiling is lower.
            resource.setrlimit(resource.RLIMIT_DATA, (grid_bytes + _SPARE_BYTES, ceiling))
