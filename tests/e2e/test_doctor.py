"""`sonde doctor` predicts what a recording will do."""

import json

from support import every_mode, modes


def checks_of(sonde):
    report = json.loads(sonde.run([sonde.path, "doctor", "--json"]).stdout)
    return {check["key"]: check for check in report["checks"]}


@every_mode
def test_findings_match_a_real_recording(sonde, stage):
    checks = checks_of(sonde)
    info = sonde.record([stage.build("chain.c")]).info()
    source = info["cpu"]["source"]
    assert checks["heap"]["available"] == info["processes"][0]["heap_seen"]
    assert checks["cpu_kernel"]["available"] == (source in ("cycles", "clock"))
    if source == "timers":
        assert "timers" in checks["cpu_user"]["detail"]
    else:
        assert checks["cpu_user"]["available"]
    if source == "user_clock":
        assert "perf_event_paranoid" in checks["cpu_kernel"]["remedy"]

    text = sonde.run([sonde.path, "doctor"]).stdout
    assert all(check["title"] in text and check["detail"] for check in checks.values())


@modes("refused")
def test_remedy_names_the_real_obstacle(sonde):
    assert any("seccomp" in (check["remedy"] or "") for check in checks_of(sonde).values())
