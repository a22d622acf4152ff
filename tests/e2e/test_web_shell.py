"""The overview, and the page around the views: its state, requests, keys and failures."""

import re
import shlex

import pytest
from selenium.webdriver import Keys

from served import Served
from support import wait_until

# Holds back the page's requests until release() is called, and counts those that overlap.
GATE = """
const real = fetch;
const opened = new Promise((resolve) => (window.release = resolve));
let inFlight = 0;
window.mostInFlight = 0;
window.fetch = async (...request) => {
  mostInFlight = Math.max(mostInFlight, ++inFlight);
  await opened;
  return real(...request).finally(() => inFlight--);
};
"""
TYPE = """
const input = document.querySelector(arguments[0]);
input.value = arguments[1];
input.dispatchEvent(new Event("input"));
"""
HOSTILE = "<script>alert(1)</script>'\"; rm"


@pytest.fixture(scope="module")
def trace(stage):
    puppet = [stage.build("puppet.c")]
    return stage.lasting_sonde().record(puppet, "--heap=exact", stdin="hold 1\n", status=7)


@pytest.fixture
def stacks(sonde):
    path = sonde.directory / "my stacks.folded"
    path.write_text("main;parse;scan 50\nmain;parse 30\nmain;emit 20\n")
    return path


def functions(page):
    return set(re.findall(r"\b(?:main|parse|scan|emit)\b", page.text("main table")))


def test_the_findings_are_what_the_text_says(trace):
    summary = trace.json("summary")
    _, outline, *_ = (text := trace.text("summary")).splitlines()
    assert summary["outline"] == outline

    paragraphs = {part.partition(":")[0]: part for part in text.split("\n\n")[1:]}
    paragraphs.pop("warning", None)
    assert {finding["title"] for finding in summary["findings"]} == set(paragraphs)
    for finding in summary["findings"]:
        paragraph = paragraphs[finding["title"]]
        assert paragraph.splitlines()[0] == f"{finding['title']}: {finding['text']}"
        assert all(line["text"][:70] in paragraph for line in finding["lines"])
        assert all(evidence["command"] in paragraph for evidence in finding["evidence"])


def test_findings_are_ranked_and_lead_to_their_evidence(page, sonde, stage):
    trace = sonde.record(
        [stage.instrumented("complains.c"), HOSTILE], "--waits=off", "--heap=exact"
    )
    findings = trace.json("summary")["findings"]
    severities = {finding["subject"]: finding["severity"] for finding in findings}
    assert (findings[0]["subject"], findings[0]["severity"]) == ("messages", "problem")
    assert severities["waits"] == findings[-1]["severity"] == "unmeasured"

    page.serve(trace.path)
    assert page.texts(".verdict") == [finding["text"].replace("`", "") for finding in findings]
    assert HOSTILE in page.text("[data-subject=messages]")
    assert "<script>" in page.text("header h1")
    assert not page.all("[data-subject=waits] a")

    page.click("[data-subject=messages] .verdict a")
    assert page.state == {"view": "messages", "level": "error"}
    page.back().click("[data-subject=heap] a", "Top by peak_space")
    assert page.state == {"view": "top", "sample_index": "peak_space"}
    page.back().click("[data-subject=heap] .function", "main").menu("Entry stacks")
    assert page.state == {"view": "entries", "function": "main", "sample_index": "alloc_space"}


def test_state_survives_back_and_reload(page, stacks):
    page.serve(stacks, "--hide=scan", view="")
    assert page.state == {"view": "flame", "hide": "scan"}
    assert not page.all(".timeline-panel") and "Overview" not in page.texts(".tabs a")

    page.tab("Top").press("f").press("parse")
    assert functions(page) == {"main", "parse"}
    assert page.state["focus"] == "parse"
    assert functions(page.reload()) == {"main", "parse"}
    assert functions(page.click("[data-chip=hide] button")) == {"main", "parse", "scan"}

    assert page.back().state == {"view": "top", "hide": "scan", "focus": "parse"}
    assert page.back().state == {"view": "top", "hide": "scan"}, "five letters are one step"
    assert functions(page) == {"main", "parse", "emit"}


def test_the_command_prints_what_is_shown(page, sonde, stacks):
    page.serve(stacks, view="top", ignore=f"emit|{HOSTILE}|$(touch x)")
    command = page.text(".command code").replace("sonde", shlex.quote(sonde.path), 1)
    printed = sonde.run(["sh", "-c", command]).stdout
    assert set(re.findall(r" (main|parse|scan|emit)$", printed, re.M)) == functions(page)
    assert functions(page) == {"main", "parse", "scan"}
    assert not (sonde.directory / "x").exists()
    page.jump(view="top", noinlines="true", focus="true")
    assert page.text(".command code").startswith("sonde top --noinlines --focus=true ")


def test_a_change_asks_once_for_what_it_affects(page, trace):
    page.serve(trace.path, to="100s").batches()
    assert page.tab("Trace").batches() == [["info"]]
    assert page.tab("Overview").batches() == []
    (batch,) = page.click("[data-chip=range] button").batches()
    assert "summary" in batch
    zoom = page.wheel(".timeline-panel", -300).batches()
    assert zoom and all(batch == ["timeline"] for batch in zoom)


def test_the_newest_state_wins(page, stacks):
    page.serve(stacks, view="top").press("f").batches()
    page.script(GATE)
    for pattern in "parse", "(", "scan", "emit":
        page.script(TYPE, "[name=focus]", pattern)
    page.script("release()")
    assert functions(page.settle()) == {"main", "emit"}
    assert len(page.batches()) == 2
    assert page.script("return mostInFlight") == 1


def test_keys_and_themes(page, trace):
    def brightness():
        color = page.script("return getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", color)[0])

    page.serve(trace.path)
    assert page.press("3").text(".tabs [aria-current]") == "Top"
    assert page.press("[").state["view"] == "flame"
    assert "Next view" in page.press("?").text(".help")
    assert not page.press(Keys.ESCAPE).all(".help")
    assert page.all(".timeline-panel") and not page.press("t").all(".timeline-panel")
    assert page.press("/", "t1", Keys.ESCAPE, "1").state == {"view": "overview"}
    assert page.press("2").state["search"] == "t1"

    assert brightness() > 200
    page.prefer("dark")
    wait_until(lambda: brightness() < 50)
    page.press("T").reload()
    assert brightness() > 200 and not page.all(".timeline-panel")

    height = page.press("t").find(".timeline-panel").size["height"]
    page.drag(".grip", (300, 2), (300, 102))
    assert page.find(".timeline-panel").size["height"] == pytest.approx(height + 100, abs=2)


def test_failures_say_what_to_do(page, trace):
    page.serve(trace.path, view="top", sample_index="zone_time", thread="nobody")
    assert "No thread matches 'nobody'" in page.text()
    page.click("main .empty button", "Clear the range and threads")
    assert "zone" in page.text("main .empty") and not page.all("main table")
    assert "hold" in page.choose("sample_index", "alloc_space").text("main table")

    page.expected_errors += ["net::ERR_"]
    page.server.kill()
    assert "does not answer" in page.tab("Trace").text(".banner")


def test_it_follows_a_recording(page, sonde, puppet):
    def heap():
        return page.text("[data-subject=heap] .verdict")

    def allocated(megabytes):
        return re.match(rf"{megabytes}\.\d\dMiB allocated", heap())

    running = sonde.start_recording(puppet, "--heap=exact", "--listen=127.0.0.1:0")
    served = Served(running)
    running.read("pid")
    running.ask("hold", 1)
    page.open(served.url)
    wait_until(lambda: allocated(16))
    assert page.text(".live [role=status]") == "Live"
    assert "incomplete" in str(served.api("summary")["warnings"])
    assert "incomplete" not in page.text()

    sonde.run([sonde.path, "ctl", running.pid, "mark", "here"])
    wait_until(lambda: page.all(".timeline-label[data-kind=marks]"))

    page.click(".live button", "Pause")
    running.ask("hold", 1)
    wait_until(lambda: served.api("summary")["heap"]["alloc_bytes"] >= 32 << 20)
    page.tab("Top").choose("sample_index", "alloc_space")
    assert "32.00MiB" not in page.text()
    page.click(".live button", "Resume")
    wait_until(lambda: "32.00MiB" in page.text())
    page.press("1")  # A live timeline may gain a track, and move the tabs from under a click.
    wait_until(lambda: allocated(32))

    page.expected_errors += ["net::ERR_"]
    running.finish(7)
    wait_until(lambda: page.text(".live [role=status]") != "Live")
    assert allocated(32)
