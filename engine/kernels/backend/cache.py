"""Compiled code on disk. A file is named by a hash of all it was made from, so none goes stale.

The cache only saves time: a file that is damaged or cannot be written is compiled again.
"""

import contextlib
import functools
import hashlib
import os
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import llvmlite

FOLDER_VARIABLE = "SEIDEL_CACHE"
CHECK_BOUNDS = os.environ.get("SEIDEL_CHECK_BOUNDS") == "1"  # A bad index then ends the process.
_UNUSED_DAYS = 30
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or Path.home() / ".cache" / "seidel" / "kernels")


@functools.cache
def _toolchain() -> bytes:
    # Each Numba release has its own llvmlite, which is much quicker to import.
    versions = f"{sys.version_info[:2]} {sys.platform} {llvmlite.__version__} {CHECK_BOUNDS}"
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(versions.encode() + b"".join(map(Path.read_bytes, sources))).digest()


def _path(key: str) -> Path:
    return folder() / f"{hashlib.sha256(_toolchain() + key.encode()).hexdigest()[:32]}.code"


def find(key: str) -> bytes | None:
    path = _path(key)
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    with contextlib.suppress(OSError):
        path.touch()
    return code if checksum == hashlib.sha256(code).digest() else None


def find_or_make(key: str, make: Callable[[], bytes]) -> bytes:
    code = find(key)
    if code is None:
        code = make()
        _save(_path(key), hashlib.sha256(code).digest() + code)
    return code


def _save(path: Path, contents: bytes) -> None:
    partial = path.with_name(f"{uuid.uuid4().hex}.code")  # Another Blender may be saving too.
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_unused(path.parent)
        try:
            partial.write_bytes(contents)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@functools.cache
def _remove_unused(directory: Path) -> None:
    for path in directory.glob("*.code"):
        if time.time() - path.stat().st_mtime > _UNUSED_DAYS * 86400:
            path.unlink()
