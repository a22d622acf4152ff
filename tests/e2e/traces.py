"""The container of a trace, read and written from docs/trace-format.md with no code of Sonde's."""

import ctypes
import struct

from protos import varint

HEADER = b"\x89SONDE\r\n" + struct.pack("<HH", 1, 0)

zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_compress.restype = zstd.ZSTD_decompress.restype = ctypes.c_size_t
xxhash = ctypes.CDLL("libxxhash.so.0")
xxhash.XXH32.restype = ctypes.c_uint32


def checksum(data):
    return xxhash.XXH32(data, ctypes.c_size_t(len(data)), 0)


def convert(function, data, room, *arguments):
    out = ctypes.create_string_buffer(room)
    size = function(out, ctypes.c_size_t(room), data, ctypes.c_size_t(len(data)), *arguments)
    assert size <= room
    return out.raw[:size]


def record(kind, *fields):
    payload = b"".join(f.encode() + b"\0" if isinstance(f, str) else varint(f) for f in fields)
    return varint(kind) + varint(len(payload)) + payload


def chunk(records, opens_segment=False, plain_size=None):
    stored = convert(zstd.ZSTD_compress, records, len(records) + 1024, 1)
    sizes = len(stored), plain_size or len(records)
    head = struct.pack("<IIII", *sizes, opens_segment, checksum(stored))
    return head + struct.pack("<I", checksum(head)) + stored


def read_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return number, at


def kinds(content):
    """Those of all its records."""
    found, offset = set(), len(HEADER)
    while offset < len(content):
        stored_size, plain_size = struct.unpack_from("<II", content, offset)
        offset += 20 + stored_size
        records = convert(zstd.ZSTD_decompress, content[offset - stored_size : offset], plain_size)
        at = 0
        while at < len(records):
            kind, at = read_varint(records, at)
            size, at = read_varint(records, at)
            found.add(kind)
            at += size
    return found
