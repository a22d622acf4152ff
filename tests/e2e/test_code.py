"""list, disasm and weblist, against known allocations, objdump and addr2line."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from protos import message
from support import C_OPTIONS, LARGE, PATH, PROGRAMS, Trace

HEAP = "--sample_index=alloc_space"
SOURCE = (PROGRAMS / "listing.c").read_text()
LEAF = "free(keep(malloc(LARGE)));"


def line_of(statement):
    return [line.strip() for line in SOURCE.splitlines()].index(statement) + 1


def tool(*command):
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env={"PATH": PATH}
    ).stdout


class Project:
    """A tree of the test's own, so that its source and binary can be changed."""

    def __init__(self, sonde, folder="project"):
        self.sonde = sonde
        self.root = sonde.directory / folder
        self.source = self.root / "src" / "listing.c"
        self.binary = self.root / "listing"
        self.source.parent.mkdir(parents=True)
        shutil.copy(PROGRAMS / "common.h", self.source.parent)
        self.source.write_text(SOURCE)

    def build(self, *flags, compiler="gcc"):
        tool(compiler, *C_OPTIONS, self.binary, self.source, *flags)
        return self

    def record(self):
        return self.sonde.record([self.binary])

    def edit(self, text):
        self.source.write_bytes(text.encode())
        later = self.binary.stat().st_mtime + 3600
        os.utime(self.source, (later, later))


@pytest.fixture
def project(sonde):
    return Project(sonde)


@pytest.fixture
def trace(sonde, stage):
    return sonde.record([stage.build("listing.c")])


def routine(trace, verb, name, *options):
    (only,) = trace.json(verb, f"^{name}$", HEAP, *options)["routines"]
    return only


def costs(rows, key):
    return {row[key]: (row["flat"], row["cum"]) for row in rows if row["cum"]}


def call_costs(body):
    """The costs of the instructions that have any, which must all be calls, by callee."""
    return sorted(
        (re.fullmatch(r"call +\w+ <(.*)>", row["text"])[1], row["flat"], row["cum"])
        for row in body["instructions"]
        if row["cum"]
    )


# fib(5) has eight leaves. One is reached by left calls alone, and one by right calls alone.
FIB_LINES = {
    line_of(LEAF): (8 * LARGE, 8 * LARGE),
    line_of("int left = fib(n - 1);"): (0, 7 * LARGE),
    line_of("int right = fib(n - 2);"): (0, 7 * LARGE),
}
FIB_CALLS = [("fib", 0, 7 * LARGE), ("fib", 0, 7 * LARGE), ("malloc@plt", 8 * LARGE, 8 * LARGE)]


class Page(HTMLParser):
    """The tags of a page, and the text of each row after that of the rows it unfolds from."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self.open, self.row = set(), [], [], None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if dict(attrs).get("class", "").startswith("row"):
            self.row = ""

    def handle_data(self, data):
        if self.row is not None:
            self.row += data

    def handle_endtag(self, tag):
        if tag == "details":
            self.open.pop()
        elif tag in ("summary", "div") and self.row is not None:
            self.rows.append((*self.open, " ".join(self.row.split())))
            self.open += self.rows[-1][-1:] if tag == "summary" else []
            self.row = None


def test_recursion_counts_once(trace):
    top = {row["name"]: row for row in trace.json("top", HEAP)["functions"]}
    listed = {row["name"]: row for row in trace.json("list", ".", HEAP)["routines"]}
    for name in ("fib", "host", "outer", "inner", "main"):
        assert (listed[name]["flat"], listed[name]["cum"]) == (top[name]["flat"], top[name]["cum"])
    assert costs(listed["fib"]["lines"], "line") == FIB_LINES

    body = routine(trace, "disasm", "fib")
    assert body["cum"] == top["fib"]["cum"] == 8 * LARGE
    assert call_costs(body) == FIB_CALLS
    assert "128MB flat, 128MB cum, 44.44% of the total" in trace.text("weblist", "^fib$", HEAP)


def test_text_is_laid_out_as_pprof_does(sonde, stage, trace):
    trace.text("proto", HEAP, "-o", "out.pb.gz")
    theirs = sonde.run(
        ["go", "tool", "pprof", "-symbolize=none", HEAP, "-list=^host$", "out.pb.gz"]
    )
    assert trace.text("list", "^host$", HEAP) == theirs.stdout


def test_values_are_scaled(trace):
    assert routine(trace, "list", "fib", "--mean")["cum"] == LARGE
    assert routine(trace, "disasm", "fib", "--divide_by=4")["cum"] == 2 * LARGE
    assert "131072kB (flat, cum)" in trace.text("list", "^fib$", HEAP, "--unit=kb")
    assert not costs(routine(trace, "list", "fib", "--diff_base", trace.path)["lines"], "line")


@pytest.mark.parametrize(
    "compiler, flags, syntax",
    [("gcc", [], "att"), ("gcc", ["-no-pie", "-O0"], "intel"), ("clang", [], "att")],
)
def test_instructions_agree_with_binutils(sonde, stage, compiler, flags, syntax):
    binary = stage.build("listing.c", *flags, compiler=compiler)
    options = ["--intel_syntax"] if syntax == "intel" else []
    trace = sonde.record([binary])
    bodies = trace.json("disasm", "^(fib|host|split)$", HEAP, *options)["routines"]
    assert [body["name"] for body in bodies] == ["fib", "host", "split"]

    def bare(text):
        return text.partition("<")[0].split()

    symbols = [line.split() for line in tool("nm", "-S", binary).splitlines()]
    dump = tool("objdump", "-d", "--no-show-raw-insn", f"-M{syntax}", binary)
    theirs = {int(at, 16): bare(text) for at, text in re.findall(r"^ +(\w+):\t(.*)", dump, re.M)}
    for body in bodies:
        parts = [row for row in symbols if row[-1] in (body["name"], body["name"] + ".cold")]
        ranges = [range(int(row[0], 16), int(row[0], 16) + int(row[1], 16)) for row in parts]
        rows = body["instructions"]
        assert {int(row["address"], 16): bare(row["text"]) for row in rows} == {
            at: text for at, text in theirs.items() if any(at in part for part in ranges)
        }
        places = tool("addr2line", "-e", binary, *(row["address"] for row in rows)).splitlines()
        assert [f"{row['file']}:{row['line'] or '?'}" for row in rows] == [
            place.partition(" (")[0] for place in places
        ]


def test_a_function_is_found_by_what_is_inlined_or_by_address(trace):
    host = routine(trace, "disasm", "inner")
    assert (host["name"], host["shown_for"]) == ("host", "inner")
    row = next(row for row in host["instructions"] if row["flat"] == 2 * LARGE)
    assert [row["function"], *(caller["function"] for caller in row["inlined_into"])] == [
        "inner",
        "outer",
        "host",
    ]
    assert any("<last_kept>" in row["text"] for row in host["instructions"])
    by_address = trace.json("disasm", host["instructions"][0]["address"], HEAP)
    assert [body["name"] for body in by_address["routines"]] == ["host"]

    outcome = trace.attempt("list", "nothing", HEAP)
    assert outcome.status == 1 and "no function with samples matches 'nothing'" in outcome.stderr


def test_stripped_and_split_binaries(project):
    project.build()
    start = re.search(r"0*(\w+) t fib", tool("nm", project.binary))[1]
    debug = project.root / "listing.debug"
    tool("objcopy", "--only-keep-debug", project.binary, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", project.binary)
    split = routine(project.record(), "disasm", "fib")
    assert costs(split["instructions"], "line") == FIB_LINES

    debug.unlink()
    name = f"listing+0x{start}"
    stripped = routine(project.record(), "disasm", re.escape(name))
    assert costs(stripped["instructions"], "address") == costs(split["instructions"], "address")
    assert call_costs(stripped)[0] == (name, 0, 7 * LARGE)


def test_a_shared_library(project, sonde):
    library = project.root / "liblisting.so"
    tool("gcc", *C_OPTIONS, library, project.source, "-shared", "-fPIC")
    tool("gcc", "-o", project.binary, library)
    body = routine(project.record(), "disasm", "fib")
    assert body["module"] == str(library) and call_costs(body) == FIB_CALLS


@pytest.mark.parametrize("shift", [0, 1], ids=["inside_the_call", "return_address"])
def test_a_caller_in_an_imported_profile_is_its_call(sonde, stage, shift):
    binary = stage.build("listing.c", "-no-pie", "-O0")
    dump = tool("objdump", "--disassemble=fib", "--no-show-raw-insn", binary)
    call, after = (int(at, 16) for at in re.search(r"(\w+):\tcall.*<fib>\n *(\w+):", dump).groups())

    path = sonde.directory / "profile.pb"
    path.write_bytes(
        message(
            (1, message((1, 1), (2, 2))),
            (2, message((1, 1), (1, 2), (1, 2), (2, 10))),
            (3, message((1, 1), (5, 3))),
            (4, message((1, 1), (2, 1), (3, after))),
            (4, message((1, 2), (2, 1), (3, after - 1 + shift))),
            *((6, text.encode()) for text in ("", "samples", "count", str(binary))),
        )
    )
    (body,) = Trace(sonde, path).json("disasm", "^fib$")["routines"]
    assert costs(body["instructions"], "address") == {hex(call): (0, 10), hex(after): (10, 10)}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_or_deleted_binary_is_never_shown(project, build_id):
    flag = f"-Wl,--build-id={build_id}"
    trace = project.build(flag).record()
    assert call_costs(routine(trace, "disasm", "fib")) == FIB_CALLS

    project.build(flag, "-O0")
    for _ in ("rebuilt", "deleted"):
        body = routine(trace, "disasm", "fib")
        assert str(project.binary) in body["warning"]
        assert not any(row["text"] for row in body["instructions"])
        assert costs(body["instructions"], "line") == FIB_LINES
        assert body["warning"] in trace.text("disasm", "^fib$", HEAP)
        assert "has changed" in trace.text("weblist", "^fib$", HEAP)
        assert costs(routine(trace, "list", "fib")["lines"], "line") == FIB_LINES
        project.binary.unlink(missing_ok=True)


def test_objdump_is_sought_in_tools_and_then_on_the_path(sonde, trace):
    def attempt(verb, *options, **env):
        command = ["env", "PATH=/none", sonde.path, verb, "^fib$", HEAP, *options]
        return sonde.run(command, status=None, env=env)

    missing = attempt("disasm")
    assert missing.status == 1 and "cannot find objdump" in missing.stderr
    assert "cannot find objdump" in attempt("weblist").stdout
    folder = os.path.dirname(shutil.which("objdump", path=PATH))
    assert "<malloc@plt>" in attempt("disasm", f"--tools={folder}").stdout
    assert "<malloc@plt>" in attempt("disasm", PPROF_TOOLS=f"nm:/none,objdump:{folder}").stdout


def test_a_moved_tree_is_found_by_the_longest_tail(project, sonde):
    trace = project.build().record()
    copy = shutil.copytree(project.root, sonde.directory / "copy")
    trimmed = routine(trace, "list", "fib", "--source_path=copy", f"--trim_path={project.root}")
    assert trimmed["source_path"] == f"{copy}/src/listing.c"

    moved = project.root.rename(sonde.directory / "moved")
    lost = routine(trace, "list", "fib")
    assert lost["source_state"] == "missing" and str(sonde.directory) in lost["warning"]
    assert costs(lost["lines"], "line") == FIB_LINES

    decoy = sonde.directory / "decoy"
    decoy.mkdir()
    shutil.copy2(moved / "src" / "listing.c", decoy)
    found = routine(trace, "list", "fib", "--source_path=decoy:moved")
    assert (found["source_state"], found["source_path"]) == ("found", f"{moved}/src/listing.c")
    text = trace.text("list", "^fib$", HEAP, "--source_path=decoy")
    assert f"Found at {decoy}/listing.c, by its file name alone" in text and LEAF in text
    from_below = sonde.run(
        ["env", "-C", moved / "src", sonde.path, "list", "fib", HEAP, trace.path]
    )
    assert LEAF in from_below.stdout


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_changed_source_is_said_so(project, compiler):
    trace = project.build("-gdwarf-5", compiler=compiler).record()
    has_md5 = compiler == "clang"
    for text, state in [
        (SOURCE, "found" if has_md5 else "doubtful"),
        ("\ufeff" + SOURCE.replace("\n", "\r\n"), "found" if has_md5 else "doubtful"),
        (SOURCE.replace("n < 2", "n < 3"), "changed" if has_md5 else "doubtful"),
        ("\n" + SOURCE, "changed"),
        (SOURCE[: SOURCE.index("int right")].rstrip(), "changed"),
    ]:
        project.edit(text)
        listed = routine(trace, "list", "fib")
        assert listed["source_state"] == state
        assert costs(listed["lines"], "line") == FIB_LINES
        shown = next(row["text"] for row in listed["lines"] if row["flat"])
        assert shown == (None if state == "changed" else f"        {LEAF}")
        assert ("warning:" in trace.text("list", "^fib$", HEAP)) == (state != "found")

    project.source.unlink()
    os.mkfifo(project.source)
    assert "not a regular file" in routine(trace, "list", "fib")["warning"]


def test_weblist_unfolds_inlined_code_and_instructions(trace):
    rows = Page(trace.text("weblist", "^host$", HEAP)).rows
    *path, call = next(row for row in rows if re.match(r"32MB 32MB \w+ call", row[-1]))
    inner = "free(keep(malloc(2 * LARGE)));"
    assert call.endswith("<malloc@plt>") and path == [
        f". 32MB {line_of('outer();')} outer();",
        f". 32MB inner(); outer listing.c:{line_of('inner();')}",
        f"32MB 32MB {inner} inner listing.c:{line_of(inner)}",
    ]


def test_names_and_source_stay_text(sonde):
    project = Project(sonde, '<img src=x> "$(a)" %s\x1b[2J')
    project.source.write_text(SOURCE.replace("<b>", "<script>\x1b[31m"))
    trace = project.build().record()
    project.binary.unlink()
    for verb in ("list", "disasm", "weblist"):
        text = trace.text(verb, "^host$|<i>", HEAP)
        assert "\x1b" not in text and "\\x1b[2J" in text
    page = Page(text)
    assert page.tags.isdisjoint({"img", "script", "i", "link"})
    assert any(row[-1].endswith("/* <script>\\x1b[31m&amp;</b> */") for row in page.rows)


def test_a_profile_that_go_wrote(sonde, stage):
    binary, path = sonde.directory / "listing", sonde.directory / "heap.pb.gz"
    sonde.run(["go", "build", "-o", binary, stage.sources / "listing.go"])
    with path.open("wb") as out:
        subprocess.run([binary], stdout=out, check=True)
    profile = Trace(sonde, path)

    listed = routine(profile, "list", r"main\.fib")
    assert costs(listed["lines"], "text") == {
        "\t\tleaf()": (0, 8 << 20),
        "\treturn fib(n-1) + fib(n-2)": (0, 8 << 20),
    }
    assert call_costs(routine(profile, "disasm", r"main\.fib")) == [
        ("main.fib", 0, 7 << 20),
        ("main.fib", 0, 7 << 20),
        ("runtime.makeslice", 8 << 20, 8 << 20),
    ]


@pytest.mark.parametrize("flags, base", [([], 0), (["-no-pie"], 0x400000)], ids=["pie", "fixed"])
def test_perf_frame_interrupted_at_its_first_instruction(sonde, stage, flags, base):
    program = stage.build("stages.c", *flags)
    start = int(re.search(r"(\w+) t second_stage", sonde.run(["nm", program]).stdout)[1], 16)
    (sonde.directory / "perf.txt").write_text(
        "stages 7 1.000000: 1000 cpu-clock:\n"
        "\tffffffff81000e46 timer_interrupt+0x16 ([kernel.kallsyms])\n"
        f"\t{start - base:16x} second_stage+0x0 ({program})\n\n"
    )
    text = sonde.run([sonde.path, "disasm", "second_stage", "perf.txt"]).stdout
    assert re.findall(r"1us +(\w+):", text) == [f"{start:x}"], text
