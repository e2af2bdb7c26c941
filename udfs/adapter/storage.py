"""The bytes of a stored model: one whole value for each group. See docs/models.md.

It holds JSON and plain numbers, so reading one runs no code. A change to what any detector keeps
in its model, or to what that means, needs a new `VERSION` and a migration from the old one.
"""

import json
import math
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..detector import Model
from ..groups import Groups, Rows

VERSION = 1

_MAGIC = b"outlier-db model"
#: The magic text, the format version, and the CRC-32 of all that follows.
_SEAL = struct.Struct("<16sII")
#: The group's usable rows, and the length of the JSON.
_SIZES = struct.Struct("<qq")
_TYPES = ("<f8", "<f4", "<i8", "<i4", "|u1", "|b1")
_MOST_BYTES = 2**31 - 1


class BadModel(ValueError):
    pass


@dataclass(frozen=True)
class Stored:
    """One group's model, checked but not yet unpacked."""

    rows: int
    header: bytes
    body: memoryview

    @classmethod
    def of(cls, data: memoryview) -> "Stored":
        damaged = BadModel(
            "The model is damaged: its bytes are not those that fit wrote. Fit again."
        )
        if len(data) < _SEAL.size + _SIZES.size:
            raise damaged
        magic, version, checksum = _SEAL.unpack_from(data)
        if magic == _MAGIC:
            check_version(version)
        if magic != _MAGIC or zlib.crc32(data[_SEAL.size :]) != checksum:
            raise damaged
        rows, length = _SIZES.unpack_from(data, _SEAL.size)
        rest = data[_SEAL.size + _SIZES.size :]
        return cls(rows, bytes(rest[:length]), rest[length:])

    def about(self) -> dict[str, Any]:
        return dict(json.loads(self.header))


def of_groups(models: Sequence[bytes | None], copies: Sequence[int | None]) -> list[Stored | None]:
    """`copies` counts each group's rows in the model table, and is None if it has none."""
    if any(count and count > 1 for count in copies):
        raise BadModel("The model table has several rows for one group. Keep one fit in a table.")
    return [
        Stored.of(memoryview(model or b"")) if count else None
        for model, count in zip(models, copies, strict=True)
    ]


def check_version(version: object) -> None:
    if version != VERSION:
        raise BadModel(
            f"The model has format version {version}, and this outlier-db reads version {VERSION}."
            " Upgrade outlier-db, or fit again."
        )


def dump(about: dict[str, Any], rows: Sequence[int], model: Model) -> list[bytes]:
    """A value for each of the model's groups, whose usable rows `rows` counts."""
    arrays = {
        name: np.ascontiguousarray(each.values, each.values.dtype.newbyteorder("<"))
        for name, each in model.items()
    }
    layout = [[name, each.dtype.str, each.shape[1:]] for name, each in arrays.items()]
    assert all(kind in _TYPES for _, kind, _ in layout), layout
    header = json.dumps(about | {"arrays": layout}, separators=(",", ":")).encode()
    lengths = np.array([each.groups.sizes for each in model.values()], "<i8")
    lengths = lengths.reshape(len(model), len(rows))
    starts = [each.groups.starts.tolist() for each in model.values()]

    values = []
    for group, count in enumerate(rows):
        parts = [
            each[at[group] : at[group + 1]]
            for each, at in zip(arrays.values(), starts, strict=True)
        ]
        sizes = _SIZES.pack(count, len(header))
        rest = b"".join(
            [sizes, header, lengths[:, group].tobytes(), *map(np.ndarray.tobytes, parts)]
        )
        if len(rest) > _MOST_BYTES - _SEAL.size:
            raise BadModel(
                "A group's model would pass 2 GiB. Fit on fewer rows: sample := 1000000."
            )
        values.append(_SEAL.pack(_MAGIC, VERSION, zlib.crc32(rest)) + rest)
    return values


def load(stored: Sequence[Stored]) -> Model:
    """One model of these groups, which come from one fit."""
    layout = stored[0].about()["arrays"]
    if any(kind not in _TYPES for _, kind, _ in layout):
        raise BadModel("The model is damaged: it holds more than numbers. Fit again.")
    lengths = np.array([np.frombuffer(each.body, "<i8", len(layout)) for each in stored])
    row_bytes = [np.dtype(kind).itemsize * math.prod(shape) for _, kind, shape in layout]
    ends = 8 * len(layout) + np.cumsum(lengths * row_bytes, axis=1)
    model = {}
    for place, (name, kind, shape) in enumerate(layout):
        spans = zip(
            stored,
            ends[:, place].tolist(),
            (lengths[:, place] * row_bytes[place]).tolist(),
            strict=True,
        )
        data = bytearray().join([each.body[end - size : end] for each, end, size in spans])
        groups = Groups.of_sizes(lengths[:, place])
        model[name] = Rows(np.frombuffer(data, kind).reshape(groups.starts[-1], *shape), groups)
    return model
