"""What Seidel asks of the system around it: memory, and Blender's own OpenImageDenoise."""

import collections
import ctypes
import sys

import numpy as np
import psutil
import pytest

bpy = pytest.importorskip("bpy")
from seidel.engine.blender import denoise, memory

GIGABYTE = 10**9


@pytest.mark.parametrize(
    ("swap_gb", "free_disk_gb", "growth_gb"), [(2, 500, 46), (2, 10, 10), (64, 500, 0)]
)
def test_swap_grows_to_three_times_the_memory_or_until_the_disk_is_full(
    swap_gb, free_disk_gb, growth_gb, monkeypatch
):
    usage = collections.namedtuple("usage", "free")(free_disk_gb * GIGABYTE)
    monkeypatch.setattr(memory.shutil, "disk_usage", lambda _: usage)
    assert memory._swap_growth(16 * GIGABYTE, swap_gb * GIGABYTE, "/") == growth_gb * GIGABYTE


@pytest.mark.skipif(sys.platform == "linux", reason="Linux's swap has a fixed size")
def test_a_scene_that_needs_more_swap_is_not_refused(monkeypatch):
    usage = collections.namedtuple("usage", "free")(10_000 * GIGABYTE)
    monkeypatch.setattr(memory.shutil, "disk_usage", lambda _: usage)
    memory.require(2 * psutil.virtual_memory().total, "a large scene", "")


def test_the_denoiser_is_found_if_blender_has_one():
    import _cycles

    assert denoise.is_available() or not _cycles.with_openimagedenoise


@pytest.mark.skipif(not denoise.is_available(), reason=denoise.UNAVAILABLE)
def test_the_denoiser_does_not_pin_threads_to_cores(monkeypatch):
    oidn, is_pinned = denoise._library(), []
    oidn.oidnGetDeviceBool.restype = ctypes.c_bool
    commit = oidn.oidnCommitDevice

    def look_and_commit(device):
        is_pinned.append(oidn.oidnGetDeviceBool(ctypes.c_void_p(device), b"setAffinity"))
        commit(device)

    monkeypatch.setattr(oidn, "oidnCommitDevice", look_and_commit)
    grey = np.full((16, 16, 4), 0.5, np.float32)
    denoise.denoised(grey, grey[..., :3], grey[..., :3], 2, lambda: False)
    assert is_pinned == [False]
