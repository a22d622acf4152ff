"""Writes profile.proto files for tests."""

import random

ALL = ["-nodecount=0", "-nodefraction=0", "-edgefraction=0"]
LIBC = "/usr/lib/libc.so.6"
MAPPINGS = {"/bin/demo": 1, LIBC: 2}
FILES = ["", "/src/a.c", "/src/x/../a.c", "./b.c", "/proc/self/cwd/b.c", "../lib//c.h", "/p/q/d.c"]


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protocol buffer fields, as pairs of a number and an integer or bytes."""
    return b"".join(
        varint(key << 3) + varint(value)
        if isinstance(value, int)
        else varint(key << 3 | 2) + varint(len(value)) + value
        for key, value in fields
    )


def encode(samples, drop="", keep="", comments=()):
    """Stacks are from the root: `+` leads to an inlined function; a number is a bare address."""
    texts, functions, locations = {"": 0}, {}, {}

    def text(string):
        return texts.setdefault(string, len(texts))

    def label(key, value):
        if isinstance(value, str):
            return message((1, text(key)), (2, text(value)))
        number, unit = value if isinstance(value, tuple) else (value, "")
        return message((1, text(key)), (3, number), (4, text(unit)))

    types = [("samples", "count"), ("cpu", "microseconds")]
    fields = [(1, message((1, text(name)), (2, text(unit)))) for name, unit in types]
    for stack, value, labels in samples:
        frames = reversed(stack.split(";") if stack else [])
        ids = [(1, locations.setdefault(frame, len(locations) + 1)) for frame in frames]
        tags = [(3, label(*item)) for item in labels.items()]
        fields.append((2, message(*ids, (2, 2), (2, value), *tags)))
    for path, id_ in MAPPINGS.items():
        fields.append((3, message((1, id_), (2, id_ << 12), (3, id_ + 1 << 12), (5, text(path)))))
    for frame, id_ in locations.items():
        module, _, chain = frame.rpartition("!")
        mapping = 2 if module else 1
        names = [] if chain.startswith("0x") else chain.split("+")[::-1]
        address = (mapping << 12) + 0x100 + id_ if names else int(chain, 16)
        ids = [functions.setdefault(name, len(functions) + 1) for name in names]
        lines = [(4, message((1, function), (2, 10 + function))) for function in ids]
        fields.append((4, message((1, id_), (2, mapping), (3, address), *lines)))
    for name, id_ in functions.items():
        fields.append((5, message((1, id_), (2, text(name)), (4, text(f"src/{name[0]}.c")))))
    fields += [(7, text(drop)), (8, text(keep)), *((13, text(each)) for each in comments)]
    return message(*fields, *((6, string.encode()) for string in texts))


def awkward_profile(seed, unit="nanoseconds", signed=False):
    """Recursion, inlining, namesakes, ties, zeroes, and missing stacks, names and mappings."""
    dice = random.Random(seed)
    texts = {"": 0}

    def text(value):
        return texts.setdefault(value, len(texts))

    fields = [(1, message((1, text("events")), (2, text("count"))))]
    fields += [(1, message((1, text("cost")), (2, text(unit))))]
    for i in (1, 2):
        span = (2, i << 24), (3, (i + 1) << 24)
        fields.append((3, message((1, i), *span, (5, text(f"/lib/module{i}")))))
    for i in range(1, 31):
        name, file = text(f"f{i % 24}" if i > 1 else ""), text(dice.choice(FILES))
        fields.append((5, message((1, i), (2, name), (3, name), (4, file), (5, i % 3))))
    for i in range(1, 61):
        mapping = dice.randrange(3)
        lines = [
            (4, message((1, dice.randint(1, 30)), (2, dice.randrange(3))))
            for _ in range(dice.choice([0, 1, 1, 1, 2, 3]))
        ]
        fields.append((4, message((1, i), (2, mapping), (3, (mapping << 24) + i * 16), *lines)))
    # Each stack once: only some versions of pprof merge equal ones before they take the total.
    for stack in dict.fromkeys(
        tuple((1, int(dice.triangular(1, 61, 1))) for _ in range(dice.randrange(7)))
        for _ in range(100)
    ):
        value = dice.choice([0, 1, 1, 2, 700]) * dice.choice([1, -1] if signed else [1]) * 1500
        fields.append((2, message(*stack, (2, dice.randrange(4)), (2, value))))
    return message(*fields, *((6, value.encode()) for value in texts))
