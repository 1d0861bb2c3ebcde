"""A world at one tick as NumPy columns, and a run of those."""

import ctypes
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from muster import _native
from muster.scenarios import read_text

Columns = dict[str, NDArray[Any]]

_TABLES = ("agents", "projectiles", "loot", "effects")
_WHOLE = {*"id team template status target kills action squad kind startTick endTick parent rule".split()}
_WIDTHS = {"rotation": 4, "scale": 3}
_USUAL = "id x y z vx vy yaw healthFraction team template status radius".split()


@dataclass(eq=False)
class Frame(Mapping[str, NDArray[Any]]):
    """`frame["x"]` is a column of `agents`. Columns have the API's names, and the agents' rows are by rising id."""

    tick: int
    tick_rate: int
    templates: list[str]
    """What the `template` columns index."""
    squads: list[str]
    agents: Columns = field(default_factory=dict)
    projectiles: Columns = field(default_factory=dict)
    loot: Columns = field(default_factory=dict)
    effects: Columns = field(default_factory=dict)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.agents:
            raise KeyError(
                f'the frame has no column "{name}"; it has {", ".join(self.agents)}. Ask for it in `columns`'
            )
        return self.agents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.agents)

    def __len__(self) -> int:
        return len(self.agents)

    @classmethod
    def from_message(cls, message: Mapping[str, Any]) -> Self:
        """From the API's Frame, as a Client or a recording gives it."""
        if message.get("compact"):
            raise _native.MusterError(
                "view.encoding: a Frame is made from plain frames; leave it out", field="view.encoding"
            )
        frame = cls(
            message.get("tick", 0), message["tickRate"], message.get("templates", []), message.get("squads", [])
        )
        for table in _TABLES:
            columns = getattr(frame, table)
            for name, values in message.get(table, {}).items():
                if name in ("attributes", "buffs"):
                    columns |= {f"{name}.{each['id']}": np.array(each.get("values", []), np.float32) for each in values}
                elif values:
                    columns[name] = np.array(values, np.uint32 if name in _WHOLE else np.float32)
        frame._arrange([])
        return frame

    @classmethod
    def _from_native(cls, taken: _native.Frame, wanted: list[str]) -> Self:
        templates = [name.decode() for name in taken.templates[: taken.template_count]]
        frame = cls(
            taken.tick, taken.tick_rate, templates, [name.decode() for name in taken.squads[: taken.squad_count]]
        )
        for column in taken.columns[: taken.column_count]:
            values = bytearray(ctypes.string_at(column.values, 4 * column.count))
            kind = np.float32 if column.is_float else np.uint32
            getattr(frame, column.table.decode())[column.name.decode()] = np.frombuffer(values, kind)
        frame._arrange(wanted)
        return frame

    def _arrange(self, wanted: list[str]) -> None:
        """Sorts the agents. With none there are no columns, so it adds empty ones."""
        if "id" not in self.agents:
            names = (*_USUAL, *(name for name in wanted if name != "default"))
            self.agents = {name: np.empty(0, np.uint32 if name in _WHOLE else np.float32) for name in names}
        order = np.argsort(self.agents["id"])
        for name, values in self.agents.items():
            self.agents[name] = (values.reshape(-1, _WIDTHS[name]) if name in _WIDTHS else values)[order]


@dataclass
class Trajectory:
    """Frames of one battle, and its terrain as GetTerrain gives it."""

    terrain: dict[str, Any]
    frames: list[Frame] = field(default_factory=list)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads what `muster run --record` or `muster replay --record` wrote."""
        number = 1
        try:
            first, *rest = read_text(Path(path)).splitlines()
            header = json.loads(first)
            if list(header) != ["terrain"]:
                raise ValueError("it has other keys, as a scenario has")
            trajectory = cls(header["terrain"])
            for line in rest:
                number += 1
                if line.strip():
                    trajectory.frames.append(Frame.from_message(json.loads(line)["frame"]))
        except (ValueError, KeyError, TypeError, AttributeError, IndexError):
            raise _native.MusterError(
                f"{path}: line {number} is cut short, or is not part of a recording from `muster run --record`"
            ) from None
        return trajectory
