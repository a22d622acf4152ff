"""The recorder lets go of files that no process uses any more, and still has their names."""

import contextlib
import itertools
import os
import shutil
from pathlib import Path

from support import LARGE, Trace, both_samplers, modes, wait_until


def open_files(recorder, directory):
    """The numbered files of `directory` that the recorder has open."""
    numbers = set()
    for link in Path(f"/proc/{recorder.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            path = Path(os.readlink(link).removesuffix(" (deleted)"))
            if path.parent == directory and path.name.isdigit():
                numbers.add(int(path.name))
    return numbers


def traces(sonde):
    return sorted(sonde.directory.glob("recording*.sonde"))


class Host:
    def __init__(self, sonde, stage, *options):
        self.directory = sonde.directory
        self.running = sonde.start_recording([stage.build("plugins.c")], *options)
        self.fillers = [stage.library("plugin.c", "-DWORK=filler", o) for o in ("-O1", "-O2")]
        self.numbers = itertools.cycle(range(100, 4000))
        self.filler_runs = 0

    def do(self, number, *verbs, file=None):
        if file:
            (self.directory / str(number)).unlink(missing_ok=True)
            shutil.copy(file, self.directory / str(number))
        for verb in verbs:
            self.running.ask(verb, number)

    def holds(self, *numbers):
        return open_files(self.running, self.directory) & set(numbers)

    def churn_until(self, condition):
        """Opening many files brings the recorder's sweeps forward."""

        def churn():
            for filler in self.fillers * 10:
                self.do(next(self.numbers), "load", "run", "unload", file=filler)
                self.filler_runs += 1
            return condition()

        wait_until(churn)


@both_samplers
def test_unloaded_plugins_are_closed_and_keep_their_names(sonde, stage):
    first, second, kept = (
        stage.library("plugin.c", f"-DWORK={name}") for name in ("first", "second", "kept")
    )
    host = Host(sonde, stage, "--segment-size=1")
    host.do(1, "load", "run", file=first)
    host.do(2, "load", "run", file=first)
    host.do(3, "load", file=kept)
    wait_until(lambda: len(host.holds(1, 2)) == 2)
    host.do(1, "unload")
    host.do(2, "unload")
    host.churn_until(lambda: not host.holds(1, 2))
    segments = sonde.trace.info()["segments"]
    host.churn_until(lambda: sonde.trace.info()["segments"] > segments + 1)

    host.do(1, "load", "run", "unload", file=second)  # another file has taken the path
    host.do(2, "load", "run", "unload")  # the same one comes back
    host.do(3, "run")
    host.running.finish()

    live = sonde.trace.profile("inuse_space")
    runs = {"first": 3, "second": 1, "kept": 1, "filler": host.filler_runs}
    assert {name: live.flat("plugin_run", name) / LARGE for name in runs} == runs


@modes("unprivileged")
def test_a_mapped_file_stays_open_without_its_path(sonde, stage):
    host = Host(sonde, stage)
    host.do(1, "load", file=stage.library("plugin.c", "-DWORK=kept"))
    host.do(2, "load", file=host.fillers[0])
    wait_until(lambda: len(host.holds(1, 2)) == 2)
    host.do(1, file=stage.library("plugin.c", "-DWORK=second"))
    host.do(2, "unload")
    host.churn_until(lambda: not host.holds(2))
    host.do(1, "run")
    host.running.finish()
    allocated = sonde.trace.profile("alloc_space")
    assert allocated.flat("plugin_run", "kept") == LARGE and "second" not in allocated.names


@modes("unprivileged")
def test_programs_that_have_ended_are_closed(sonde, stage):
    host = Host(sonde, stage)
    host.do(1, "spawn", file="/usr/bin/true")
    wait_until(lambda: host.holds(1))
    while host.holds(1):
        host.do(next(host.numbers), "spawn", file="/usr/bin/true")
    host.running.finish()
    assert not [text for text in sonde.trace.info()["warnings"] if "names" in text]


@modes("unprivileged")
def test_later_files_name_the_blocks_of_a_plugin_that_is_gone(sonde, stage):
    host = Host(sonde, stage, "--rotate=200ms")
    host.do(1, "load", "run", "unload", file=stage.library("plugin.c", "-DWORK=first"))
    wait_until(lambda: host.holds(1))
    host.do(1, file=stage.library("plugin.c", "-DWORK=second"))
    host.churn_until(lambda: not host.holds(1))
    count = len(traces(sonde))
    wait_until(lambda: len(traces(sonde)) > count + 1)
    host.running.finish()
    live = Trace(sonde, traces(sonde)[-1]).profile("inuse_space")
    assert live.flat("plugin_run", "first") == LARGE
