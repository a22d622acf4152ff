"""Small traces that have every kind of record between them. See docs/trace-format.md."""

from collections.abc import Iterator

from encoding import part, varints

KINDS = """none segment settings string module frame stack symbol process program process_end thread
thread_name thread_end cpu_sample heap_start heap_events heap_carried loss warning watermark end
wait wait_open memory tick block_absent mapping pin ledger mark zone_events zone_open zone_note
frame_mark plot fiber label message pool_event collector collection gc_pause gc_totals gc_alloc
""".split()

MS = 2_000_000  # as a step from the time of the last record of the kind, which is zigzag-coded
MB = 1 << 20
MAIN, WORK, FILE, ZONE, POOL = range(1, 6)  # the strings


def record(kind: str, *fields: int | str) -> bytes:
    encoded = (f.encode() + b"\0" if isinstance(f, str) else varints(f) for f in fields)
    return part(KINDS.index(kind), b"".join(encoded))


def batch(kind: str, *events: tuple[int, ...]) -> bytes:
    """Each event is its facts, and comes 2 ms after the last."""
    columns = (varints(*[2 * MS] * len(events)), b"".join(varints(*facts) for facts in events))
    return part(KINDS.index(kind), b"".join(varints(len(column)) + column for column in columns))


def segment(index: int, time: int, heap_interval: int = 0) -> list[bytes]:
    heap_mode = 1 if heap_interval else 2
    return [
        record("segment", index, time),
        record("settings", 10**18, "p", "1", 2, 1000, heap_mode, heap_interval, 1, 0, 5 * MS),
        *(record("string", text) for text in ("main", "work", "a.c", "zone", "pool")),
        record("module", 1, 0, "/no/p", "ab12"),
        record("module", 2, 6, "zones", ""),
        *(record("frame", *frame) for frame in ((1, 16), (1, 32), (2, 1))),
        record("symbol", 1, 0, MAIN, MAIN, FILE, 5, 3, 8),
        record("symbol", 2, 0, WORK, WORK, FILE, 9, 8, 24),
        record("symbol", 2, 1, MAIN, MAIN, FILE, 6, 3, 24),
        record("symbol", 3, 0, ZONE, ZONE, FILE, 7),
        *(record("stack", *stack) for stack in ((0, 1), (1, 2), (2, 2))),
        record("process", 1, 0, 70, 1),
        record("program", 1, 0, 0, "p"),
        record("thread", 1, 1, 0, 70),
        record("thread", 2, 1, 0, 71),
        record("thread_name", 2, "worker"),
        record("heap_start", 1, 0, 4 if index else 1),
        record("cpu_sample", 1, 3 * MS, 2, 1, MS),
    ]


TIME = [
    record("cpu_sample", 2, 5 * MS, 3, 2, MS),
    record("wait", 1, 4 * MS, 3 * MS, 1, 2, 1, 2, WORK, FILE, 71, 3 * MS),
    record("wait", 2, 7 * MS, MS, 1, 1, 2, 4, WORK, FILE),
    record("wait_open", 1, 9 * MS, 0, 1, 3, 1, 3),
    record("mark", 22 * MS, 1),
    record("mark", 2 * MS, 2),
    record("mark", MS, 0, "mark"),
    record("loss", 5 * MS, 0, 3),
    record("warning", 5 * MS, 1, "warning"),
]
HEAP = [
    batch("heap_events", (2 << 3 | 2, 1, 64), (3 << 3, MB), (2 << 3, 64), (1 << 3 | 1, 2)),
    record("process", 2, 9 * MS, 80, 70),
    record("thread", 3, 2, 9 * MS, 80),
    record("heap_start", 2, 9 * MS, 4, 1),
    record("program", 2, 12 * MS, 1, "q"),
    record("memory", 1, 10 * MS, 3 * MB, MB, 4096, 0, 5 * MB, 2, 2),
    record("tick", 10 * MS, 12, 3, 100, MB),
    record("block_absent", 2, 4096),
    record("mapping", 1, MB, 8192, MS, 2, 1, 70, 0),
    record("pin", 2, 8192, 64, 10),
    record("ledger", 1, 10 * MS, 1, 1, 1, 4 * MB, 4 * MB, MB, MB, 8192, 8192, MB, 4096, 9, 9, 9),
    record("memory", 1, 10 * MS, 9 * MB, MB, 4096, 0, 11 * MB, 2, 2),
    record("tick", 10 * MS, 12, 3, 100, MB),
    record("ledger", 1, 10 * MS, 0, 1, 1, 10 * MB, 9 * MB, MB, 7 * MB),
]
ANNOTATIONS = [
    batch("zone_events", (3 << 1 | 1, 1, 0), (3 << 1,), (0,), (3 << 1 | 1, 2, 1)),
    record("zone_note", 1, 0, 7 * MS, 1, 42),
    record("zone_note", 2, 1, 2 * MS, 0, 0, "note"),
    record("fiber", 2, 7 * MS, 1, WORK),
    *[record("frame_mark", 1, 4 * MS, 0), record("plot", 1, 4 * MS, WORK, 0x4045 << 48)] * 3,
    record("label", 1, MS, WORK, "value"),
    record("message", 1, 5 * MS, 3, 2, "message"),
    record("pool_event", 1, POOL, 0, MS, 1),
    record("pool_event", 1, POOL, 1, MS, 1, 1, 2, 64),
    record("pool_event", 1, POOL, 1, MS, 2, 1, 3, 99),
    record("pool_event", 1, POOL, 2, MS, 1, 1, 2),
]
COLLECTORS = [
    record("collector", 1, 1, MS, 1023, "gc", "1", "note"),
    record("gc_alloc", 1, 1, 2 * MS, 2, 64),
    record("gc_pause", 1, 1, 4 * MS, MS // 4, 2),
    record("collection", 1, 1, 4 * MS, MS, 2, 0, MB, 100, 200, 300, 400),
    record("gc_totals", 1, 6 * MS, 1, MS, MS // 4, MS // 4, MB, MB, 100, 200, 300, 400),
    record("collector", 2, 1, MS, 1023 - 64, "totals", "", ""),
    *(record("gc_totals", 2, 5 * MS, n, n * MS, n * 99, 99, MB, MB) for n in (1, 3)),
    record("tick", 20 * MS, 12),
]
CARRIED = [
    record("heap_carried", 1, 2, 4 * MS, MB, 3, 1, 70),
    record("heap_carried", 1, 3, 2 * MS, 64, 2, 9, 79),
    record("zone_open", 1, 0, 2 * MS, 3),
    record("pool_event", 1, POOL, 0, 0, 3),
    record("pool_event", 1, POOL, 3, 0, 2, 1, 3, 99, 70),
]
END = [
    record("thread_end", 2, 28 * MS),
    record("process_end", 1, 29 * MS, 2, 11),
    record("tick", 10 * MS, 2),
    record("watermark", 30 * MS),
    record("end", 30 * MS, MS, MS),
]


def trace_seeds() -> Iterator[bytes]:
    for records in (
        segment(0, 0) + TIME + END,
        segment(0, 0, heap_interval=4096) + HEAP + END,
        segment(0, 0) + ANNOTATIONS + END,
        segment(0, 0, heap_interval=4096) + COLLECTORS + END,
        segment(3, 7 * MS) + CARRIED + TIME,
        segment(0, 0) + TIME + HEAP + ANNOTATIONS + COLLECTORS + segment(1, 25 * MS) + CARRIED[:3],
    ):
        yield b"".join(records)
    yield b"\x89SONDE\r\n\1\0\0\0" + bytes(24)
