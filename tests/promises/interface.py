"""What programs can rely on, as sets of facts: a later release must have every fact of an earlier one."""

import re
import subprocess
import sys
from pathlib import Path

from harness import BINARY, muster
from layouts import layouts

ROOT = Path(__file__).resolve().parents[2]
DESCRIPTOR_SET = ROOT / "build/generated/schema.pb"
sys.path.insert(0, str(ROOT / "proto/tools"))


def schema_facts(descriptor_set):
    """Protobuf allows one version of a schema in a process, so each is read in a process of its own."""
    done = subprocess.run(
        [sys.executable, "-B", __file__, descriptor_set], check=True, stdout=subprocess.PIPE, text=True
    )
    return set(done.stdout.splitlines())


def print_schema_facts(descriptor_set):
    from schema import Schema

    schema = Schema(descriptor_set)
    enums = [(enum.name, enum) for file in schema.files for enum in file.enum_type]
    for message in schema.messages.values():
        enums += [(f"{message.name}.{enum.name}", enum) for enum in message.proto.enum_type]
        for field in message.proto.field:
            shape = field.number, field.label, field.type, field.type_name, field.HasField("oneof_index")
            print("field", message.name, field.name, field.json_name, *shape, schema.rule(field).fallback)
    for name, enum in enums:
        for value in enum.value:
            print("value", name, value.name, value.number)
    for method in schema.methods:
        route = schema.route(method)
        print(
            "method",
            method.name,
            method.input_type,
            method.output_type,
            method.client_streaming,
            method.server_streaming,
        )
        print("route", method.name, route.http, route.body, route.raw)


def flags():
    commands = re.findall(r"^  (\w+)  ", muster("--help").stdout, re.MULTILINE)
    options = [(name, re.findall(r"^  (--[\w-]+)", muster(name, "--help").stdout, re.MULTILINE)) for name in commands]
    return {f"{name} {option}" for name, found in options for option in found}


def symbols():
    words = ["nm", "-D", "--defined-only", "-j", Path(BINARY).with_name("libmuster.so.1")]
    return set(subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.split())


def declarations():
    """Each exported function's prototype, without its parameters' names."""
    headers = "".join(path.read_text() for path in ROOT.glob("*/include/muster/*.h"))
    found = re.findall(r"^MU_API ([^;]+);", headers, re.MULTILINE)
    return {re.sub(r"(?<=[ *])\w+(?=[,)])", "", " ".join(each.split())) for each in found}


LISTS = {"flags": flags, "symbols": symbols, "declarations": declarations, "layouts": layouts}

if __name__ == "__main__":
    print_schema_facts(Path(sys.argv[1]))
