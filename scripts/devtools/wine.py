"""Blender for Windows on Linux: the official `bpy` wheel and a Python for Windows, under Wine.

Wine comes from Debian, in a root folder of its own. On arm64, box64 runs it as an x86-64 processor
with AVX2. Windows sees this system's files on drive Z:, so an absolute path works as it is.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import urllib.parse
from pathlib import Path

from . import debian, package
from .system import CACHE, REQUIREMENTS, WHEEL_PYTHON, Command, call, environment, pip_install

HOME = CACHE / "windows"
PREFIX = HOME / "wine"  # Holds the registry and drive C:, where the compiled kernels are kept.
PYTHON = HOME / f"python-{WHEEL_PYTHON}"
WINE = Path("/usr/lib/x86_64-linux-gnu/wine")
IS_EMULATED = platform.machine() != "x86_64"

# These are only unpacked. Installing them would bring all of Wine's sound, video and windows.
WINE_PACKAGES = (
    *("wine64:amd64", "libwine:amd64", "wine-common"),
    *("libz-mingw-w64", "libunwind8:amd64", "liblzma5:amd64"),
)
# pip judges what a package needs by the system that pip runs on, so it misses colorama.
PYTHON_PACKAGES = ("bpy", "colorama", "pytest-xdist")

# Without a display, the desktop would start itself again and again, and dialogs would hang.
DISABLED = "explorer.exe,winedbg.exe,winemenubuilder.exe,mscoree,mshtml"
MICROSOFT_RUNTIME = "ucrtbase,vcruntime140,vcruntime140_1,msvcp140"  # Python brings the real one.
VARIABLES = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": f"{DISABLED}=;{MICROSOFT_RUNTIME}=native,builtin",
    "TEMP": r"C:\temp",
    "TMP": r"C:\temp",
    "PYTHONUNBUFFERED": "1",
    # Under Wine a scheduler learns of a killed worker only from its silence, by default in 5 min.
    "DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "20s",
    "BOX64_NOBANNER": "1",
    "BOX64_LOG": "0",
    "BOX64_DYNACACHE": "1",  # Keep translated code from one run to the next.
    "BOX64_DYNACACHE_FOLDER": str(HOME / "box64"),
}
# OpenSSL gets its random numbers from this provider, so Dask and pip cannot start without it.
REGISTRY = r"""WINE REGISTRY Version 2
#arch=win64

[Software\\Microsoft\\Cryptography\\Defaults\\Provider Types\\Type 001]
"Name"="Microsoft Strong Cryptographic Provider"

[Software\\Microsoft\\Cryptography\\Defaults\\Provider\\Microsoft Strong Cryptographic Provider]
"Image Path"="rsaenh.dll"
"Type"=dword:00000001
"""
# Wine kills a process that is slow to end, as Blender is under box64, and its exit code is lost
# to Linux. A parent inside Wine still gets the code, and prints it.
EXIT_MARK = b"Exit code in Wine:"
REPORTER = (
    "import subprocess, sys;"
    f"print({EXIT_MARK.decode()!r}, subprocess.call([sys.executable, *sys.argv[1:]]))"
)
# box64 reports each optional library that Wine looks for and the root lacks.
BOX64_NOISE = re.compile(rb".*BOX64.*Error initializing native")


def run_python(arguments: Command, cwd: Path) -> None:
    """Run the Python for Windows. All that it needs is installed on first use."""
    root = _root()
    _install_python()
    if not PREFIX.exists():
        _lay_out_prefix(root)
    (HOME / "box64").mkdir(exist_ok=True)
    # Wine cannot verify a certificate here, so pip is given the wheels that the zip's test needs.
    wheels = package.wheel_folder("windows-x64", WHEEL_PYTHON)
    variables = {
        **VARIABLES,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": f"file:///Z:{urllib.parse.quote(str(wheels))}",
    }
    settings = [word for item in variables.items() for word in ("--setenv", *item)]
    # In a process namespace of their own, Wine's servers end when the command does.
    # So no other run may use them: their sockets go in a folder that only this one sees.
    private = "--unshare-pid", "--tmpfs", f"/run/user/{os.getuid()}"
    sandbox = [*debian.enter(root, cwd), *private, *settings]
    wine: Command = ["box64", WINE / "wine"] if IS_EMULATED else [WINE / "wine"]
    command = [*sandbox, *wine, PYTHON / "python.exe", "-c", REPORTER, *arguments]
    # Python for Windows cannot start on a Unix terminal or file, so it writes to a pipe.
    pipe, merged = subprocess.PIPE, subprocess.STDOUT
    exit_code = 1  # Unless Wine gets as far as reporting one.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=merged) as process:
        for line in process.stdout or ():
            text, mark, number = line.partition(EXIT_MARK)
            if mark:
                exit_code = int(number)
            if not BOX64_NOISE.match(text):
                sys.stdout.buffer.write(text)
                sys.stdout.flush()
    if exit_code:
        raise subprocess.CalledProcessError(min(exit_code, 255), command)  # Linux keeps one byte.


def _root() -> Path:
    packages = ["libfreetype6", *(["box64"] if IS_EMULATED else [])]
    root = debian.root("debian-wine", "sid", packages, foreign_architecture="amd64")
    zlib = root / WINE.relative_to("/") / "x86_64-windows" / "zlib1.dll"
    if not zlib.exists():
        debian.unpack(root, WINE_PACKAGES)
        zlib.write_bytes(_marked_as_builtin(root / "usr/x86_64-w64-mingw32/lib/zlib1.dll"))
    return root


def _marked_as_builtin(library: Path) -> bytes:
    """Wine loads a library from its own folder only if this mark follows the DOS header."""
    header_bytes, mark = 64, b"Wine builtin DLL".ljust(32, b"\0")
    contents = library.read_bytes()
    return contents[:header_bytes] + mark + contents[header_bytes + len(mark) :]


def _lay_out_prefix(root: Path) -> None:
    """Wine would make a prefix by itself, but waits for a desktop to do so."""
    partial = PREFIX.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    for folder in ("dosdevices", "drive_c/temp", "drive_c/windows/system32"):
        (partial / folder).mkdir(parents=True)
    (partial / "dosdevices" / "c:").symlink_to("../drive_c")
    (partial / "dosdevices" / "z:").symlink_to("/")
    for library in (root / WINE.relative_to("/") / "x86_64-windows").iterdir():
        link = partial / "drive_c/windows/system32" / library.name
        link.symlink_to("/" / library.relative_to(root))
    (partial / "system.reg").write_text(REGISTRY)
    (partial / ".update-timestamp").write_text("disable\n")
    partial.rename(PREFIX)


def _install_python() -> None:
    if not PYTHON.exists():
        print(f"Installing Python {WHEEL_PYTHON} for Windows into {PYTHON}", flush=True)
        partial = PYTHON.with_name(f"{PYTHON.name}.partial")
        rattler = environment("rattler", None, "py-rattler==0.30.2")
        call([rattler, Path(__file__).with_name("conda_python.py"), WHEEL_PYTHON, partial])
        partial.rename(PYTHON)
    target = ("--upgrade", "--no-compile", "--target", str(PYTHON / "Lib" / "site-packages"))
    wheels = (f"--python-version={WHEEL_PYTHON}", "--platform=win_amd64", "--only-binary=:all:")
    options = (*target, *wheels, "--root-user-action=ignore")
    pip_install([sys.executable], PYTHON, REQUIREMENTS, *options, *PYTHON_PACKAGES)
