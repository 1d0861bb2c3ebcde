"""A scenario's `elevationFile`, read as the command line reads it, so that both give one hash."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from muster._native import MusterError, camel_case, need

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_BYTES = 26  # up to the bit depth and the colour type
_MAX_SIDE = 4096
_MAX_PIXELS = 1 << 22
_MAX_SCALE = 10_000
_WHITE = 65535


def _refusal(complaint: str, field: str = "elevationFile") -> MusterError:
    return MusterError(f"terrain.{field}: {complaint}", field=f"terrain.{field}")


def _check_header(file: Path) -> None:
    try:
        with file.open("rb") as opened:
            header = opened.read(_HEADER_BYTES)
    except OSError as fault:
        raise _refusal(f"cannot read {file}: {fault.strerror}") from None
    if len(header) < _HEADER_BYTES or not header.startswith(_SIGNATURE):
        raise _refusal(f"{file.name} is not a PNG file; save it as a grey PNG picture")
    width, height = int.from_bytes(header[16:20]), int.from_bytes(header[20:24])
    if max(width, height) > _MAX_SIDE or width * height > _MAX_PIXELS:
        raise _refusal(
            f"{file.name} is too large at {width} by {height} pixels; the limit is {_MAX_SIDE} a side and "
            f"{_MAX_PIXELS} in all. Scale it down, and raise cellSize"
        )
    # Pillow would drop the low byte of each sample.
    if header[24] == 16 and header[25] != 0:
        raise _refusal(f"{file.name} has 16 bits in several channels; save it as greyscale with no alpha")


def _samples(file: Path) -> NDArray[np.uint16]:
    """[row, column], from 0 for black to 65,535 for white."""
    _check_header(file)
    pictures = need("PIL.Image", "pictures")
    try:
        with pictures.open(file, formats=["PNG"]) as picture:
            if picture.mode.startswith("I"):
                return np.asarray(picture).astype(np.uint16)
            pixels = np.asarray(picture.convert("RGBA"))[..., :3]
    except (OSError, SyntaxError, ValueError) as fault:
        raise _refusal(f"{file.name} is damaged ({fault}); export it again") from None
    coloured = np.argwhere((pixels != pixels[..., :1]).any(axis=-1))
    if len(coloured) > 0:
        row, column = coloured[0]
        raise _refusal(f"{file.name} has colour, first at column {column} of row {row}; save it as greyscale")
    return pixels[..., 0].astype(np.uint16) * np.uint16(_WHITE // 255)


def _scale_of(given: Any) -> np.float32:
    try:
        scale = 10.0 if given is None else float(given)
    except (TypeError, ValueError):
        scale = math.nan
    if not 0 < scale <= _MAX_SCALE:
        raise _refusal(f"must be a number above 0 and at most {_MAX_SCALE}", "elevationScale")
    return np.float32(scale)


def with_elevations(terrain: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The terrain with `elevations` in place of any `elevationFile` and its `elevationScale`."""
    fields = camel_case(terrain)
    name = fields.pop("elevationFile", None)
    if not isinstance(name, str) or not name:
        return terrain
    if fields.get("elevations"):
        raise _refusal("cannot be given with elevations; keep one of the two")
    scale = _scale_of(fields.pop("elevationScale", None))
    samples = _samples(folder / name)
    rows, columns = samples.shape
    width, height = fields.setdefault("width", columns), fields.setdefault("height", rows)
    if (width, height) not in ((columns, rows), (str(columns), str(rows))):
        raise _refusal(
            f"{name} is {columns} by {rows} pixels, but the terrain is {width} by {height} cells; it needs a pixel for "
            "each cell"
        )
    return fields | {"elevations": (samples.astype(np.float32) / np.float32(_WHITE) * scale).ravel().tolist()}
