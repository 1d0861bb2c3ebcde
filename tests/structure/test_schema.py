"""The schema is the API's manual, so nothing in it goes without a comment."""

import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "proto/tools"))

from schema import Schema, comments  # noqa: E402


@pytest.fixture(scope="module")
def schema():
    return Schema(ROOT / "build/generated/schema.pb")


def enum_declarations(enums, location):
    for index, enum in enumerate(enums):
        yield enum.name, (*location, index)
        yield from ((f"{enum.name}.{value.name}", (*location, index, 2, at)) for at, value in enumerate(enum.value))


def declarations(schema, file):
    yield from enum_declarations(file.enum_type, (5,))
    for service in file.service:
        yield from ((method.name, (6, 0, 2, at)) for at, method in enumerate(service.method))
    for message in schema.messages.values():
        if message.file is file and not message.proto.options.map_entry:
            yield message.name, message.location
            yield from enum_declarations(message.proto.enum_type, (*message.location, 4))
            for at, field in enumerate(message.proto.field):
                yield f"{message.name}.{field.name}", (*message.location, 2, at)


def test_every_message_field_value_and_method_has_a_comment(schema):
    noted = [(file, comments(file)) for file in schema.files]
    found = [(name, place in notes) for file, notes in noted for name, place in declarations(schema, file)]
    assert len(found) > 500
    assert [name for name, commented in found if not commented] == []


def test_every_zero_enum_value_is_unspecified(schema):
    enums = [enum for file in schema.files for enum in file.enum_type]
    enums += [enum for message in schema.messages.values() for enum in message.proto.enum_type]
    assert [enum.name for enum in enums if not enum.value[0].name.endswith("_UNSPECIFIED")] == []
