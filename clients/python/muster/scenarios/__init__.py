"""The built-in scenarios, and the reading of others.

The numbers of their units and maps are from SMAC (github.com/oxwhirl/smac) and SMAClite
(github.com/uoe-agents/smaclite), and describe units of StarCraft II, a Blizzard trademark.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from muster._elevations import with_elevations
from muster._native import MusterError, to_json

Source = Mapping[str, Any] | str | os.PathLike[str]
"""A scenario, the path of its JSON file, or a built-in one's name."""

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.json"))


def path(name: str) -> Path:
    """A built-in scenario's file, which `muster run` and a server take too."""
    if name not in names():
        raise MusterError(f'"{name}" is no file, and no built-in scenario; those are {", ".join(names())}', "NOT_FOUND")
    return _FOLDER / f"{name}.json"


def load(source: Source) -> dict[str, Any]:
    """The scenario as a dict of your own, with any `mapFile` read as its `map`, and `elevationFile` as `elevations`."""
    if isinstance(source, Mapping):
        return _with_files(json.loads(to_json(dict(source))), Path())
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a scenario is a dict, a path or a built-in name, not a {type(source).__name__}")
    file = (
        path(source) if isinstance(source, str) and (source in names() or not Path(source).exists()) else Path(source)
    )
    try:
        scenario = json.loads(read_text(file), object_pairs_hook=_without_repeats)
    except ValueError as fault:
        raise MusterError(f"{file}: is not JSON: {fault}") from None
    if not isinstance(scenario, dict):
        raise MusterError(f"{file}: must hold one JSON object, such as {{}}")
    return _with_files(scenario, file.parent)


def read_text(file: Path) -> str:
    """In UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    saved = file.read_bytes()
    try:
        return saved.decode(json.detect_encoding(saved))
    except UnicodeError as fault:
        raise MusterError(f"{file}: is not Unicode text ({fault}); save it as UTF-8") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f'"{name}" is given twice')
        fields[name] = value
    return fields


def _with_files(scenario: dict[str, Any], folder: Path) -> dict[str, Any]:
    terrain = scenario.get("terrain")
    if not isinstance(terrain, dict):
        return scenario
    for field in ("mapFile", "map_file"):
        if isinstance(terrain.get(field), str) and "map" not in terrain:
            terrain["map"] = read_text(folder / terrain.pop(field))
    return scenario | {"terrain": with_elevations(terrain, folder)}
