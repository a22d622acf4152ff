"""One recording of programs/subjects.c, for the tests that only read it."""

import functools
import json

from support import wait_until

MARKUP = '<script>"; rm'
ROUNDS = 150


@functools.cache
def record_subjects(stage):
    sonde = stage.lasting_sonde()
    trace = sonde.trace

    def answer(verb):
        outcome = trace.attempt(verb, "--json")
        return json.loads(outcome.stdout) if outcome.status == 0 else {}

    def has_holder():
        return any(row["holders"] for row in answer("waits").get("waits", []))

    def has_ledgers():
        processes = answer("memory").get("processes", [])
        return sum(sum(bool(at["ledger"]) for at in p["series"]) > 3 for p in processes) == 2

    program = stage.instrumented("subjects.c", "-g0")  # so that symbols name the functions
    options = ["--heap=exact", "--memory-interval=50ms"]
    running = sonde.start_recording([program], *options)
    try:
        running.read("ready")
        sonde.run([sonde.path, "ctl", running.pid, "mark", MARKUP])
        wait_until(has_holder)
        wait_until(has_ledgers)
        running.finish()
    finally:
        running.kill()
    return trace
