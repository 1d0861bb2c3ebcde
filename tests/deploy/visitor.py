"""What somebody on the host does with a stack's published ports."""

import contextlib
import re
from urllib.parse import urlsplit

from clients import Grpc, Subscriber, websocket_status
from harness import Rest, eventually


class Visitor(Rest):
    def __init__(
        self, http_port: int = 8080, grpc_port: int = 50051, host: str = "127.0.0.1", token: str | None = None
    ):
        super().__init__(f"http://{host}:{http_port}", token)
        self.grpc_address, self.http_port = f"{host}:{grpc_port}", http_port
        eventually(self.is_ready)

    def is_ready(self) -> bool:
        with contextlib.suppress(OSError):
            return self.request("GET", "/readyz").status == 200
        return False

    def check_streams(self, world: str) -> None:
        """A running world's frames arrive in all four ways. NNG is dialled where the world says."""
        with self.world(world).watch("/frames:watch?maxAgents=5") as frames:
            assert next(frames)["tick"] < next(frames)["tick"]
        with Grpc(self) as client:
            frames = client.stream("WatchFrames", world=world)
            assert next(frames).tick < next(frames).tick
        streams = self.world(world).get()["streams"]
        for url in (streams["nng"], streams["websocket"], streams["websocket"].replace("127.0.0.1", "localhost")):
            with Subscriber(url, f"frame/{world} ") as subscriber:
                assert client.type("Frame").FromString(subscriber.receive()[1]).agents.id

    def check_browsers(self, world: str) -> None:
        """The dashboard works under both of the host's names, and a page that has rebound its own name gets nothing."""
        scripts = re.findall(r'<script [^>]*src="/?([^"]+)"', self.request("GET", "/").body.decode())
        assert {self.request("GET", f"/{script}").status for script in scripts} == {200}
        websocket = self.world(world).get()["streams"]["websocket"]
        for name, welcome in (("127.0.0.1", True), ("localhost", True), ("rebound.example", False)):
            page = f"{name}:{self.http_port}"
            reply = self.request("GET", "/v1/worlds", headers={"Host": page, "Origin": f"http://{page}"})
            assert reply.status == (200 if welcome else 403)
            host = f"{'127.0.0.1' if welcome else name}:{urlsplit(websocket).port}"
            assert websocket_status(websocket, Host=host, Origin=f"http://{page}") == (101 if welcome else 403)
        assert self.refusal("POST", "/v1/worlds", {}, {"Origin": "http://elsewhere.example"})["code"] == 403
