"""Avro container files and deletion vectors."""
import base64
import itertools
import json
import struct
import zlib
from typing import Any, Iterable, Sequence

Z85 = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
BASE85 = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
SYNC = b"sixteen byte tag"


def avro_long(number: int) -> bytes:
    bits, out = (number << 1) ^ (number >> 63), bytearray()
    while bits > 0x7F:
        out.append(bits & 0x7F | 0x80)
        bits >>= 7
    out.append(bits)
    return bytes(out)


def avro_value(schema: Any, value: Any) -> bytes:
    """A union is null or one other type. A dict stands for a list of key and value records."""
    if isinstance(schema, list):
        return b"\0" if value is None else b"\2" + avro_value(schema[1], value)
    kind = schema if isinstance(schema, str) else schema["type"]
    if kind in ("int", "long"):
        return avro_long(value)
    if kind in ("string", "bytes"):
        content = value.encode() if isinstance(value, str) else value
        return avro_long(len(content)) + content
    if kind == "record":
        return b"".join(avro_value(field["type"], value.get(field["name"])) for field in schema["fields"])
    if kind == "array":
        items = [{"key": key, "value": item} for key, item in value.items()] if isinstance(value, dict) else value
        return (avro_long(len(items)) if items else b"") + b"".join(avro_value(schema["items"], i)
                                                                    for i in items) + b"\0"
    return struct.pack({"boolean": "?", "float": "<f", "double": "<d"}[kind], value)


def avro_file(schema: Any, records: Sequence[Any], properties: dict[str, str] = {}) -> bytes:
    header = {"avro.schema": json.dumps(schema), "avro.codec": "deflate", **properties}
    parts = [b"Obj\1", avro_long(len(header))]
    parts += [avro_value("string", text) for pair in header.items() for text in pair] + [b"\0", SYNC]
    for first in range(0, len(records), 100):
        block = records[first:first + 100]
        packed = zlib.compress(b"".join(avro_value(schema, record) for record in block))[2:-4]
        parts += [avro_long(len(block)), avro_value("bytes", packed), SYNC]
    return b"".join(parts)


def bitmap(positions: Iterable[int]) -> bytes:
    """The magic number and a portable 64-bit Roaring bitmap, of array and bitset containers."""
    groups = [(key, [p & 0xFFFF for p in group])
              for key, group in itertools.groupby(sorted(positions), lambda p: p >> 16)]
    bodies = [
        struct.pack(f"<{len(low)}H", *low) if len(low) <= 4096
        else sum(1 << bit for bit in low).to_bytes(8192, "little")
        for _, low in groups
    ]
    offsets = itertools.accumulate([8 + 8 * len(groups), *map(len, bodies)])
    return b"".join([
        struct.pack("<IQIII", 1681511377, 1, 0, 12346, len(groups)),
        *(struct.pack("<HH", key, len(low) - 1) for key, low in groups),
        *(struct.pack("<I", offset) for offset, _ in zip(offsets, groups)),
        *bodies,
    ])


def framed(content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + content + struct.pack(">I", zlib.crc32(content))


def z85(content: bytes) -> str:
    return base64.b85encode(content, pad=True).translate(bytes.maketrans(BASE85, Z85)).decode()
