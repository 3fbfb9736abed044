"""Compiled code on disk. A file is named by a hash of all it was made from, so none goes stale.

The cache only saves time: a file that is damaged or cannot be written is compiled again.
"""

import contextlib
import functools
import hashlib
import os
import re
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from ..compiler_packages import VERSIONS

FOLDER_VARIABLE = "SEIDEL_CACHE"
CHECK_BOUNDS = os.environ.get("SEIDEL_CHECK_BOUNDS") == "1"  # A bad index then ends the process.
_UNUSED_DAYS = 30
_OUR_NAME = re.compile(r"seidel-[0-9a-f]{32}\.code")  # The folder may hold the user's files too.
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or Path.home() / ".cache" / "seidel" / "kernels")


@functools.cache
def _toolchain() -> bytes:
    versions = f"{sys.version_info[:2]} {sys.platform} {VERSIONS} {CHECK_BOUNDS}"
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(versions.encode() + b"".join(map(Path.read_bytes, sources))).digest()


def _path(key: str) -> Path:
    return _file(hashlib.sha256(_toolchain() + key.encode()).hexdigest())


def _file(hex_digits: str) -> Path:
    return folder() / f"seidel-{hex_digits[:32]}.code"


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
    partial = _file(uuid.uuid4().hex)  # Another Blender may be saving too.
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
    oldest_kept = time.time() - _UNUSED_DAYS * 86400
    for path in directory.iterdir():
        with contextlib.suppress(OSError):  # Another Blender may have removed it first.
            if _OUR_NAME.fullmatch(path.name) and path.stat().st_mtime < oldest_kept:
                path.unlink()
