"""The numbers and framing that seeds are made of."""

import struct


def varints(*numbers: int) -> bytes:
    result = bytearray()
    for number in numbers:
        number %= 1 << 64
        while number >= 0x80:
            result.append(number & 0x7F | 0x80)
            number >>= 7
        result.append(number)
    return bytes(result)


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def part(kind: int, content: bytes) -> bytes:
    return varints(kind, len(content)) + content
