"""VDB files give the values that OpenVDB itself finds in them, or an error that names them."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from plain_scenes import cube
from voxel_rig import look_up, openvdb, puff, vdb_grid, write_vdb

from seidel.engine.errors import SeidelError
from seidel.engine.scene.voxels import vdb, vdb_process
from seidel.engine.scene.voxels.description import Voxels

ROOM_BYTES = 1 << 28


def read(path, reader=vdb, **settings):
    return reader.read(vdb.Query(path, ["density"], **settings), ROOM_BYTES)


@pytest.mark.parametrize(("is_exact", "tolerance"), [(False, 1e-4), (True, 1e-7)])
def test_scattered_voxels_and_tiles_are_where_openvdb_has_them(tmp_path, is_exact, tolerance):
    grid = vdb_grid("density", puff())
    grid.fill((128, 0, -256), (400, 130, -100), 0.75)
    grid.getAccessor().setValueOn((-9000, 77, 5000), 2.0)
    path = write_vdb(tmp_path / "a.vdb", grid)
    grids = read(path, is_exact=is_exact).grids
    random = np.random.default_rng(0)
    indices = [*random.integers(-14, 14, (200, 3)), *random.integers(-270, 410, (900, 3))]
    indices = np.array([*indices, (-9000, 77, 5000), (-9001, 77, 5000)])
    expected = [grid.getConstAccessor().getValue(tuple(each)) for each in indices.tolist()]
    found = look_up(replace(cube(), voxels=Voxels(grids)), indices)[:, 0]
    assert np.allclose(found, expected, atol=tolerance, rtol=0)
    assert grids["density"][0].levels.nbytes < 4e6  # Of 7e9 voxels in its box.


def test_a_turned_vector_grid_is_read_in_another_process(tmp_path):
    grid = vdb_grid("density", puff()[..., None] * (1, -2, 3))
    axes = [[0, 0.1, 0, 0], [0.2, 0, 0.1, 0], [0, 0, 0.3, 0], [5, 6, 7, 1]]
    grid.transform = openvdb().createLinearTransform(axes)
    grids = read(write_vdb(tmp_path / "a.vdb", grid), vdb_process).grids
    found = look_up(replace(cube(), voxels=Voxels(grids)), [grid.transform.indexToWorld((1, 2, 3))])
    assert np.allclose(found[0, :3], grid.getConstAccessor().getValue((1, 2, 3)), atol=1e-3)


def test_a_file_is_read_here_where_no_process_can_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no_python"))
    assert read(write_vdb(tmp_path / "a.vdb", vdb_grid("density", puff())), vdb_process).grids


def test_clipping_narrows_the_bounds(tmp_path):
    values = np.full((20, 20, 20), 0.01)
    values[3:9, 4:6, 10] = 1
    path = write_vdb(tmp_path / "a.vdb", vdb_grid("density", values))
    sizes = [np.ptp(read(path, clipping=c).grids["density"][0].bounds, axis=0) for c in (0, 0.1)]
    assert np.array_equal(sizes, [(19, 19, 19), (5, 1, 0)])
    assert read(path, clipping=2).grids["density"][0].is_empty


def test_grids_that_would_not_fit_are_not_read(tmp_path):
    grid = vdb_grid("density", puff())
    grid.getAccessor().setValueOn((10**8,) * 3, 1.0)
    contents = read(write_vdb(tmp_path / "a.vdb", grid))
    assert contents.grids is None and contents.needed_bytes > ROOM_BYTES


DAMAGE = {
    "empty": lambda data: b"",
    "text": lambda data: b"This is no volume.\n" * 9,
    "cut in its tree": lambda data: data[:2000],
    "cut in its voxels": lambda data: data[:-5000],
    "cut at its end": lambda data: data[:-3],
    "overwritten": lambda data: data[:900] + b"\x7f" * 9000 + data[9900:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named(tmp_path, damage):
    path = Path(write_vdb(tmp_path / "broken.vdb", vdb_grid("density", puff())))
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    with pytest.raises(SeidelError, match=re.escape(str(path))):
        read(str(path), vdb_process)
