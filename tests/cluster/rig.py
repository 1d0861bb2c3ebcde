"""PostgreSQL, HAProxy and clusters of the real binary, on loopback and in temporary folders."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from harness import PATIENCE, Rest, Server, eventually

PASSWORD = "never-to-be-logged"
PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("/absent/initdb")).parent


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def status_of(client: Rest, path: str) -> int:
    """0 if nobody answers."""
    with suppress(OSError):
        return client.request("GET", path).status
    return 0


class Postgres:
    """A server of its own, with default durability unless `settings` say otherwise. It refuses to run as root."""

    def __init__(self, *settings: str) -> None:
        self._settings = settings
        self.folder = Path(tempfile.mkdtemp(prefix="muster-postgres-"))
        self.port = free_port()
        self.url = f"postgresql://muster:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self._numbers = itertools.count()
        self._as_owner: dict[str, Any] = {"cwd": self.folder}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
            self._as_owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}

    def __enter__(self) -> Self:
        flags = ["--username=muster", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        subprocess.check_output([PROGRAMS / "initdb", *flags, "--no-sync", "data"], **self._as_owner)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        settings = [f"--port={self.port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories="]
        with (self.folder / "log").open("a") as log:
            command = [PROGRAMS / "postgres", "-D", "data", *settings, *self._settings]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_owner)
        ready = [PROGRAMS / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={self.port}"]
        eventually(lambda: subprocess.call(ready) == 0)

    def stop(self) -> None:
        """With no checkpoint, so that the next start is a crash recovery."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE)

    def new_database(self) -> str:
        """The URL of an empty schema, which is much quicker to make than a database."""
        name = f"worlds{next(self._numbers)}"
        sql(self.url, f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def restore(self, dumped: bytes) -> str:
        """The URL of a new database that holds a dump."""
        name = f"restored{next(self._numbers)}"
        sql(self.url, f"CREATE DATABASE {name}")
        url = f"{self.url.removesuffix('postgres')}{name}"
        subprocess.check_output(psql(url), input=dumped, timeout=PATIENCE)
        return url


def dump(url: str) -> bytes:
    return subprocess.check_output([PROGRAMS / "pg_dump", "--no-owner", "--no-privileges", url], timeout=PATIENCE)


def psql(url: str) -> list[Any]:
    return [PROGRAMS / "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", url]


def sql(url: str, statement: str) -> list[list[str]]:
    lines = subprocess.check_output([*psql(url), "--command", statement], text=True, timeout=PATIENCE).splitlines()
    return [line.split("|") for line in lines]


class Cluster:
    """Nodes on one database. On leaving the `with` block, those that still run must stop cleanly."""

    def __init__(self, url: str, size: int, *flags: object, **options: Any) -> None:
        self.url, self._size, self._flags, self._options = url, size, flags, options
        self.nodes: list[Server] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self)
            for _ in range(self._size):
                self.add()
            self.wait_for_size(self._size)
            on_failure.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        logs = [node.log() for node in self.nodes]
        for node in self.running():
            node.process.send_signal(signal.SIGTERM)
        self._exits.__exit__(*failure)
        assert all(node.process.returncode in (0, -signal.SIGKILL) for node in self.nodes), logs
        assert all(PASSWORD not in log for log in logs)

    def add(self, *flags: object) -> Server:
        node = Server("--store", self.url, "--threads", 1, *self._flags, *flags, **self._options)
        self.nodes.append(self._exits.enter_context(node))
        return node

    def running(self) -> list[Server]:
        return [node for node in self.nodes if node.process.poll() is None]

    def wait_for_size(self, size: int) -> None:
        eventually(lambda: all(node.metrics()["muster_cluster_nodes"] == size for node in self.running()))

    def owners(self) -> dict[str, Server]:
        """By the database's own account."""
        by_address = {node.grpc_address: node for node in self.nodes}
        rows = sql(self.url, "SELECT name, address FROM muster_leases JOIN muster_nodes ON id = node")
        return {name: by_address[address] for name, address in rows}

    def stranger_to(self, name: str) -> Server:
        """A node that does not own the world."""
        owner = self.owners()[name]
        return next(node for node in self.running() if node is not owner)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def haproxy(port: int, settings: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    lines = ["global", "maxconn 256", "listen muster", f"bind 127.0.0.1:{port}", *settings]
    lines += [f"timeout {kind} 60s" for kind in ("client", "server", "connect", "check")]
    (folder / "haproxy.cfg").write_text("\n".join([*lines, ""]))
    with subprocess.Popen(["/usr/sbin/haproxy", "-db", "-q", "-f", folder / "haproxy.cfg"]) as process:
        try:
            eventually(lambda: is_listening(port))
            yield process
        finally:
            process.kill()


@contextmanager
def balancer(nodes: list[Server], folder: Path) -> Iterator[Rest]:
    """In front of the nodes' REST listeners, going by /readyz."""
    port, addresses = free_port(), [urlsplit(node.url).netloc for node in nodes]
    servers = [f"server n{n} {address} check inter 100ms fall 1 rise 1" for n, address in enumerate(addresses)]
    with haproxy(port, ["mode http", "balance roundrobin", "option httpchk GET /readyz", *servers], folder):
        yield Rest(f"http://127.0.0.1:{port}")


@contextmanager
def proxy_to(url: str, folder: Path, port: int = 0) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """A way to the database that can be frozen or cut, and its URL."""
    port, address = port or free_port(), f"127.0.0.1:{urlsplit(url).port}"
    with haproxy(port, [f"server postgres {address}"], folder) as process:
        yield process, url.replace(address, f"127.0.0.1:{port}")
