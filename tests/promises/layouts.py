"""What a compiled program has built in from the public headers: sizes, offsets and constants, read from DWARF."""

import subprocess
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

ROOT = Path(__file__).resolve().parents[2]


def value(entry, attribute):
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return found and (found.value.decode() if isinstance(found.value, bytes) else found.value)


def spelling(entry):
    """The entry's type, as far down as the first one with a name."""
    if value(entry, "type") is None:
        return "void"
    kind = entry.get_DIE_from_attribute("DW_AT_type")
    if value(kind, "name"):
        return value(kind, "name")
    parts = [
        str(value(each, "upper_bound")) if each.tag == "DW_TAG_subrange_type" else spelling(each)
        for each in kind.iter_children()
    ]
    return f"{kind.tag.removeprefix('DW_TAG_').removesuffix('_type')}({', '.join([spelling(kind), *parts])})"


def facts_of(entry):
    """A later release may put new members in the place of `reserved` ones."""
    name = value(entry, "name") or ""
    if entry.tag == "DW_TAG_enumeration_type":
        constants = {value(each, "name"): value(each, "const_value") for each in entry.iter_children()}
        yield from (f"{constant} = {number}" for constant, number in constants.items() if constant.startswith("MU_"))
    elif entry.tag == "DW_TAG_typedef" and name.startswith("mu_"):
        yield f"{name} is {spelling(entry)}"
    elif name.startswith("mu_") and value(entry, "byte_size"):
        yield f"{name} takes {value(entry, 'byte_size')}"
        for member in entry.iter_children():
            if not (value(member, "name") or "").startswith("reserved"):
                yield f"{name}.{value(member, 'name')} at {value(member, 'data_member_location')}: {spelling(member)}"


def layouts():
    includes = [f"-I{folder}" for folder in ROOT.glob("*/include")]
    source = "".join(f'#include "muster/{path.name}"\n' for path in sorted(ROOT.glob("*/include/muster/*.h")))
    with tempfile.NamedTemporaryFile() as compiled:
        words = ["gcc", "-gdwarf-4", "-fno-eliminate-unused-debug-types", *includes, "-shared", "-xc", "-"]
        subprocess.run([*words, "-o", compiled.name], input=source, text=True, check=True)
        with open(compiled.name, "rb") as file:
            units = ELFFile(file).get_dwarf_info().iter_CUs()
            return {fact for unit in units for entry in unit.get_top_DIE().iter_children() for fact in facts_of(entry)}
