"""TLS on a cluster of our own on 127.0.0.1, and the refusal of plain TCP beyond it."""

import asyncio
import os
import socket
import ssl
from unittest import mock

import pytest

bpy = pytest.importorskip("bpy")
distributed = pytest.importorskip("distributed")
import dask.config
from farm_rig import assert_same_picture, caustic_scene

from seidel.engine.errors import SeidelError
from seidel.engine.render.farm.cluster import connection, security
from seidel.properties.preferences import preferences
from studio import build, render
from studio.cluster import Cluster

# Reserved for examples by RFC 5737, 3849 and 2606. The tests that use them cannot send a packet.
ELSEWHERE = "tcp://192.0.2.1:8786"
UNPROTECTED = (
    *(ELSEWHERE, "192.0.2.1:8786", "ws://192.0.2.1:8786", "tcp://[2001:db8::1]:8786"),
    *("tcp://0.0.0.0:8786", "tcp://:8786", "tcp://farm.invalid:8786", "farm.invalid"),
    *("tcp://localhost.invalid:8786", "tcp://127.0.0.1.invalid:8786", "tls.invalid:8786"),
)
PROTECTED = (
    *("tcp://127.0.0.1:8786", "127.8.0.1:8786", "tcp://[::1]:8786", "LocalHost:8786"),
    "tls://farm.invalid:8786",
)


@pytest.fixture(autouse=True)
def online(scene, monkeypatch):
    monkeypatch.delenv(security.PLAIN_TCP_VARIABLE, raising=False)
    system = bpy.context.preferences.system
    system.use_online_access = True
    yield
    system.use_online_access, bpy.context.scene.seidel.scheduler = False, ""
    preferences().allow_plain_tcp = False


@pytest.fixture
def dialled(monkeypatch):
    """The addresses that would have been connected to. Nothing is, and no name is looked up."""
    addresses = []

    def record(address, *_arguments, **_options):
        addresses.append(address)
        raise OSError("recorded")

    monkeypatch.setattr(distributed.comm, "connect", record)
    monkeypatch.setattr(distributed, "Client", record)
    monkeypatch.setattr(socket, "getaddrinfo", record)
    return addresses


def f12(address):
    bpy.context.scene.seidel.scheduler = address
    bpy.ops.render.render()
    return render.result()


@pytest.mark.parametrize("address", UNPROTECTED)
def test_plain_tcp_beyond_this_machine_is_refused(dialled, address):
    caustic_scene()
    with pytest.raises(RuntimeError, match=r"plain TCP.*seidel_cluster.*Allow Plain TCP"):
        f12(address)
    assert not dialled


@pytest.mark.parametrize("address", PROTECTED)
def test_tls_and_the_loopback_need_no_permission(address):
    assert security.is_protected(address)


@pytest.mark.parametrize("way", ["preference", "variable"])
def test_the_user_can_allow_plain_tcp(dialled, monkeypatch, way):
    caustic_scene()
    if way == "preference":
        preferences().allow_plain_tcp = True
    else:
        monkeypatch.setenv(security.PLAIN_TCP_VARIABLE, "1")
    with pytest.raises(RuntimeError, match="recorded"):
        f12(ELSEWHERE)
    assert dialled == [ELSEWHERE]


def test_a_file_cannot_allow_plain_tcp(dialled, tmp_path):
    scene = caustic_scene()
    assert not [name for name in dir(scene.seidel) if "tcp" in name], "keyframes could set it"
    scene.seidel["allow_plain_tcp"] = preferences().allow_plain_tcp = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "theirs.blend"))
    preferences().allow_plain_tcp = False
    build.open_scene(tmp_path / "theirs.blend")
    with pytest.raises(RuntimeError, match="plain TCP"):
        f12(ELSEWHERE)
    assert not dialled


@pytest.mark.parametrize("member", ["scheduler", "worker"])
def test_a_cluster_on_the_network_is_refused_through_the_loopback_too(dialled, monkeypatch, member):
    local = "tcp://127.0.0.1:8786"
    versions = distributed.versions.get_versions(["numba", "llvmlite"])
    client = mock.Mock()
    client.scheduler_info.return_value = {"address": ELSEWHERE if member == "scheduler" else local}
    client.sync.return_value = {"scheduler": versions, "workers": {ELSEWHERE: versions}}
    monkeypatch.setattr(connection, "_shake_hands", lambda _: asyncio.sleep(0))
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: client)
    with pytest.raises(SeidelError, match=f'{member} at "{ELSEWHERE}" uses plain TCP'):
        connection.connect(local)
    client.close.assert_called_once()
    assert connection.connect(local, allows_plain_tcp=True) is client


def test_tls_without_a_certificate_says_how_to_make_one(dialled):
    with (
        dask.config.set({"distributed.comm.tls.ca-file": None}),
        pytest.raises(SeidelError, match=r"no certificate.*seidel_cluster"),
    ):
        connection.connect("tls://127.0.0.1:8786")


@pytest.fixture
def set_up(tmp_path):
    """Runs the command for a new folder, and returns that."""
    pytest.importorskip("cryptography")

    def run(name):
        assert security.main(["--folder", str(tmp_path / name)]) == 0
        return tmp_path / name

    return run


def configured_by(folder):
    """As in a Blender that has started with the file in Dask's configuration folder."""
    found = dask.config.collect([str(folder)], env={})
    tls = dask.config.merge(
        dask.config.get("distributed.comm.tls"), found["distributed"]["comm"]["tls"]
    )
    return dask.config.set(
        {"distributed.comm.tls": tls, "distributed.comm.require-encryption": True}
    )


def test_the_key_is_private_and_never_replaced(set_up, capsys):
    (path,) = set_up("ours").iterdir()
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    before = path.read_bytes()
    assert security.main(["--folder", str(path.parent)]) == 1
    assert path.read_bytes() == before
    output = capsys.readouterr()
    assert "key already" in output.err and "PRIVATE" not in output.out


def test_a_tls_cluster_renders_for_the_holder_of_its_key_alone(set_up):
    ours, theirs = set_up("ours"), set_up("theirs")
    caustic_scene()
    local = f12("")
    with Cluster(ours) as farm:
        farm.add_worker()
        assert farm.address.startswith("tls://127.0.0.1:")
        with configured_by(ours):
            assert_same_picture(f12(farm.address), local)
        with configured_by(theirs), pytest.raises(RuntimeError, match="Cannot reach"):
            f12(farm.address)

        anonymous = ssl.create_default_context()
        anonymous.check_hostname, anonymous.verify_mode = False, ssl.CERT_NONE
        port = int(farm.address.rpartition(":")[2])
        with (
            pytest.raises((ssl.SSLError, ConnectionError)),
            socket.create_connection(("127.0.0.1", port), 30) as plain,
            anonymous.wrap_socket(plain, suppress_ragged_eofs=False) as encrypted,
        ):
            encrypted.recv(1)  # A member would be greeted here.
