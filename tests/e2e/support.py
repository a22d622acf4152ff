"""Builds test programs, runs Sonde on them as a user would, and reads its reports."""

import contextlib
import hashlib
import json
import math
import os
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
INCLUDE = Path(__file__).parents[2] / "include"
IS_ROOT = os.geteuid() == 0
LARGE = 16 << 20  # see programs/common.h
DEFAULT_INTERVAL = 512 << 10
# A fair estimate is further off than this many standard errors about once in a million times.
SIGMAS = 5
# How much CPU time may go astray at the edges of a stretch of work. A timer's sample carries all
# the time since the last one, and on a busy machine a thread misses about one tick in ten, so this
# allows for six misses in a row at 250 Hz.
CPU_EDGE_NS = 30e6
ALLOCATORS = {
    "glibc": "",
    "jemalloc": "libjemalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
    "mimalloc": "libmimalloc.so.2",
}
PATH = "/usr/bin:/bin:/usr/sbin"
C_OPTIONS = "-D_GNU_SOURCE -g -O2 -pthread -fno-builtin -fomit-frame-pointer".split()
C_OPTIONS += ["-fno-optimize-sibling-calls", "-o"]
# Each command is followed by its output and its source.
COMPILERS = {
    ".c": ["gcc", *C_OPTIONS],
    ".cpp": ["g++", *C_OPTIONS],
    ".d": ["gdc", "-g", "-O2", "-o"],
    ".rs": ["rustc", "-g", "-O", "-o"],
    ".java": ["javac", "-d"],
}

# A `before` that gives the command alone a folder of 128 KiB, at /proc/PID/cwd/small.
MOUNT_SMALL = 'mkdir small && mount -t tmpfs -o size=128k,mode=777 small small && exec "$@"'
SMALL_DISK = ["unshare", "--mount", "sh", "-c", MOUNT_SMALL, "-"]

needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")


def modes(*names):
    """Runs a test as each of these users. "refused" is unprivileged, without perf_event_open."""
    cases = [pytest.param(name, marks=[needs_root] if name == "root" else []) for name in names]
    return pytest.mark.parametrize("sonde", cases, indirect=True)


every_mode = modes("root", "unprivileged", "refused")
# For what depends on whether the agent runs timers, and not on privilege.
both_samplers = modes("unprivileged", "refused")
both_heaps = pytest.mark.parametrize("heap", ["--heap=sampled", "--heap=exact"])
# At an interval of one byte, sampling too sees every block of a few dozen bytes or more.
every_block = pytest.mark.parametrize("heap", ["--heap-interval=1", "--heap=exact"])


def wait_until(condition):
    """Returns the first true result. The time limit of the test bounds the wait."""
    while not (result := condition()):
        time.sleep(0.02)
    return result


def process_state(pid):
    """The state letter of a process, or None once it has been reaped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def has_ended(pid):
    return process_state(pid) in (None, "Z")


def sampling_error(blocks, interval=DEFAULT_INTERVAL):
    """The standard error, in bytes, of sampling {size: count} blocks.

    A block is sampled with chance p = 1 - exp(-size / interval) and then weighs size / p, so it
    adds size^2 (1 - p) / p to the variance.
    """
    return math.sqrt(sum(n * size**2 / math.expm1(size / interval) for size, n in blocks.items()))


class Stage:
    """A directory that every user can read, with Sonde and the test programs in it."""

    def __init__(self, path, build):
        self.path = path
        self.sonde = shutil.copy(build / "sonde", path)
        self.agent = shutil.copy(build / "libsonde-agent.so", path)
        self.include = shutil.copytree(INCLUDE, path / "include")
        for library in build.glob("libsonde.so*"):
            shutil.copy(library, path, follow_symlinks=False)
        if (build / "lua").is_dir():
            shutil.copytree(build / "lua", path / "lua")
        self.sources = shutil.copytree(PROGRAMS, path / "programs")

    def build(self, source, *flags, compiler=None):
        """Compiles a file of programs/, once for each set of flags. Tests share the result."""
        source = self.sources / source
        key = hashlib.sha256(repr((source, flags, compiler)).encode()).hexdigest()[:12]
        output = self.path / key / source.stem
        if not output.exists():
            output.parent.mkdir(exist_ok=True)
            tool, *options = COMPILERS[source.suffix]
            command = [compiler or tool, *options, output, source, *flags]
            subprocess.run(command, check=True, env={"PATH": PATH})
        return output

    def instrumented(self, source, *flags, compiler=None):
        """Builds a program that uses sonde.h and libsonde.so."""
        api = [f"-I{self.include}", f"-L{self.path}", f"-Wl,-rpath,{self.path}", "-lsonde"]
        return self.build(source, *flags, *api, compiler=compiler)

    def lasting_sonde(self):
        """For a recording that several tests read. Its directory lasts as long as the stage."""
        directory = Path(tempfile.mkdtemp(dir=self.path))
        directory.chmod(0o777)
        return Sonde(self, "unprivileged", directory)

    def line_of(self, source, statement):
        lines = (self.sources / source).read_text().splitlines()
        return [line.strip() for line in lines].index(statement) + 1

    def library(self, source, *flags):
        return self.build(source, "-shared", "-fPIC", *flags)


class Profile:
    """The output of `sonde folded`: a value for each stack, root first."""

    def __init__(self, stacks):
        self.stacks = stacks

    @classmethod
    def parse(cls, text):
        stacks = {}
        for line in text.splitlines():
            names, _, value = line.rpartition(" ")
            stack = tuple(names.split(";"))
            stacks[stack] = stacks.get(stack, 0) + int(value)
        return cls(stacks)

    def __repr__(self):
        largest = sorted(self.stacks.items(), key=lambda item: -item[1])[:12]
        return "\n".join(f"{';'.join(stack)[-300:]} {value}" for stack, value in largest)

    def where(self, accepts):
        return Profile({stack: value for stack, value in self.stacks.items() if accepts(stack)})

    def through(self, *path):
        """The stacks in which these functions call each other directly."""
        size = len(path)
        return self.where(lambda stack: any(stack[i:][:size] == path for i in range(len(stack))))

    def without(self, *names):
        return self.where(set(names).isdisjoint)

    @property
    def total(self):
        return sum(self.stacks.values())

    @property
    def names(self):
        return {name for stack in self.stacks for name in stack}

    def cum(self, *path):
        return self.through(*path).total

    def flat(self, *path):
        """The value of the stacks that end in this path."""
        return self.where(lambda stack: stack[::-1][: len(path)] == path[::-1]).total


@dataclass
class Outcome:
    """How a command ended."""

    status: int
    stdout: str
    stderr: str

    @property
    def facts(self):
        """The "name number" lines of a test program."""
        return {name: int(value) for name, value in map(str.split, self.stdout.splitlines())}


class Trace:
    """A trace file, seen through the reports. `run` is the outcome of recording it."""

    def __init__(self, sonde, path, run=None):
        self.sonde = sonde
        self.path = path
        self.run = run

    def attempt(self, verb, *options):
        return self.sonde.run([self.sonde.path, verb, *options, self.path], status=None)

    def text(self, verb, *options):
        outcome = self.attempt(verb, *options)
        assert outcome.status == 0, outcome.stderr
        return outcome.stdout

    def json(self, verb, *options):
        return json.loads(self.text(verb, "--json", *options))

    def profile(self, measure, *options):
        return Profile.parse(self.text("folded", f"--sample_index={measure}", *options))

    def info(self):
        return self.json("info")

    def await_value(self, measure, function, value):
        """Waits until a trace that is still being written shows this much in a function."""
        wait_until(lambda: self.attempt("folded", f"--sample_index={measure}").status == 0)
        wait_until(lambda: self.profile(measure).flat(function) == value)

    def allocations(self, pattern):
        return sorted(self.json("allocs", pattern)["allocations"], key=lambda a: a["alloc_ns"])


class Running:
    """A command in progress, in a process group of its own."""

    def __init__(self, command, errors, **options):
        self.errors = errors
        with errors.open("w") as stderr:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                start_new_session=True,
                text=True,
                errors="replace",
                **{
                    "stdin": subprocess.PIPE,
                    "stdout": subprocess.PIPE,
                    "stderr": stderr,
                    **options,
                },
            )
        self.pid = self.process.pid

    def read(self, name):
        line = self.process.stdout.readline()
        assert line.startswith(f"{name} "), (line, self.errors.read_text())
        return int(line.split()[1])

    def send(self, name, number):
        print(name, int(number), file=self.process.stdin, flush=True)

    def ask(self, name, number):
        """Has programs/puppet.c carry out a command."""
        self.send(name, number)
        return self.read(name)

    def finish(self, status=0, stdin=None):
        """Ends its input and waits for it. A `status` of None accepts any."""
        stdout, _ = self.process.communicate(stdin)
        outcome = Outcome(self.process.returncode, stdout, self.errors.read_text(errors="replace"))
        assert status in (None, outcome.status), outcome.stderr
        return outcome

    def kill(self):
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()


class Sonde:
    """Runs commands as one kind of user, in a directory of the test's own."""

    def __init__(self, stage, mode, directory):
        self.path = stage.sonde
        self.mode = mode
        self.directory = directory
        self.trace = Trace(self, directory / "recording.sonde")
        self.started = []
        self.launcher = []
        if IS_ROOT and mode != "root":
            self.launcher += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        if mode == "refused":
            self.launcher.append(stage.build("refuse_perf.c"))

    def start(self, command, env=None, before=(), **options):
        """`before` is a command that prepares the ground, and runs with the suite's privileges."""
        base = {"PATH": PATH, "HOME": str(self.directory), "LC_ALL": "C.UTF-8"}
        running = Running(
            [*before, *self.launcher, *command],
            self.directory / f"stderr-{len(self.started)}",
            cwd=self.directory,
            env={**base, **(env or {})},
            **options,
        )
        self.started.append(running)
        return running

    def run(self, command, status=0, stdin=None, **options):
        return self.start(command, **options).finish(status, stdin)

    def recorder(self, command, *options):
        """The command line that records `command`."""
        return [self.path, "record", "--quiet", *options, "--", *command]

    def record(self, command, *options, **how):
        return Trace(self, self.trace.path, self.run(self.recorder(command, *options), **how))

    def start_recording(self, command, *options, **how):
        return self.start(self.recorder(command, *options), **how)
