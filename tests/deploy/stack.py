"""Stands in for a container engine: runs the services that `docker-compose config` prints, as they are.

Each service has its own network, process and mount namespaces, its user, its volumes and a read-only root. A bridge and
a name server join them, and socat publishes their ports. Muster is the built image or this checkout's binary; the other
images are played by Debian's builds of their programs.
"""

import contextlib
import json
import os
import pwd
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from harness import BINARY, PATIENCE, ROOT, Json, environment, eventually

SUBNET = "192.0.2"  # Reserved for examples.
GATEWAY = f"{SUBNET}.1"
PATH = "/usr/local/bin:/usr/lib/postgresql/15/bin:/usr/sbin:/usr/bin"
DOCKERFILE = (ROOT / "Dockerfile").read_text()
BUILDAH = shlex.split(os.environ.get("BUILDAH", "buildah"))

# What the entry points of the haproxy and postgres images do.
HAPROXY = 'exec "$0" -W -db "$@"'
POSTGRES = """
export PGDATA="${PGDATA:-/var/lib/postgresql/data}" PGUSER="$POSTGRES_USER"
if [ ! -s "$PGDATA/PG_VERSION" ]; then
    echo "${POSTGRES_PASSWORD:-$(cat "$POSTGRES_PASSWORD_FILE")}" >/tmp/password
    initdb --no-sync --username="$PGUSER" --pwfile=/tmp/password
    echo "CREATE DATABASE $PGUSER" | postgres --single postgres
    echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
fi
exec postgres -c listen_addresses='*' -k /tmp
"""


def run(*words: object, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """What a command prints. It must succeed."""
    done = subprocess.run(
        list(map(str, words)),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=5 * PATIENCE,
        env=env or environment(),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def oldest_child(pid: int) -> int:
    return int(run("pgrep", "--oldest", "--parent", pid))


def compose(file: str, *options: str, **variables: str) -> Json:
    """A compose file, as Compose itself resolves it. No .env file or variable of the caller's has a say."""
    command = [
        "docker-compose",
        "--env-file",
        os.devnull,
        "--file",
        ROOT / file,
        *options,
        "config",
        "--format",
        "json",
    ]
    return json.loads(run(*command, env={"PATH": os.environ["PATH"], **variables}))


def instruction(name: str) -> list[str]:
    """The arguments of each of the Dockerfile's instructions of one kind."""
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)


IMAGE_ENVIRONMENT = dict(each.split("=", 1) for each in instruction("ENV"))
IMAGE_USER = int(instruction("USER")[0].split(":")[0])
IMAGE_ENTRYPOINT = json.loads(instruction("ENTRYPOINT")[0])
IMAGE_COMMAND = json.loads(instruction("CMD")[0])
IMAGE_HEALTH_CHECK = json.loads(instruction("HEALTHCHECK")[0].split(" CMD ")[1])


class Program(NamedTuple):
    user: int
    entrypoint: list[str] = []
    stop_signal: int = signal.SIGTERM


def program_of(service: Json) -> Program:
    nobody = pwd.getpwnam("nobody").pw_uid
    return {
        "muster": Program(IMAGE_USER, IMAGE_ENTRYPOINT),
        "debian": Program(0),
        "haproxy": Program(nobody, ["sh", "-c", HAPROXY], signal.SIGUSR1),
        "postgres": Program(nobody, ["sh", "-ec", POSTGRES], signal.SIGINT),
        "prom/prometheus": Program(nobody, ["prometheus"]),
    }[service.get("image", "muster").split(":")[0]]


@contextlib.contextmanager
def background(log: Path, *words: object) -> Iterator[subprocess.Popen]:
    """A process that ends with the block, and its children with it."""
    with log.open("a") as out:
        process = subprocess.Popen(
            list(map(str, words)), stdin=subprocess.DEVNULL, stdout=out, stderr=out, start_new_session=True
        )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Container:
    def __init__(self, stack: "Stack", name: str, service: Json, address: str) -> None:
        self.stack, self.name, self.service, self.address = stack, name, service, address
        self.program, self.is_muster = program_of(service), service.get("image", "muster").startswith("muster")
        self.log = stack.folder / f"{name}.log"
        self.process: subprocess.Popen | None = None

    def mounts(self) -> Iterator[tuple[Path, str, bool]]:
        """Source, target and whether it is read-only. A new volume belongs to its first user, as an image arranges."""
        for mount in self.service.get("volumes", []):
            source = Path(mount["source"]) if mount["type"] == "bind" else self.stack.folder / mount["source"]
            if mount["type"] == "volume" and not source.exists():
                source.mkdir()
                os.chown(source, self.program.user, self.program.user)
            yield source, mount["target"], mount.get("read_only", False)

    def _in_image(self, variables: dict[str, str]) -> list[object]:
        words: list[object] = [*BUILDAH, "run", "--isolation", "chroot"]
        words += [f"--env={name}={value}" for name, value in variables.items()]
        words += [f"--volume={source}:{target}:{'ro' if fixed else 'rw'}" for source, target, fixed in self.mounts()]
        return [*words, self.stack.image, "--"]

    def _in_sandbox(self, variables: dict[str, str]) -> list[object]:
        words: list[object] = "bwrap --die-with-parent --unshare-pid --as-pid-1 --proc /proc --dev /dev".split()
        words += "--perms 1777 --tmpfs /tmp --perms 1777 --tmpfs /dev/shm --dir /etc --dir /var/lib".split()
        mounts = [(Path(each), each, True) for each in ("/usr", "/bin", "/lib", "/lib64", "/etc/passwd")]
        mounts += [(self.stack.folder / name, f"/etc/{name}", True) for name in ("hosts", "resolv.conf")]
        for source, target, fixed in [*mounts, *self.mounts()]:
            words += ["--dir", Path(target).parent, "--ro-bind-try" if fixed else "--bind", source, target]
        if self.is_muster:
            words += ["--tmpfs", "/usr/local/bin", "--ro-bind", BINARY, "/usr/local/bin/muster"]
            words += ["--ro-bind", ROOT / "examples", "/examples"]
            variables = IMAGE_ENVIRONMENT | variables
        words += ["--remount-ro", "/", "--chdir", "/", "--clearenv"]
        for name, value in {"PATH": PATH, **variables}.items():
            words += ["--setenv", name, value]
        user = f"--reuid={self.program.user}", f"--regid={self.program.user}", "--clear-groups"
        return [*words, "setpriv", *user, "--no-new-privs", "--pdeathsig=KILL"]

    def command(self, *words: object) -> list[str]:
        """The command that runs `words` in the container."""
        enter = self._in_image if self.is_muster and self.stack.image else self._in_sandbox
        network = ["nsenter", f"--net=/run/netns/{self.name}"]
        return list(map(str, [*network, *enter(self.service.get("environment", {})), *words]))

    def start(self) -> None:
        """Call it from the main thread: a sandbox dies with the thread that started it."""
        arguments = self.service.get("command") or (IMAGE_COMMAND if self.is_muster else [])
        command = self.command(*self.program.entrypoint, *arguments)
        self.process = self.stack.closing.enter_context(background(self.log, *command))
        self.stack.closing.callback(self.stop, signal.SIGKILL)

    def is_healthy(self) -> bool:
        assert self.process and self.process.poll() is None, self.log.read_text()
        check = IMAGE_HEALTH_CHECK if self.is_muster else self.service["healthcheck"]["test"][1:]
        return subprocess.run(self.command(*check), capture_output=True, timeout=PATIENCE).returncode == 0

    def main_process(self) -> int:
        """It is bwrap's child, and lies some way below buildah."""
        assert self.process
        pid = oldest_child(self.process.pid)
        while self.is_muster and Path(f"/proc/{pid}/exe").readlink().name != "muster":
            pid = oldest_child(pid)
        return pid

    def stop(self, signal_number: int | None = None) -> int:
        """Returns the exit status."""
        assert self.process
        if self.process.poll() is None:
            os.kill(self.main_process(), signal_number or self.program.stop_signal)
        return self.process.wait(PATIENCE)


class Stack:
    """`docker compose up`, for all but Grafana, which Debian lacks. `image` is a buildah container of Muster."""

    def __init__(self, project: Json, folder: Path, image: str | None = None) -> None:
        self.folder, self.image, self.closing = folder, image, contextlib.ExitStack()
        services = {name: service for name, service in project["services"].items() if name != "grafana"}
        self.containers = {
            name: Container(self, name, service, f"{SUBNET}.{number}")
            for number, (name, service) in enumerate(services.items(), start=10)
        }

    def __getitem__(self, name: str) -> Container:
        return self.containers[name]

    def __enter__(self) -> Self:
        try:
            self._make_network()
            for container in self.containers.values():
                self._start(container)
            for container in self.containers.values():
                eventually(lambda each=container: not each.is_muster or each.is_healthy())
        except BaseException:
            self.closing.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.close()

    def _make_network(self) -> None:
        run("ip", "-batch", "-", stdin=f"link add hub up type bridge\naddress add {GATEWAY}/24 dev hub\n")
        self.closing.callback(run, "ip", "link", "delete", "hub")
        (self.folder / "hosts").write_text("127.0.0.1 localhost\n")
        (self.folder / "resolv.conf").write_text(f"nameserver {GATEWAY}\n")
        names = [f"--host-record={name},{each.address}" for name, each in self.containers.items()]
        self._serve("dnsmasq", "--no-daemon", "--conf-file=", "--no-resolv", "--no-hosts", "--local=/#/", *names)
        for container in self.containers.values():
            self._connect(container)

    def _connect(self, container: Container) -> None:
        name, address = container.name, container.address
        outside = f"netns add {name}\nlink add to-{name} up master hub type veth peer eth0 netns {name}\n"
        run("ip", "-batch", "-", stdin=outside)
        self.closing.callback(run, "ip", "-batch", "-", stdin=f"link delete to-{name}\nnetns delete {name}\n")
        inside = f"link set lo up\nlink set eth0 up\naddress add {address}/24 dev eth0\n"
        run("ip", "-netns", name, "-batch", "-", stdin=inside)
        for port in container.service.get("ports", []):
            listener = f"TCP-LISTEN:{port['published']},bind={port['host_ip']},fork,reuseaddr,nodelay"
            self._serve("socat", listener, f"TCP:{address}:{port['target']},nodelay")

    def _serve(self, *words: str) -> None:
        self.closing.enter_context(background(self.folder / "network.log", *words))

    def _start(self, container: Container) -> None:
        if container.process:
            return
        needs = container.service.get("depends_on", {})
        for name in needs:
            self._start(self[name])
        for name, need in needs.items():
            if need["condition"] == "service_completed_successfully":
                assert self[name].process.wait(PATIENCE) == 0, self[name].log.read_text()
            elif need["condition"] == "service_healthy":
                eventually(self[name].is_healthy)
        container.start()
