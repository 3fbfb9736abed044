"""Programs from Debian, in root folders of their own, so that the host's release is no matter."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .system import CACHE, ROOT, apt_install, as_root, call, output

BLENDER_PACKAGES = (
    "blender",
    "python3-numpy",
    "python3-openimageio",
    "python3-openvdb",
    "python3-pip",
    "ca-certificates",
    # Blender's extension system fails to register without these.
    "python3-cattr",
    "python3-requests",
    # A window on a virtual screen, for the tests of the interface.
    "libgl1",
    "libglx-mesa0",
    "libgl1-mesa-dri",
    "libegl1",
    "libegl-mesa0",
    "xvfb",
    "xauth",
    "xdotool",
)
NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs")
INHERITED_APT_OPTIONS = ("Acquire::Check-Valid-Until", "Acquire::Check-Date")


def blender_root() -> Path:
    suite = os.environ.get("SEIDEL_DEBIAN", "sid")
    return root(f"debian-{suite}", suite, BLENDER_PACKAGES)


def root(name: str, suite: str, packages: Sequence[str], foreign_architecture: str = "") -> Path:
    """The folder of a Debian system with those packages, which is built on first use."""
    folder = CACHE / name
    if folder.exists():
        return folder
    if not shutil.which("mmdebstrap"):
        apt_install("mmdebstrap", "debian-archive-keyring")
    print(f"Installing Debian {suite} into {folder}; this takes a few minutes", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    partial = tempfile.mkdtemp(prefix=f"{name}.partial-", dir=CACHE)
    command = ["mmdebstrap", "--quiet", "--variant=apt", f"--include={','.join(packages)}"]
    for option in output(["apt-config", "dump", *INHERITED_APT_OPTIONS]).splitlines():
        command.append(f"--aptopt={option}")
    native = output(["dpkg", "--print-architecture"]).strip()
    if foreign_architecture not in ("", native):
        command += [f"--architectures={native},{foreign_architecture}", "--skip=check/qemu"]
    as_root([*command, suite, partial])
    as_root(["chown", "--recursive", f"{os.getuid()}:{os.getgid()}", partial])
    return Path(partial).rename(folder)  # Only a finished root has the final name.


def unpack(root: Path, packages: Sequence[str]) -> None:
    """Put the packages' files into a root, without what they depend on."""
    with tempfile.TemporaryDirectory() as folder:
        inside = enter(root, Path(folder))
        apt = [*inside, "apt-get", "-qq", "--option", "APT::Sandbox::User=root"]
        call([*apt, "update"])
        call([*apt, "download", *packages])
        for archive in Path(folder).glob("*.deb"):
            call([*inside, "dpkg", "--extract", archive, "/"])


def enter(root: Path, cwd: Path) -> list[str]:
    """The command prefix that runs a program inside a root."""
    if not shutil.which("bwrap"):
        apt_install("bubblewrap")
    prefix = ["bwrap", "--die-with-parent", "--bind", str(root), "/", "--dev", "/dev"]
    prefix += ["--proc", "/proc", "--ro-bind", "/sys", "/sys"]
    visible = {Path("/tmp"), Path(tempfile.gettempdir()), Path.home(), CACHE, ROOT, cwd}
    for folder in sorted(visible - {Path("/")}):
        prefix += ["--bind", str(folder), str(folder)]
    for path in (*NETWORK_FILES, str((ROOT.parent / "shared").resolve())):
        prefix += ["--ro-bind-try", path, path]
    return [*prefix, "--setenv", "PATH", "/usr/local/bin:/usr/bin:/bin", "--chdir", str(cwd)]
