"""Checks that each folder of src/ includes only from itself and from the layers below it."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first.
LAYERS = (
    "unwind channel api agent base trace symbols record model formats report live server cli"
).split()
# The trace is the only door between recording and analysis.
KEPT_APART = {"record", "model"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
SOURCE_ROOT = Path(__file__).resolve().parent.parent / "src"


def layer_included(name: str, source: Path) -> str:
    """The first folder of an included path, as seen from src/."""
    if name.startswith("."):
        name = os.path.relpath(source.parent / name, SOURCE_ROOT)
    return name.split("/")[0]


def may_include(layer: str, other: str) -> bool:
    return {layer, other} != KEPT_APART and LAYERS.index(other) <= LAYERS.index(layer)


def violations(source: Path) -> Iterator[str]:
    layer = source.relative_to(SOURCE_ROOT).parts[0]
    shown = source.relative_to(SOURCE_ROOT.parent)
    if layer not in LAYERS:
        yield f"{shown}: {layer} is not among the layers in {Path(__file__).name}"
        return
    for number, line in enumerate(source.read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            other = layer_included(match[1], source)
            if other in LAYERS and not may_include(layer, other):
                yield f"{shown}:{number}: {layer} may not include {match[1]}"


def main() -> int:
    found = [text for source in sorted(SOURCE_ROOT.rglob("*.[ch]")) for text in violations(source)]
    for text in found:
        print(text, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
