"""A server's every method over gRPC, from the schema that the wheel carries."""

import base64
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from muster import _native, scenarios
from muster._native import MusterError

Message = dict[str, Any]

_SERVICE = "muster.v1.Muster"
_FIELD_TRAILER = "muster-field-bin"
_CHUNK_BYTES = 1 << 20


@functools.cache
def _schema() -> tuple[Any, dict[str, Any]]:
    """A pool of its own, which cannot clash with another library's, and the methods by their names in Python."""
    descriptors = _native.need("google.protobuf.descriptor_pb2", "client")
    pool = _native.need("google.protobuf.descriptor_pool", "client").DescriptorPool()
    files = descriptors.FileDescriptorSet.FromString((_native.FOLDER / "schema.pb").read_bytes()).file
    for file in files:
        pool.Add(file)
    services = (each for file in files for each in file.service if f"{file.package}.{each.name}" == _SERVICE)
    return pool, {re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower(): method for method in next(services).method}


@functools.cache
def _message_class(name: str) -> Any:
    pool = _schema()[0]
    factories = _native.need("google.protobuf.message_factory", "client")
    # protobuf 4.22 replaced the factory with a function.
    make = getattr(factories, "GetMessageClass", None) or factories.MessageFactory(pool).GetPrototype
    return make(pool.FindMessageTypeByName(name.lstrip(".")))


def _with_base64(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return {name: _with_base64(each) for name, each in value.items()} if isinstance(value, Mapping) else value


def _encode(type_name: str, request: Mapping[str, Any]) -> bytes:
    formats = _native.need("google.protobuf.json_format", "client")
    try:
        message = formats.Parse(_native.to_json(_with_base64(request)), _message_class(type_name)())
    except formats.ParseError as fault:
        raise MusterError(str(fault)) from None
    return bytes(message.SerializeToString())


def _field_to_json(field: Any, value: Any) -> Any:
    if field.message_type is not None:
        return _to_dict(value)
    if field.enum_type is not None:
        known = field.enum_type.values_by_number.get(value)
        return value if known is None else known.name
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def _to_dict(message: Any) -> Message:
    """As the API's JSON, with its zeros and empty lists; but every number is a number, even one of 64 bits."""
    fields: Message = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if isinstance(value, Mapping):
            item = field.message_type.fields_by_name["value"]
            fields[field.json_name] = {key: _field_to_json(item, value[key]) for key in value}
        elif hasattr(value, "extend"):
            is_plain = field.message_type is None and field.enum_type is None
            fields[field.json_name] = list(value) if is_plain else [_field_to_json(field, each) for each in value]
        elif (field.message_type is None and field.containing_oneof is None) or message.HasField(field.name):
            fields[field.json_name] = _field_to_json(field, value)
    return fields


def _refusal(fault: Any) -> MusterError:
    field = dict(fault.trailing_metadata() or ()).get(_FIELD_TRAILER, b"").decode(errors="replace")
    return MusterError(fault.details() or fault.code().name, fault.code().name, field)


class Stream(Iterator[Message]):
    """The answers of a streaming method. Close it, or use it in a `with` block, to end one that has no end."""

    def __init__(self, call: Any, faults: list[Exception]) -> None:
        self._call = call
        self._faults = faults
        self._closed = False

    def __next__(self) -> Message:
        try:
            return _to_dict(next(self._call))
        except _native.need("grpc", "client").RpcError as fault:
            if self._closed:
                raise StopIteration from None
            raise (self._faults[0] if self._faults else _refusal(fault)) from None

    def read(self) -> bytes:
        """The whole file, for `export_snapshot` and `export_history`."""
        return b"".join(base64.b64decode(chunk["data"]) for chunk in self)

    def close(self) -> None:
        self._closed = True
        self._call.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Client:
    """Each of the API's methods is one of this, in snake case: `client.step_world(world="ford", ticks=30)`.

    A request is a dict, keyword arguments, or both. A method that takes a stream takes an iterable of dicts, and one
    that gives a stream returns a Stream.
    """

    def __init__(
        self,
        address: str = "localhost:50051",
        *,
        token: str | None = None,
        tls: bool = False,
        authority: bytes | None = None,
        timeout: float | None = None,
    ) -> None:
        """`authority` is PEM certificates to trust, and implies `tls`. `timeout` is seconds, and not for streams."""
        self._grpc = grpc = _native.need("grpc", "client")
        self._methods = _schema()[1]
        self._metadata = [] if token is None else [("authorization", f"Bearer {token.strip()}")]
        self._timeout = timeout
        options = [("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1)]
        if tls or authority is not None:
            self._channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(authority), options)
        else:
            self._channel = grpc.insecure_channel(address, options)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or name not in self._methods:
            raise AttributeError(f"the API has no method {name!r}; dir(client) lists those that it has")
        return functools.partial(self._call, self._methods[name])

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._methods})

    def _call(self, method: Any, request: Any = None, /, **fields: Any) -> Any:
        faults: list[Exception] = []
        sent: bytes | Iterator[bytes]
        if not method.client_streaming:
            sent = _encode(method.input_type, {**(request or {}), **fields})
        elif request is None or isinstance(request, Mapping):
            sent = iter([_encode(method.input_type, {**(request or {}), **fields})])
        else:
            sent = _encode_each(method.input_type, request, faults)
        kind = "_".join("stream" if side else "unary" for side in (method.client_streaming, method.server_streaming))
        invoke = getattr(self._channel, kind)(
            f"/{_SERVICE}/{method.name}", response_deserializer=_message_class(method.output_type).FromString
        )
        if method.server_streaming:
            return Stream(invoke(sent, metadata=self._metadata), faults)
        try:
            return _to_dict(invoke(sent, metadata=self._metadata, timeout=self._timeout))
        except self._grpc.RpcError as fault:
            raise (faults[0] if faults else _refusal(fault)) from None

    def create_world(self, scenario: scenarios.Source, **fields: Any) -> Message:
        """From a dict, a path or a built-in name. `fields` replace the scenario's own, such as `id` and `seed`."""
        request = {"requestId": fields.pop("request_id", "")}
        request["scenario"] = _native.camel_case(scenarios.load(scenario)) | _native.camel_case(fields)
        return dict(self._call(self._methods["create_world"], request))

    def import_snapshot(self, data: bytes, **fields: Any) -> Message:
        """Makes a world from a snapshot of any size. `fields` are the request's others, such as `id`."""
        chunks = ({"data": data[at : at + _CHUNK_BYTES]} for at in range(0, len(data), _CHUNK_BYTES))
        return dict(self._call(self._methods["import_snapshot"], [fields | next(chunks, {}), *chunks]))

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _encode_each(type_name: str, requests: Iterable[Mapping[str, Any]], faults: list[Exception]) -> Iterator[bytes]:
    """gRPC reads these on a thread of its own, and would report a fault there only as a failed call."""
    try:
        for request in requests:
            yield _encode(type_name, request)
    except Exception as fault:
        faults.append(fault)
        raise
