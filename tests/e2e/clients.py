"""Stock gRPC and NNG clients. They learn the schema from the server, so no generated code is needed."""

import ctypes
import socket
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import urlsplit

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2, json_format, message_factory, unknown_fields
from harness import PATIENCE, Json, Server

Message = Any


def bytes_fields(message: bytes, number: int) -> list[bytes]:
    """The values of one field of a message whose type is not known."""
    fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    return [field.data for field in fields if field.field_number == number]


class Grpc:
    """A grpcio client with default limits. Requests are given as their JSON."""

    def __init__(self, server: Server, token: str | None = None, credentials: Any = None) -> None:
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        if credentials:
            self.channel = grpc.secure_channel(server.grpc_address, credentials, options)
        else:
            self.channel = grpc.insecure_channel(server.grpc_address, options)
        token = token or server.token
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        self.pool = descriptor_pool.DescriptorPool()
        self.factory = message_factory.MessageFactory(self.pool)
        self._files: dict[str, Message] = {}
        self._learn("muster/v1/muster.proto", set())
        self.service = self.pool.FindServiceByName("muster.v1.Muster")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.channel.close()

    def _fetch(self, name: str) -> None:
        reflect = self.channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
        file_by_filename = b"\x1a" + bytes([len(name)]) + name.encode()
        (reply,) = reflect(iter([file_by_filename]), timeout=PATIENCE, metadata=self.metadata)
        for encoded in bytes_fields(bytes_fields(reply, 4)[0], 1):
            file = descriptor_pb2.FileDescriptorProto.FromString(encoded)
            self._files[file.name] = file

    def _learn(self, name: str, known: set[str]) -> None:
        if name not in self._files:
            self._fetch(name)
        known.add(name)
        for dependency in self._files[name].dependency:
            if dependency not in known:
                self._learn(dependency, known)
        self.pool.Add(self._files[name])

    def type(self, name: str) -> Any:
        """The class of a message, such as "Frame"."""
        return self.factory.GetPrototype(self.pool.FindMessageTypeByName(f"muster.v1.{name}"))

    def request(self, method: str, fields: Json) -> Message:
        return json_format.ParseDict(fields, self.type(self.service.methods_by_name[method].input_type.name)())

    def stub(self, method: str, shape: str = "unary_unary") -> Any:
        """A callable from request messages to answers. `shape` is the channel's name for the kind of call."""
        answer = self.type(self.service.methods_by_name[method].output_type.name)
        stub = getattr(self.channel, shape)(
            f"/muster.v1.Muster/{method}", lambda request: request.SerializeToString(), answer.FromString
        )
        return lambda request, timeout=PATIENCE: stub(request, timeout=timeout, metadata=self.metadata)

    def call(self, method: str, **fields: Json) -> Message:
        return self.stub(method)(self.request(method, fields))

    def stream(self, method: str, **fields: Json) -> Any:
        """An iterator over the answers, which can be cancelled."""
        return self.stub(method, "unary_stream")(self.request(method, fields))

    def refusal(self, method: str, **fields: Json) -> tuple[str, str]:
        """The status and message of a call that must fail."""
        try:
            answer = self.call(method, **fields)
        except grpc.RpcError as error:
            return error.code().name, error.details()
        raise AssertionError(f"{method} succeeded: {answer}")


class Subscriber:
    """An NNG SUB socket, through libnng."""

    ALLOCATE = 1
    TIMED_OUT = 5

    def __init__(self, url: str, prefix: str = "") -> None:
        self._library = ctypes.CDLL("libnng.so.1")
        self._library.nng_strerror.restype = ctypes.c_char_p
        self._socket = ctypes.c_uint32()
        self._check(self._library.nng_sub0_open(ctypes.byref(self._socket)))
        topic, size = prefix.encode(), ctypes.c_size_t(len(prefix))
        self._check(self._library.nng_socket_set(self._socket, b"sub:subscribe", topic, size))
        self._check(self._library.nng_socket_set_size(self._socket, b"recv-size-max", ctypes.c_size_t(0)))
        if result := self._library.nng_dial(self._socket, url.encode(), None, 0):
            self._library.nng_close(self._socket)
            self._check(result)

    def _check(self, result: int) -> None:
        if result:
            kind = TimeoutError if result == self.TIMED_OUT else ConnectionError
            raise kind(self._library.nng_strerror(result).decode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._library.nng_close(self._socket)

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        while True:
            yield self.receive()

    def receive(self, seconds: float = PATIENCE) -> tuple[str, bytes]:
        """The next message's topic and payload."""
        data, size = ctypes.c_void_p(), ctypes.c_size_t()
        self._check(self._library.nng_socket_set_ms(self._socket, b"recv-timeout", int(seconds * 1000)))
        self._check(self._library.nng_recv(self._socket, ctypes.byref(data), ctypes.byref(size), self.ALLOCATE))
        topic, payload = ctypes.string_at(data, size.value).split(b" ", 1)
        self._library.nng_free(data, size)
        return topic.decode(), payload


def plain_socket(url: str, greeting: bytes, buffer_bytes: int = 0) -> socket.socket:
    """A connection that has sent a greeting, for a test to read from slowly or not at all."""
    connection = socket.socket()
    if buffer_bytes:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_bytes)
    connection.settimeout(PATIENCE)
    connection.connect((urlsplit(url).hostname, urlsplit(url).port))
    connection.sendall(greeting)
    return connection


def plain_get(server: Server, path: str, buffer_bytes: int = 0) -> socket.socket:
    request = f"GET {path} HTTP/1.1\r\nHost: {urlsplit(server.url).netloc}\r\n\r\n"
    return plain_socket(server.url, request.encode(), buffer_bytes)


def plain_subscriber(server: Server, buffer_bytes: int = 0) -> socket.socket:
    """The handshake of a SUB socket, on the shared one."""
    return plain_socket(server.nng_url, b"\x00SP\x00\x00\x21\x00\x00", buffer_bytes)
