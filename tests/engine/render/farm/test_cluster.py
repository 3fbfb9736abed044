"""F12 on a Dask cluster of our own, on 127.0.0.1."""

import socket
import sys
import time
from types import SimpleNamespace

import pytest

bpy = pytest.importorskip("bpy")
pytest.importorskip("distributed")
import numpy as np
from farm_rig import assert_same_picture, caustic_scene
from pass_rig import assert_same_passes

from seidel.engine.render.farm.cluster import connection
from seidel.engine.render.farm.cluster import job as cluster_job
from studio import build, every_pass, render
from studio.cluster import Cluster

ERROR_WITHIN_S = 10


@pytest.fixture(scope="module")
def farm():
    with Cluster() as running:
        yield running


@pytest.fixture
def client(farm):
    with connection.connect(farm.address) as connected:
        yield connected


@pytest.fixture
def two_workers(farm, client):
    """Their processes. Those that an earlier test has left alive are used again."""
    living = [process for process in getattr(farm, "living", []) if process.poll() is None]
    farm.living = [*living, *(farm.add_worker(n + 1) for n in range(len(living), 2))]
    wait_until(lambda: len(client.nthreads()) == 2)
    return farm.living


@pytest.fixture(autouse=True)
def online():
    system = bpy.context.preferences.system
    system.use_online_access = True
    yield system
    system.use_online_access, bpy.context.scene.seidel.scheduler = False, ""


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def f12(address=""):
    bpy.context.scene.seidel.scheduler = address
    bpy.ops.render.render()
    return render.result()


def after_each_step(monkeypatch, action):
    step = cluster_job.ClusterJob.step
    monkeypatch.setattr(cluster_job.ClusterJob, "step", lambda job: (step(job), action(job)))


def assert_fails_soon(address, message):
    caustic_scene()
    started = time.monotonic()
    with pytest.raises(RuntimeError, match=message):
        f12(address)
    assert time.monotonic() - started < ERROR_WITHIN_S


def test_two_workers_give_the_local_image_progressively(
    farm, client, two_workers, monkeypatch, capfd, caplog
):
    scene = caustic_scene(samples=96)
    scene.seidel.sample_offset = 5
    scene.camera.data.seidel.model = "LENS"
    scene.camera.data.seidel.lens_preset = "DOUBLE_GAUSS_50"
    scene.view_layers[0].use_pass_z = scene.view_layers[0].seidel.use_pass_caustics = True
    every_pass.switch_on(scene.view_layers[0])
    scene.objects["Lamp"].lightgroup = "Key"
    local, local_passes = f12(), render.passes()
    shown = set()
    after_each_step(monkeypatch, lambda job: shown.add(job.samples_done))
    began = time.time()
    client.get_task_stream()
    assert_same_picture(f12(farm.address), local)
    assert_same_passes(render.passes(), local_passes, rtol=1e-5, atol=1e-6)
    assert len(shown) > 4
    tasks = client.get_task_stream(start=began)
    assert len({task["worker"] for task in tasks if "samples-" in task["key"]}) == 2
    assert sum(task["key"].startswith("scene-") for task in tasks) == 1
    assert "Traceback" not in capfd.readouterr().err + caplog.text


@pytest.fixture
def allow_failures(client):
    """Sets how many deaths Dask lets a task see. With none, two workers stand for many."""

    def allow(count):
        client.run_on_scheduler(
            lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", count)
        )

    yield allow
    allow(3)


@pytest.mark.parametrize(("deaths", "allowed"), [(1, 3), (2, 3), (2, 0)])
def test_killed_workers_lose_no_samples_and_repeat_none(
    farm, two_workers, allow_failures, monkeypatch, deaths, allowed
):
    allow_failures(allowed)
    caustic_scene(samples=256)
    local, doomed, counts = f12(), two_workers[:deaths], []

    def kill_in_mid_render(job):
        if job.samples_done > 16 and doomed:
            assert job.samples_done < 128
            while doomed:
                doomed[-1].kill()
                doomed.pop().wait()
            if deaths == 2:
                farm.living.append(farm.add_worker())
        counts[:] = job.film.sample_counts

    after_each_step(monkeypatch, kill_in_mid_render)
    assert_same_picture(f12(farm.address), local)
    assert not doomed and set(counts) == {256}


def test_a_scene_that_kills_worker_after_worker_is_an_error(
    farm, two_workers, allow_failures, monkeypatch
):
    def kill_all(job):
        for process in two_workers if job.samples_done else ():
            process.kill()
            process.wait()

    allow_failures(0)
    caustic_scene(samples=1 << 24)
    monkeypatch.setattr(cluster_job, "_MAX_ATTEMPTS", 1)
    after_each_step(monkeypatch, kill_all)
    with pytest.raises(RuntimeError, match="workers keep dying"):
        f12(farm.address)


def test_stopping_frees_the_workers_in_mid_range(farm, client, two_workers, monkeypatch):
    caustic_scene(samples=1 << 24)
    monkeypatch.setattr(cluster_job, "_RANGE_S", 1e6)

    def running():
        return [task for tasks in client.call_stack().values() for task in tasks]

    def stop_once_ranges_are_endless(job):
        if job.ranges_added >= 4 and running():  # The first two of each worker are short.
            job.cancel()

    after_each_step(monkeypatch, stop_once_ranges_are_endless)
    assert f12(farm.address).max() > 0
    monkeypatch.undo()
    wait_until(lambda: not any(client.has_what().values()))
    bpy.context.scene.seidel.samples = 8  # This could not finish behind an endless range.
    assert_same_picture(f12(farm.address), f12())


def test_a_time_limit_ends_a_cluster_render(farm, two_workers):
    caustic_scene(samples=1 << 24).seidel.time_limit = 0.3
    assert f12(farm.address).max() > 0


def test_a_lost_scheduler_is_an_error_and_the_checkpoint_finishes_here(
    tmp_path, monkeypatch, capfd
):
    scene = caustic_scene(samples=256)
    local, scene.seidel.checkpoint_folder = f12(), str(tmp_path)
    with Cluster() as doomed, pytest.raises(RuntimeError, match="scheduler was lost"):
        doomed.add_worker()
        after_each_step(monkeypatch, lambda job: job.samples_done and doomed.scheduler.kill())
        f12(doomed.address)
    assert_same_picture(f12(), local)
    assert "resuming from a checkpoint" in capfd.readouterr().out


def test_a_worker_with_an_earlier_numpy_is_named(farm, two_workers, monkeypatch):
    major = int(np.__version__.partition(".")[0])
    monkeypatch.setattr(connection, "np", SimpleNamespace(__version__=f"{major + 1}.0"))
    assert_fails_soon(farm.address, f'worker at .* has numpy {major}.*"numpy>={major + 1}"')
    monkeypatch.setattr(connection, "np", SimpleNamespace(__version__=f"{major - 1}.0"))
    connection.connect(farm.address).close()


def test_a_worker_with_another_numba_is_named(farm, client, two_workers, tmp_path):
    (tmp_path / "numba-0.1.dist-info").mkdir()
    (tmp_path / "numba-0.1.dist-info" / "METADATA").write_text("Name: numba\nVersion: 0.1\n")
    odd = farm.add_worker(packages=tmp_path)
    wait_until(lambda: len(client.nthreads()) == 3)
    assert_fails_soon(farm.address, r"worker at tcp://127.0.0.1:\d+ has numba 0.1.*pip install")
    odd.kill()
    wait_until(lambda: len(client.nthreads()) == 2)


@pytest.mark.parametrize("is_listening", [False, True], ids=["closed", "silent"])
def test_a_port_with_no_scheduler_is_an_error(is_listening):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        if not is_listening:
            server.close()
        assert_fails_soon(address, f'Cannot reach a Dask scheduler at "{address}"')


@pytest.mark.parametrize("address", ["tcp://127.0.0.1", "tcp://127.0.0.1:port", "x://127.0.0.1:1"])
def test_a_malformed_address_is_an_error(address):
    assert_fails_soon(address, "Cannot reach a Dask scheduler")


def test_missing_dask_is_an_error(farm, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert_fails_soon(farm.address, "needs Dask")


def test_an_offline_blender_does_not_connect(online):
    online.use_online_access = False
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert_fails_soon(f"tcp://127.0.0.1:{server.getsockname()[1]}", "needs online access")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_an_address_stored_in_a_file_is_ignored(tmp_path):
    scene = caustic_scene(samples=1)
    scene.seidel["scheduler"] = "tcp://127.0.0.1:port"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "theirs.blend"))
    assert build.open_scene(tmp_path / "theirs.blend").seidel.scheduler == ""
    assert bpy.ops.render.render() == {"FINISHED"}


def test_a_changed_address_is_saved_with_the_preferences(scene):
    preferences = bpy.context.preferences
    for address in ("tls://127.0.0.1:port", ""):
        preferences.is_dirty = False
        scene.seidel.scheduler = address
        assert preferences.is_dirty


def test_a_script_can_set_the_address_where_no_preferences_are_stored(scene):
    addons = bpy.context.preferences.addons
    addons.remove(addons["seidel"])
    scene.seidel.scheduler = "tcp://127.0.0.1:port"
    assert scene.seidel.scheduler == "tcp://127.0.0.1:port"
