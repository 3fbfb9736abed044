"""Denoising with the copy of OpenImageDenoise that Blender ships, through its C interface."""

import ctypes
import functools
import sys
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..errors import SeidelError

UNAVAILABLE = "This build of Blender has no OpenImageDenoise, so renders are not denoised"

_LIBRARY = {"win32": "OpenImageDenoise.dll", "darwin": "libOpenImageDenoise.dylib"}.get(
    sys.platform, "libOpenImageDenoise.so.2"
)
_DEVICE_CPU = 1
_FORMAT_FLOAT3 = 3
_ERROR_CANCELLED = 6
_Monitor = ctypes.CFUNCTYPE(c_bool, c_void_p, c_double)
_SIGNATURES: dict[str, tuple[Any, ...]] = {  # The result's type, then the arguments'.
    "oidnNewDevice": (c_void_p, c_int),
    "oidnSetDeviceInt": (None, c_void_p, c_char_p, c_int),
    "oidnSetDeviceBool": (None, c_void_p, c_char_p, c_bool),
    "oidnCommitDevice": (None, c_void_p),
    "oidnGetDeviceError": (c_int, c_void_p, ctypes.POINTER(c_char_p)),
    "oidnReleaseDevice": (None, c_void_p),
    "oidnNewFilter": (c_void_p, c_void_p, c_char_p),
    "oidnSetSharedFilterImage": (None, c_void_p, c_char_p, c_void_p, c_int, *[c_size_t] * 5),
    "oidnSetFilterBool": (None, c_void_p, c_char_p, c_bool),
    "oidnSetFilterProgressMonitorFunction": (None, c_void_p, _Monitor, c_void_p),
    "oidnCommitFilter": (None, c_void_p),
    "oidnExecuteFilter": (None, c_void_p),
    "oidnReleaseFilter": (None, c_void_p),
}


@functools.cache
def _library() -> ctypes.CDLL | None:
    blender = Path(bpy.utils.resource_path("LOCAL")).parent
    shipped = blender / ("blender.shared" if sys.platform == "win32" else "lib") / _LIBRARY
    try:
        # A Linux distribution's Blender uses the system's copy, if any.
        library = ctypes.CDLL(str(shipped) if shipped.exists() else _LIBRARY)
    except OSError:
        return None
    for name, (result, *arguments) in _SIGNATURES.items():
        getattr(library, name).restype = result
        getattr(library, name).argtypes = arguments
    return library


def is_available() -> bool:
    return _library() is not None


def denoised(
    rgba: np.ndarray,
    albedo: np.ndarray,
    normal: np.ndarray,
    threads: int,
    is_cancelled: Callable[[], bool],
) -> np.ndarray:
    """The picture with its colour denoised; if cancelled, as it was."""
    oidn = _library()
    assert oidn is not None
    height, width, _ = rgba.shape
    result = rgba.astype(np.float32, order="C")
    inputs = {b"color": rgba, b"albedo": albedo, b"normal": normal}
    images = {name: np.ascontiguousarray(image, np.float32) for name, image in inputs.items()}
    images[b"output"] = result
    monitor = _Monitor(lambda _user, _progress: not is_cancelled())

    with ExitStack() as cleanup:
        device = oidn.oidnNewDevice(_DEVICE_CPU)
        if device is None:
            raise SeidelError("OpenImageDenoise cannot run on this processor. Turn off Denoise.")
        cleanup.callback(oidn.oidnReleaseDevice, device)
        oidn.oidnSetDeviceInt(device, b"numThreads", threads)
        # As in Blender: pinning threads to cores would also bind those that it shares with Blender.
        oidn.oidnSetDeviceBool(device, b"setAffinity", False)
        oidn.oidnCommitDevice(device)
        denoiser = oidn.oidnNewFilter(device, b"RT")
        cleanup.callback(oidn.oidnReleaseFilter, denoiser)
        for name, image in images.items():
            row_bytes, pixel_bytes, _ = image.strides
            layout = (_FORMAT_FLOAT3, width, height, 0, pixel_bytes, row_bytes)
            oidn.oidnSetSharedFilterImage(denoiser, name, image.ctypes.data, *layout)
        oidn.oidnSetFilterBool(denoiser, b"hdr", True)
        oidn.oidnSetFilterProgressMonitorFunction(denoiser, monitor, None)
        oidn.oidnCommitFilter(denoiser)
        oidn.oidnExecuteFilter(denoiser)

        message = c_char_p()
        error = oidn.oidnGetDeviceError(device, ctypes.byref(message))
        if error == _ERROR_CANCELLED:
            return rgba
        if error:
            reason = (message.value or b"no reason given").decode()
            raise SeidelError(f"OpenImageDenoise failed: {reason}. Turn off Denoise.")
    return result
