"""A trace that the first release recorded, and what that release said of it.

Neither file is ever made again: old traces must open whole, and old keys keep their meaning. A
report may gain keys and reword its sentences. Change an expected figure only if it was wrong.
"""

import json
import shutil
from pathlib import Path

import pytest

import traces

FOLDER = Path(__file__).parent / "version_1"
EXPECTED = json.loads((FOLDER / "reports.json").read_text())


def assert_holds(actual, expected, place):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, place
            assert_holds(actual[key], value, f"{place}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), place
        for index, pair in enumerate(zip(actual, expected)):
            assert_holds(*pair, f"{place}[{index}]")
    else:
        assert actual == expected, place


def test_the_trace_has_every_kind_of_record():
    content = (FOLDER / "version_1.sonde").read_bytes()
    assert content.startswith(traces.HEADER)
    assert traces.kinds(content) == set(range(1, 45))


@pytest.mark.parametrize("command", EXPECTED)
def test_report_says_what_the_first_release_said(sonde, command):
    shutil.copy(FOLDER / "version_1.sonde", sonde.trace.path)
    output = sonde.run([sonde.path, *command.split()]).stdout
    if command.startswith("folded"):
        actual = sorted(output.splitlines())
    elif command.startswith("stats"):
        actual = [json.loads(line) for line in output.splitlines()]
    else:
        actual = json.loads(output)
    assert_holds(actual, EXPECTED[command], command)
