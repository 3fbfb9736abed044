"""Blender from Debian, in a root folder of its own. Linux on arm64 has no official build."""

import os
import shutil
import tempfile
from pathlib import Path

from .system import CACHE, ROOT, apt_install, as_root, output

PACKAGES = (
    "blender",
    "python3-numpy",
    "python3-openimageio",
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


def enter(suite: str, cwd: Path) -> list[str]:
    """The command prefix that runs a program inside the root, which is built on first use."""
    root = CACHE / f"debian-{suite}"
    if not shutil.which("bwrap"):
        apt_install("bubblewrap")
    if not root.exists():
        _build(suite, root)
    prefix = ["bwrap", "--die-with-parent", "--bind", str(root), "/", "--dev", "/dev"]
    prefix += ["--proc", "/proc", "--ro-bind", "/sys", "/sys"]
    visible = {Path("/tmp"), Path(tempfile.gettempdir()), Path.home(), CACHE, ROOT, cwd}
    for folder in sorted(visible - {Path("/")}):
        prefix += ["--bind", str(folder), str(folder)]
    for path in (*NETWORK_FILES, str((ROOT.parent / "shared").resolve())):
        prefix += ["--ro-bind-try", path, path]
    return [*prefix, "--setenv", "PATH", "/usr/local/bin:/usr/bin:/bin", "--chdir", str(cwd)]


def _build(suite: str, root: Path) -> None:
    if not shutil.which("mmdebstrap"):
        apt_install("mmdebstrap", "debian-archive-keyring")
    print(f"Installing Debian {suite}'s Blender into {root}; this takes a few minutes", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    partial = tempfile.mkdtemp(prefix=f"{root.name}.partial-", dir=CACHE)
    options = output(["apt-config", "dump", *INHERITED_APT_OPTIONS]).splitlines()
    command = ["mmdebstrap", "--quiet", "--variant=apt", f"--include={','.join(PACKAGES)}"]
    as_root([*command, *(f"--aptopt={option}" for option in options), suite, partial])
    as_root(["chown", "--recursive", f"{os.getuid()}:{os.getgid()}", partial])
    Path(partial).rename(root)  # Only a finished root has the final name.
