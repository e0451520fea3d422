"""Real Dask clusters, each process of which listens on 127.0.0.1 alone."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from distributed import Client

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class RealCluster:
    """A `dask scheduler`, and a client by which to watch it. `environment` is for every process."""

    def __init__(self, folder, protocol="tcp", environment=None):
        self._folder, self._environment, self._protocol = Path(folder), environment or {}, protocol
        self._folder.mkdir(parents=True, exist_ok=True)
        self.processes, self.workers, self.client = [], {}, None

    def __enter__(self):
        file = self._folder / "scheduler.json"
        try:
            self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
            self._wait(lambda: file.exists() and file.read_text().endswith("}"))
            self.address = json.loads(file.read_text())["address"]
            self.client = Client(self.address, set_as_default=False)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.client:
            self.client.close()
        for process in self.processes:
            self.kill(process)

    def start_workers(self, count, threads=1, options=("--no-nanny",), environment=None):
        """Gives their addresses."""
        started = {}
        for _ in range(count):
            name = f"worker-{len(self.processes)}"
            own = ["--name", name, "--nthreads", threads, "--local-directory", self._folder, *options]
            started[name] = self._start("worker", self.address, *own, environment=environment)
        self._wait(lambda: started.keys() <= self._running().keys())
        addresses = {address: started[name] for name, address in self._running().items() if name in started}
        self.workers |= addresses
        return list(addresses)

    def kill_worker(self, address):
        self.kill(self.workers.pop(address))
        self._wait(lambda: address not in self._running().values())

    @staticmethod
    def kill(process):
        """With a nanny's worker, which is in its process group."""
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def listening_on(self):
        alive = [psutil.Process(each.pid) for each in self.processes if each.poll() is None]
        sockets = (each for parent in alive for one in (parent, *parent.children()) for each in one.net_connections())
        return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}

    def _running(self):
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return {each["name"]: address for address, each in workers.items() if each["status"] == "running"}

    def _start(self, *words, environment=None):
        command = [sys.executable, "-m", "dask", *map(str, words), "--protocol", self._protocol, *LOCAL]
        variables = os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | self._environment | (environment or {})
        with (self._folder / "log").open("ab") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=variables, start_new_session=True)
        self.processes.append(process)
        return process

    def _wait(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, (self._folder / "log").read_text()
            time.sleep(0.05)
