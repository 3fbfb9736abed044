"""A Dask cluster of plain Python processes on 127.0.0.1. None of them can import Seidel."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

from . import ROOT

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_START_LIMIT_S = 120


class Cluster:
    def __init__(self, configuration: Path | None = None) -> None:
        """With a folder that `seidel_cluster` has written to, it uses TLS."""
        self._configuration = configuration

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory()
        self._processes: list[subprocess.Popen[bytes]] = []
        contact = Path(self._scratch.name, "scheduler.json")
        protocol = "--protocol", "tls" if self._configuration else "tcp"
        options = *protocol, "--port", "0", "--scheduler-file", str(contact)
        self.scheduler = self._start("scheduler", *options)
        deadline = time.monotonic() + _START_LIMIT_S
        while not (contact.exists() and contact.read_text().endswith("}")):
            if self.scheduler.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError("the Dask scheduler did not start")
            time.sleep(0.05)
        self.address: str = json.loads(contact.read_text())["address"]
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        self._scratch.cleanup()

    def add_worker(self, threads: int = 1, packages: Path | None = None) -> subprocess.Popen[bytes]:
        """It joins a moment later. `packages` come first on its path."""
        options = "--no-nanny", "--nthreads", str(threads), "--local-directory", self._scratch.name
        return self._start("worker", self.address, *options, packages=packages)

    def _start(
        self, program: str, *options: str, packages: Path | None = None
    ) -> subprocess.Popen[bytes]:
        path = [entry for entry in sys.path if not Path(entry).resolve().is_relative_to(ROOT)]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(packages), *path] if packages else path),
            "DASK_LOGGING__DISTRIBUTED": "warning",
            "DASK_CONFIG": str(self._configuration or self._scratch.name),
        }
        command = [sys.executable, "-m", "dask", program, *options, *_LOOPBACK]
        self._processes.append(subprocess.Popen(command, cwd=self._scratch.name, env=environment))
        return self._processes[-1]
