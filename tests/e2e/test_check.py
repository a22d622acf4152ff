"""`sonde check` fails for growth, and not for noise."""

import json

import pytest

STEADY = {"parse": 40_000, "layout": 30_000, "paint": 20_000, "rare": 40}


def check(sonde, old, new, *options):
    for name, counts in ("old", old), ("new", new):
        lines = [f"main;{function} {count}\n" for function, count in counts.items()]
        (sonde.directory / name).write_text("".join(lines))
    run = sonde.run([sonde.path, "check", "--json", "--base", "old", "new", *options], status=None)
    grown = [row["name"] for row in json.loads(run.stdout)["functions"]]
    assert run.status == (1 if grown else 0)
    return grown


@pytest.mark.parametrize(
    "changes, options, grown",
    [
        ({}, [], []),
        ({"paint": 22_000}, [], ["paint"]),
        ({"paint": 22_000}, ["--max-growth", "15%"], []),
        ({"paint": 20_400}, ["--max-growth=0", "--nodefraction=0"], []),  # 2 standard errors
        ({"rare": 60}, ["--nodefraction=0"], []),
        ({"parse": 20_000, "fresh": 5_000, "layout": 40_000}, [], ["layout", "fresh"]),
        ({"paint": 30_000}, ["--cum"], ["main", "paint"]),
        ({"paint": 30_000}, ["--ignore=paint"], []),
    ],
)
def test_growth_must_pass_both_the_limit_and_the_noise(sonde, changes, options, grown):
    assert check(sonde, STEADY, {**STEADY, **changes}, *options) == grown


def test_recordings_differ_only_where_the_program_does(sonde, stage):
    """The program spends its time by its own CPU clock, so the machine's speed has no say."""
    program = stage.build("stages.c")
    for name, second_ms in ("old", 200), ("same", 200), ("new", 600):
        sonde.run([sonde.path, "record", "-q", "-o", name, "--", program, 200, second_ms])
    same = sonde.run([sonde.path, "check", "--base", "old", "same"], status=None)
    assert same.status == 0 and "Passed" in same.stdout, same
    failed = sonde.run(
        [sonde.path, "check", "--base", "old", "new", "--max-growth", "5%"], status=1
    )
    assert "second_stage" in failed.stdout and "first_stage" not in failed.stdout


def test_objects_of_a_sampled_heap_have_the_noise_of_their_samples(sonde):
    def status(old, new):
        for name, hits in ("old", old), ("new", new):
            counts = f"{hits}: {hits * 16} [{hits}: {hits * 16}]"
            text = f"heap profile: {counts} @ heap_v2/524288\n{counts} @ 0x1000\n"
            (sonde.directory / name).write_text(text)
        command = [sonde.path, "check", "-inuse_objects", "--base", "old", "new"]
        return sonde.run(command, status=None).status

    assert (status(10, 14), status(1000, 1400)) == (0, 1)


@pytest.mark.parametrize(
    "old, new, status",
    [
        ({"a": 9000, "b": 6000}, {"a": 10800, "b": 7200}, 0),
        ({"a": 9000, "b": 6000}, {"a": 18000, "b": 12000}, 1),
        ({"a": 9000, "b": 6000}, {"a": 9000, "b": 7200}, 1),
        ({"a": 9000, "b": 40}, {"a": 10800, "b": 40}, 1),
    ],
)
def test_only_a_small_slowdown_of_separate_functions_is_the_machines(sonde, old, new, status):
    for name, counts in ("old", old), ("new", new):
        sample = "app 1 1.0: 1000000 cpu-clock:\n\t1 {} (app)\n\t2 main (app)\n\n"
        text = "".join(sample.format(function) * count for function, count in counts.items())
        (sonde.directory / name).write_text(text)
    sonde.run([sonde.path, "check", "--base", "old", "new"], status=status)


def test_check_needs_a_base(sonde):
    assert "--base" in sonde.run([sonde.path, "check", "new"], status=2).stderr
