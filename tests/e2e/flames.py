"""What the tests of flame graphs share."""

import protos
from support import Trace

HOSTILE = ["<script>alert(1)</script>", "]]><!--", '"; rm \\', "\uffff&amp;\x01", "bad \udcff"]
HOSTILE_SHOWN = [*HOSTILE[:3], "\\uffff&amp;\\x01", "bad \ufffd"]


def write_profile(sonde, stacks, name="cpu.pb"):
    """`stacks` gives microseconds by stack, as protos.encode() spells one."""
    path = sonde.directory / name
    path.write_bytes(protos.encode([(stack, value, {}) for stack, value in stacks.items()]))
    return Trace(sonde, path)


def write_hostile_profile(sonde):
    """One stack of the HOSTILE names, which protos.encode() cannot spell."""
    names = [name.encode(errors="surrogateescape") for name in HOSTILE]
    stand_ins = [chr(ord("V") + i) * len(name) for i, name in enumerate(names)]
    data = protos.encode([(";".join(stand_ins), 1000, {})], comments=[HOSTILE[0] + HOSTILE[1]])
    for stand_in, name in zip(stand_ins, names):
        data = data.replace(stand_in.encode(), name)
    path = sonde.directory / "<script>.pb"
    path.write_bytes(data)
    return Trace(sonde, path)


def record_two_phases(sonde, puppet):
    """A trace in which `borrow` allocates 10,000 bytes, then `churn` some; and the time between."""
    trace = sonde.record(puppet, "--heap=exact", stdin="borrow 10\nchurn 30\n", status=7)
    return trace, f"{trace.allocations('^churn$')[0]['alloc_ns']}ns"


def by_path(flame, column="cum"):
    """A column of `sonde flame --json`, by the names that lead to each box."""
    boxes, path, values = flame["boxes"], [], {}
    for name, depth, value in zip(boxes["name"], boxes["depth"], boxes[column]):
        if depth:
            path = [*path[: depth - 1], flame["names"][name]["name"]]
        assert tuple(path) not in values
        values[tuple(path)] = value
    return values
