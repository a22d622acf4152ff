"""Usage: make_seeds.py FOLDER. Fills FOLDER/TARGET with each target's seeds."""

import gzip
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from encoding import part, varints, words
from seed_events import event_seeds
from seed_traces import trace_seeds

HERE = Path(__file__).parent
CODE_ADDRESS = 0x10000
STACK_ADDRESS = 0x40000


def message(field: int, *numbers: int, more: bytes = b"") -> bytes:
    """A protobuf message whose first fields are these numbers."""
    fields = b"".join(varints(i << 3, n) for i, n in enumerate(numbers, 1))
    return part(field << 3 | 2, fields + more)


def pprof_seeds() -> Iterator[bytes]:
    texts = ",samples,count,cpu,nanoseconds,a,_ZN1n1bEi,a.c,/no/p,ab12,thread,bytes,drop.*,dropped"
    profile = message(1, 1, 2) + message(1, 3, 4) + message(11, 3, 4)
    labels = message(3, 10, 5) + message(3, 11, 0, 64, 11)
    profile += message(2, more=part(10, varints(1, 2, 1)) + part(18, varints(3, 30)) + labels)
    profile += message(2, 3, 1, more=varints(8, 4, 8, 2, 16, -7))
    profile += message(3, 1, 0x1000, 0x2000, 0, 8, 9, 1, 1, 1, 1) + message(3, 2, 0x3000, 0x4000)
    profile += message(4, 1, 1, 0x1010, more=message(4, 1, 5, 2) + message(4, 2, 9))
    profile += message(4, 2, 1, 0x1020, more=message(4, 2, 11)) + message(4, 3, 2, 0x3010)
    profile += message(4, 4, 1, 0x1030, more=message(4, 900, 1) + varints(40, 1))
    profile += message(5, 1, 5, 5, 7, 3) + message(5, 2, 6, 6, 7, 8) + message(5, 900, 13)
    profile += b"".join(part(50, text.encode()) for text in texts.split(","))
    profile += varints(56, 12, 64, 5, 72, 10**18, 80, 10**9, 96, 10, 104, 7, 112, 3, 120, 8)
    yield profile
    yield gzip.compress(profile, mtime=0)


def gperftools_cpu_seeds() -> Iterator[bytes]:
    numbers = [0, 3, 0, 250, 0, 2, 3, 0x10, 0x99, 0x21, 1, 4, 0x30, 0x99, 0x30, 0x41, 0, 1, 0]
    for order, word in ("<Q", ">I"):
        samples = struct.pack(order + word * len(numbers), *numbers)
        yield samples + b"build=/no\n10-90 r-xp 00000000 08:01 7 $build/p\n"


def sections(command: str, *names: str) -> list[bytes]:
    """Compiles seeds/module.c for the addresses that the targets expect."""
    starts = {".text": CODE_ADDRESS, ".eh_frame_hdr": 0x20000, ".eh_frame": 0x30000}
    with tempfile.TemporaryDirectory() as folder:
        module = f"{folder}/module"
        flags = [f"-Wl,--section-start={name}={start:x}" for name, start in starts.items()]
        flags += ["-nostdlib", "-Wl,-eentry", f"-ffile-prefix-map={HERE}=/no", "-o", module]
        subprocess.run([*command.split(), *flags, "seeds/module.c"], cwd=HERE, check=True)
        dumps = [f"--dump-section={name}={folder}/{name}" for name in names]
        subprocess.run(["objcopy", *dumps, module], check=True)
        return [Path(folder, name).read_bytes() for name in names]


def eh_frame_seeds() -> Iterator[bytes]:
    for command in ("gcc -O2 -fstack-clash-protection", "gcc -O0 -fcf-protection"):
        code, header, frames = sections(command, ".text", ".eh_frame_hdr", ".eh_frame")
        returns = [call.end() for call in re.finditer(rb"(?s)\xe8..(\0\0|\xff\xff)", code)]
        stack = b"".join(
            words(STACK_ADDRESS + 16 * (i + 1), CODE_ADDRESS + offset)
            for i, offset in enumerate(returns * 3)
        )
        rest = part(0, code) + part(2, frames) + part(3, stack)
        after_calls = b"".join(varints(offset, 0, 32) for offset in returns)
        anywhere = b"".join(varints(offset, 8, 16) for offset in range(len(code), 0, -7))
        yield rest + part(1, header) + part(4, after_calls)
        yield rest + part(4, anywhere)


def line_table_seeds() -> Iterator[bytes]:
    yield part(4, sections("gcc -O2 -gdwarf-3", ".debug_line")[0])
    for command in ("gcc -O2 -gdwarf-5", "clang -O1 -gdwarf-5 -gdwarf64"):
        lines, texts = sections(command, ".debug_line", ".debug_line_str")
        yield part(4, lines) + part(5, texts)


def main() -> None:
    folder = Path(sys.argv[1])
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "seeds", folder)
    made = {
        "trace": trace_seeds(),
        "events": event_seeds(),
        "eh_frame": eh_frame_seeds(),
        "pprof": pprof_seeds(),
        "gperftools_cpu": gperftools_cpu_seeds(),
        "line_table": line_table_seeds(),
    }
    for target, seeds in made.items():
        (folder / target).mkdir(exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / target / f"made_{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
