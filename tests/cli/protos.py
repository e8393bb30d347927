"""Writes and alters XLA's messages without reprise, so that they can be as wrong as a test likes."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence

F32, F64, TUPLE = 11, 12, 13
SNAPSHOT_RESULT, LITERAL_F32S, LITERAL_ELEMENTS = 3, 8, 10


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, *values: int | str | bytes) -> bytes:
    """The field, once for each value."""
    out = b""
    for value in values:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            payload = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(payload)) + payload
    return out


def shape(*dims: int, element_type: int = F32) -> bytes:
    return field(2, element_type) + field(3, *dims) + field(5, field(1, *reversed(range(len(dims)))))


def vector(*values: float) -> bytes:
    return field(1, shape(len(values))) + field(LITERAL_F32S, struct.pack(f"<{len(values)}f", *values))


EMPTY_TUPLE = field(1, field(2, TUPLE))


def instruction(identity: int, name: str, opcode: str, of_shape: bytes, operands: Sequence[int] = ()) -> bytes:
    return field(1, name) + field(2, opcode) + field(3, of_shape) + field(35, identity) + field(36, *operands)


def parameter(identity: int, name: str, of_shape: bytes, number: int = 0) -> bytes:
    return instruction(identity, name, "parameter", of_shape) + field(9, number)


def hlo(*instructions: bytes, name: str | bytes = "m") -> bytes:
    """An HloProto. The instructions' ids count from 1, and the last is the root."""
    computation = field(1, "main") + field(2, *instructions) + field(5, 1) + field(6, len(instructions))
    return field(1, field(1, name) + field(2, "main") + field(3, computation) + field(6, 1))


def unary(opcode: str, size: int = 2, name: str | bytes = "m") -> bytes:
    return hlo(parameter(1, "x", shape(size)), instruction(2, "y", opcode, shape(size), [1]), name=name)


def snapshot(module: bytes, arguments: Sequence[bytes], result: bytes | None) -> bytes:
    return field(1, module) + field(2, *arguments) + (field(SNAPSHOT_RESULT, result) if result else b"")


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    if data[at] < 0x80:
        return data[at], at + 1
    rest, end = read_varint(data, at + 1)
    return rest << 7 | data[at] & 0x7F, end


def spans(data: bytes, start: int, end: int, number: int) -> Iterator[tuple[int, int]]:
    """Where the payloads of a field lie, in a message that has no fixed-size fields."""
    while start < end:
        tag, start = read_varint(data, start)
        size, start = read_varint(data, start)
        if tag == number << 3 | 2:
            yield start, start + size
        start += size if tag & 7 == 2 else 0


def scale_recorded(data: bytes, result: int, element: int, factor: float) -> bytes:
    """A snapshot whose result is a tuple, with one f32 of it multiplied."""
    (whole,) = spans(data, 0, len(data), SNAPSHOT_RESULT)
    ((start, _),) = spans(data, *list(spans(data, *whole, LITERAL_ELEMENTS))[result], LITERAL_F32S)
    altered = bytearray(data)
    struct.pack_into(
        "<f", altered, start + 4 * element, factor * struct.unpack_from("<f", data, start + 4 * element)[0]
    )
    return bytes(altered)


def with_module(data: bytes, module: bytes) -> bytes:
    """A snapshot, whose first field is its HloProto, with another in its place."""
    ((_, end),) = spans(data, 0, len(data), 1)
    return field(1, module) + data[end:]
