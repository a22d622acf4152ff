"""Profiles without names get them from the right local binary, and from no other."""

import shutil
import subprocess

import pytest
from support import Profile

PROFILER = ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=cpu.prof"]


def profile_copy(sonde, program):
    """Has gperftools profile a copy of the program, which the test may then move or replace."""
    copy = shutil.copy(program, sonde.directory / "stages")
    sonde.run([*PROFILER, copy, 100, 100])
    return copy


def folded(sonde, *arguments, **how):
    run = sonde.run([sonde.path, "folded", *arguments], **how)
    return Profile.parse(run.stdout), run.stderr


def has_names(profile):
    return profile.cum("main", "first_stage") > 0 and profile.cum("main", "second_stage") > 0


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-fuse-ld=lld"]], ids=["pie", "fixed", "lld"])
def test_binaries_are_found_by_path_operand_and_search_path(sonde, stage, flags):
    copy = profile_copy(sonde, stage.build("stages.c", *flags))
    named, _ = folded(sonde, "cpu.prof")
    assert has_names(named) and named.cum("first_stage", "burn_ms") > 0
    assert not has_names(folded(sonde, "-symbolize=none", "cpu.prof")[0])
    assert "burn_ms" not in folded(sonde, "-symbolize=fastlocal", "cpu.prof")[0].names

    (sonde.directory / "elsewhere").mkdir()
    moved = shutil.move(copy, sonde.directory / "elsewhere")
    nameless, told = folded(sonde, "cpu.prof")
    assert nameless.total == named.total and not has_names(nameless)
    assert str(copy) in told and "PPROF_BINARY_PATH" in told
    assert folded(sonde, moved, "cpu.prof")[0].stacks == named.stacks
    search = {"PPROF_BINARY_PATH": "/nowhere:elsewhere"}
    assert folded(sonde, "cpu.prof", env=search)[0].stacks == named.stacks


def test_another_build_id_is_never_used(sonde, stage):
    program = stage.build("stages.c", "-Wl,--build-id=0x0123456789abcdef")
    twin = stage.build("stages.c", "-Wl,--build-id=0xfedcba9876543210")
    copy = profile_copy(sonde, program)
    options = ["-symbolize=none", "-buildid=0123456789abcdef", "-output=cpu.pb.gz"]
    sonde.run([sonde.path, "-proto", *options, "cpu.prof"])
    assert has_names(folded(sonde, "cpu.pb.gz")[0])

    shutil.copy(twin, copy)
    for arguments in ["cpu.pb.gz"], [twin, "cpu.pb.gz"], ["-symbolize=force", "cpu.pb.gz"]:
        profile, told = folded(sonde, *arguments)
        assert "first_stage" not in profile.names and "build id differs" in told

    (sonde.directory / "store/01").mkdir(parents=True)
    debug = sonde.directory / "store/01/23456789abcdef.debug"
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    assert has_names(folded(sonde, "cpu.pb.gz", env={"PPROF_BINARY_PATH": "store"})[0])


def test_without_a_build_id_a_file_of_another_size_is_not_used(sonde, stage):
    copy = profile_copy(sonde, stage.build("stages.c"))
    shutil.copy(stage.build("stages.c", "-falign-functions=4096"), copy)
    profile, told = folded(sonde, "cpu.prof")
    assert "first_stage" not in profile.names and "not the file that was profiled" in told


def test_without_a_build_id_a_file_whose_calls_have_moved_is_not_used(sonde, stage):
    copy = profile_copy(sonde, stage.build("stages.c"))
    shutil.copy(stage.build("stages.c", "-fpatchable-function-entry=11"), copy)
    for arguments in ["cpu.prof"], [copy, "cpu.prof"]:
        profile, told = folded(sonde, *arguments)
        assert "first_stage" not in profile.names and "calls are at other addresses" in told
