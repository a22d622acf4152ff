"""What honest agents write, for each family of events. See events.c, and src/channel."""

import struct
from collections.abc import Iterator

from encoding import part, words

ARRIVE, EVENT, BYTES, ZONE, SITES, HEADER, ROUND, SEGMENT, END = range(9)
PID = 1 << 23
TID = 5
FORK_ID = 9
WOVEN = 1 << 63 | 1 << 23


def step(kind: int, content: bytes = b"", agent: int = 0, ring: int = 0) -> bytes:
    return part(kind, words(agent | ring << 8) + content)


def arrive(agent: int = 0, fork_id: int = 0) -> bytes:
    hello = struct.pack("<3Q6I4B", 0, 0, fork_id, PID + agent, *[0] * 5, fork_id > 0, 0, 1, 1)
    return step(ARRIVE, hello, agent)


def event(kind: int, *fields: int, text: bytes = b"", slot: int = 1, agent: int = 0) -> bytes:
    return step(EVENT, words(kind | slot << 20 | TID << 32, 0, *fields) + text, agent)


def zone(kind: int, argument: int = 0, token: int = 0, detail: bytes = b"") -> bytes:
    return step(ZONE, words(kind << 60 | (argument or len(detail)) << 40 | token, 0) + detail)


def detail(number: int, text: bytes = b"", file: bytes = b"") -> bytes:
    return struct.pack("<QII", number, len(text), len(file)) + text + file


def forked(*kinds: int) -> list[bytes]:
    """The parent's last event, the child's arrival, and the child's first."""
    after = [event(kind, FORK_ID, agent=1) for kind in kinds[1:]]
    return [event(kinds[0], FORK_ID), arrive(1, FORK_ID), *after]


START = [
    arrive(),
    event(2, 0x1000, 0x2000, 0, 0xAB, 0, 0, 0, 1, text=b"/no/p\0"),
    event(1, 0, 0x1010, 0x1020, 0x9000),
]
CPU = event(10, 1000, text=b"worker".ljust(16, b"\0"))
HEAP = [
    event(3, 4, text=b"p\0a\0"),
    *(event(4, address, 64) for address in (16, 32, 48)),
    event(5, 16),
    event(6, 32),
    event(4, 64, 99),
    *(event(kind, 48) for kind in (6, 8, 6, 7)),
    *(event(kind, 0x1000 * kind, 0x4000 * kind, 1, 0) for kind in (11, 12, 13, 14)),
    CPU,
    *forked(9),
    event(5, 64, agent=1),
    step(BYTES, words(5 | 3 << 8 | TID << 32, 9, 64), ring=1),
    step(HEADER, struct.pack("<6I7Q", 0, 0, 2, 2, 1, 0, *range(7))),
]
TOKEN = 1 << 32
ZONES = [
    step(SITES, bytes(16) + detail(7, b"zone", b"a.c")),
    zone(6, detail=detail(TID)),
    zone(1, 1, TOKEN + 1),
    zone(2, 0, TOKEN + 2, detail(8, b"named", b"a.c")),
    zone(3, detail=detail(0, b"text")),
    zone(4, detail=detail(42)),
    zone(0, 0, TOKEN + 2),
    zone(5, detail=detail(0x5000, b"fiber")),
    zone(1, 1, TOKEN + 3),
    zone(5, detail=detail(0)),
    event(0x20, 1 << 60 | 1 << 40 | 254 << 32 | 1),
    event(0x20, 254 << 32 | 1, slot=0),
    *forked(0x21, 0x22),
    step(SEGMENT),
    zone(0, 0, TOKEN + 1),
]
ANNOTATIONS = [
    *(event(kind, 2, text=b"k\0value\0") for kind in range(0x30, 0x35)),
    *forked(0x35, 0x36),
    event(0x33, 2, text=b"k\0\0", agent=1),
]
POOLS = [
    event(0x40, 0, 7, 0, text=b"pool\0"),
    *(event(0x41, address, 7, 64, text=b"pool\0") for address in (16, 32)),
    event(0x42, 16, 7),
    event(0x44, 16, 8, 64, text=b"more\0"),
    *forked(0x45, 0x46),
    event(0x42, 32, 7, agent=1),
    step(SEGMENT),
    event(0x43, 0, 7),
]
NAME = b"gc".ljust(128, b"\0") + b"1".ljust(64, b"\0")
COLLECTORS = [
    event(0x50, 2 | 1 << 48, 0x1010, *[0] * 6, text=NAME),
    *(event(0x51, 2, span) for span in range(3)),
    *(event(0x52, 2, span) for span in (2, 1, 0)),
    *(event(kind, 2, 64) for kind in (0x53, 0x54, 0x55)),
    event(0x50, 1 << 32, 0, *[0] * 6, text=NAME),
    event(0x57, 0, 900, 1, 1, 2, 3, 4, 4),
    event(0x56, 0, 0, 2, 2, 4, 6, 8, 4),
    *forked(9),
]
SCRIPTS = [
    event(0x68, text=b"/no\0"),
    *[event(0x60, 0, 3, text=b"f\0a.lua\0"), event(0x61, 4)] * 2,
    event(0x67, WOVEN, 3 | 1 << 32, text=b"g\0a.lua\0"),
    event(0x66, 0, 0x1010, WOVEN + 4, 0x1020, 0x9000, slot=2),
    event(0x69, slot=2),
    event(4, 16, 64, slot=2),
    CPU,
    *forked(0x64, 0x65),
    event(0x62, 1),
    event(0x63, 0),
]
FINISH = [step(ROUND, b"\x20"), step(SEGMENT), step(END, words(TID)), arrive(), step(END, agent=1)]


def event_seeds() -> Iterator[bytes]:
    for steps in (HEAP, ZONES, ANNOTATIONS, POOLS, COLLECTORS, SCRIPTS):
        yield b"".join(START + steps + FINISH)
    yield b"".join([step(END + 1 + ROUND), *START, *SCRIPTS, *FINISH])
