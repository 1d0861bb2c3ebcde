"""muster health, which is the image's health check."""

import signal
from pathlib import Path
from urllib.parse import urlsplit

from harness import Server, make_certificate, muster
from test_tls import SecureServer


def test_it_finds_a_ready_server_by_the_servers_own_variable(server: Server) -> None:
    done = muster("health", env={"MUSTER_HTTP": f":{urlsplit(server.url).port}"})
    assert (done.returncode, done.stdout) == (0, "ready\n")


def test_it_fails_for_a_frozen_server_and_for_a_stopped_one(server: Server) -> None:
    address = urlsplit(server.url).netloc
    server.process.send_signal(signal.SIGSTOP)
    frozen = muster("health", "--http", address, "--timeout", 1)
    server.process.send_signal(signal.SIGCONT)
    assert frozen.returncode == 1 and "Timed out" in frozen.stderr
    assert server.stop() == 0
    stopped = muster("health", "--http", address)
    assert stopped.returncode == 1 and "refused" in stopped.stderr


def test_it_fails_for_any_answer_but_200(server: Server) -> None:
    done = muster("health", "--http", server.websocket_url)
    assert done.returncode == 1 and "answered 404" in done.stderr


def test_it_speaks_tls_if_the_server_does(tmp_path: Path) -> None:
    with SecureServer(*make_certificate(tmp_path)) as server:
        settings = {"MUSTER_HTTP": f":{urlsplit(server.url).port}", "MUSTER_TLS_CERT": str(server.chain)}
        assert muster("health", env=settings).returncode == 0
