"""What a profile, which may name any path, can make a server show."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from protos import message
from served import Served, serve
from support import C_OPTIONS, PATH, PROGRAMS

SECRET = "the secret"
CODE = "the code"
CODE_VERBS = "list", "weblist", "source", "disasm"


def profile_of(files, binary="", build_id="", address=0):
    """Each function, by its name, has one sample at line 1 of its file."""
    texts = {"": 0}

    def text(string):
        return texts.setdefault(str(string), len(texts))

    fields = [(1, message((1, text("samples")), (2, text("count"))))]
    fields.append((3, message((1, 1), (5, text(binary)), (6, text(build_id)), (7, 1))))
    for id_, (name, file) in enumerate(files.items(), 1):
        line = (4, message((1, id_), (2, 1 if file else 0)))
        fields.append((2, message((1, id_), (2, 1))))
        fields.append((4, message((1, id_), (2, 1), (3, address), line)))
        fields.append((5, message((1, id_), (2, text(name)), (4, text(file)))))
    return message(*fields, *((6, string.encode()) for string in texts))


class Yard:
    """A tree that is served, with files round it that are not."""

    def __init__(self, sonde):
        self.sonde = sonde
        self.root = sonde.directory
        self.tree = self.root / "tree"
        self.profile = self.root / "profile.pb"
        for name in "outer.c", "away/far.c", "tree2/twin.c", "tree/.env", "tree/.git/config":
            self.write(name, SECRET)
        self.write("tree/unnamed.c", SECRET)
        self.write("tree/src/own.c", CODE)
        (self.tree / "out.c").symlink_to("../outer.c")
        (self.tree / "door").symlink_to(self.root / "away")
        (self.tree / "env.c").symlink_to(".env")
        (self.tree / "in.c").symlink_to(self.tree / "src/own.c")
        (self.root / "alias").symlink_to("tree")
        os.mkfifo(self.tree / "pipe.c")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")

    def serve(self, profile, *options, directory=None):
        self.profile.write_bytes(profile)
        command = [self.sonde.path, "web", "--no-browser", self.profile, *options]
        return Served(self.sonde.start(["env", "-C", directory or self.tree, *command]))


@pytest.fixture
def yard(sonde):
    return Yard(sonde)


def routine(server, name):
    (only,) = server.api("list", pattern=f"^{name}$")["routines"]
    return only


def suggested(warning):
    return shlex.split(re.search(r"start sonde with (--source-path .*)", warning)[1])


def test_source_under_the_working_directory_is_served_by_any_name(yard):
    files = {
        "absolute": yard.tree / "src/own.c",
        "relative": "src/own.c",
        "moved": "/build/host/src/own.c",
        "linked": yard.tree / "in.c",
        "aliased": yard.root / "alias/src/own.c",
        "roundabout": yard.root / "away/../tree/src/own.c",
    }
    server = yard.serve(profile_of(files))
    for name in files:
        assert [line["text"] for line in routine(server, name)["lines"]] == [CODE], name


def test_nothing_else_is_served_by_any_verb(yard):
    files = {
        "absolute": yard.root / "away/far.c",
        "in_parent": "outer.c",
        "dots": "../outer.c",
        "inner_dots": yard.tree / "src/../../outer.c",
        "prefix": yard.root / "tree2/twin.c",
        "link": yard.tree / "out.c",
        "relative_link": "out.c",
        "linked_folder": "door/far.c",
        "dots_after_link": yard.tree / "door/../outer.c",
        "through_proc": "/proc/self/cwd/../outer.c",
        "through_root": f"/proc/self/root{yard.root}/outer.c",
        "hidden": ".env",
        "hidden_folder": yard.tree / ".git/config",
        "link_to_hidden": "env.c",
    }
    server = yard.serve(profile_of(files))
    for verb in CODE_VERBS:
        reply = server.get(f"/api/{verb}", pattern=".")
        assert reply.status == 200 and SECRET not in reply.text, verb
    for name in files:
        assert routine(server, name)["source_state"] == "withheld", name
    # The guard is the server's: the command line shows a user what is theirs.
    assert SECRET in yard.sonde.run([yard.sonde.path, "list", "^link$", yard.profile]).stdout


def test_only_regular_files_are_opened(yard):
    server = yard.serve(profile_of({"pipe": yard.tree / "pipe.c", "folder": yard.tree / "src"}))
    for name in "pipe", "folder":
        assert "is not a regular file" in routine(server, name)["warning"]


def test_an_answer_does_not_tell_whether_an_outside_file_exists(yard):
    files = {"there": yard.root / "away/far.c", "absent": yard.root / "away/not.c"}
    server = yard.serve(profile_of(files))
    there, absent = (routine(server, name)["warning"] for name in files)
    assert there.replace("far.c", "not.c") == absent


@pytest.mark.parametrize("file", ["away/far.c", "tree/out.c", "tree/.git/config"])
def test_the_suggested_source_path_serves_the_file_and_what_was_served(yard, file):
    profile = profile_of({"wanted": yard.root / file, "own": "src/own.c"})
    server = yard.serve(profile, *suggested(routine(yard.serve(profile), "wanted")["warning"]))
    assert routine(server, "wanted")["lines"][0]["text"] == SECRET
    assert routine(server, "own")["lines"][0]["text"] == CODE


def test_a_source_path_replaces_the_working_directory(yard):
    profile = profile_of({"own": yard.tree / "src/own.c"})
    server = yard.serve(profile, "--source-path", yard.root / "away")
    assert routine(server, "own")["source_state"] == "withheld"


def test_the_root_is_a_source_path_only_if_it_is_given(yard):
    profile = profile_of({"own": yard.tree / "src/own.c"})
    assert routine(yard.serve(profile, directory="/"), "own")["source_state"] == "withheld"
    assert routine(yard.serve(profile, "--source-path=/"), "own")["source_state"] == "found"


def test_a_request_can_neither_move_the_fence_nor_name_a_file(yard):
    server = yard.serve(profile_of({"own": "src/own.c"}))
    for option in "source_path", "trim_path", "tools", "base", "buildid", "output":
        assert server.get("/api/list", pattern="own", **{option: yard.root}).status == 400, option

    # The key of a label becomes the file of a frame.
    reply = server.api("source", pattern=".*", tagroot="unnamed.c")
    states = {each["file"]: each["source_state"] for each in reply["routines"]}
    assert states == {"src/own.c": "found", "unnamed.c": "withheld"}


def tool(*command):
    how = {"check": True, "capture_output": True, "text": True, "env": {"PATH": PATH}}
    return subprocess.run(command, **how).stdout


def test_a_binary_is_disassembled_only_if_it_is_inside_or_known_by_build_id(yard, stage):
    outside = shutil.copy(stage.build("listing.c"), yard.root / "away/program")
    inside = shutil.copy(outside, yard.tree / "program")
    address = int(re.search(r"(\w+) T main\n", tool("nm", outside))[1], 16)
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", outside))[1]

    def body(binary, build_id="", *options):
        server = yard.serve(profile_of({"main": ""}, binary, build_id, address), *options)
        (only,) = server.api("disasm", pattern="main")["routines"]
        assert server.api("source")["bodies"][0]["warning"] == only["warning"]
        return any(each["text"] for each in only["instructions"]), only["warning"]

    assert body(inside) == body(outside, build_id) == (True, None)
    for binary in outside, yard.tree / "door/program":
        is_shown, warning = body(binary)
        assert not is_shown and "is withheld" in warning
    assert body(outside, "", *suggested(warning)) == (True, None)

    is_shown, warning = body(outside, "0123")
    assert not is_shown
    assert warning.replace("program", "nothing") == body(yard.root / "away/nothing", "0123")[1]


def test_a_file_that_only_the_debug_data_names_is_not_served(sonde):
    for name in "listing.c", "common.h":
        shutil.copy(PROGRAMS / name, sonde.directory)
    (sonde.directory / "extra.h").write_text(
        f"NO_FRAME void extra(void) {{ spins = 3; /* {SECRET} */ }}\n"
    )
    source = sonde.directory / "listing.c"
    text = source.read_text().replace(
        "NO_FRAME void inner", '#include "extra.h"\nNO_FRAME void inner'
    )
    source.write_text(text.replace("    outer();", "    outer(), extra();"))
    tool("gcc", *C_OPTIONS, sonde.directory / "listing", source)
    trace = sonde.record([sonde.directory / "listing"], "--frequency=0")

    assert SECRET in trace.text("weblist", "^host$", "--alloc_space")
    page = serve(sonde, trace.path).get("/api/weblist", pattern="^host$", alloc_space="true").text
    assert "inner();" in page and "extra.h:1 (withheld)" in page and SECRET not in page
