"""The table of results."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    sonde: str
    peer: str
    target: str
    met: bool


def format_size(size_bytes: float) -> str:
    if abs(size_bytes) < 2**20:
        return f"{size_bytes / 2**10:.1f} KiB"
    return f"{size_bytes / 2**20:.1f} MiB"


def format_time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def format_table(rows: list[Row]) -> str:
    lines = [("What", "Sonde", "Peer", "Target", "Result")]
    lines += [(r.what, r.sonde, r.peer, r.target, "met" if r.met else "MISSED") for r in rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in lines
    )
