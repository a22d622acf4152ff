"""Fixtures. $SONDE_BUILD names the build directory to test."""

import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "browser", "installation")

from browser import Page, start_chromium  # noqa: E402
from installation import BUILD, make  # noqa: E402
from support import Sonde, Stage  # noqa: E402

TIME_LIMIT_S = 120


@pytest.fixture(scope="session")
def stage():
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with tempfile.TemporaryDirectory(prefix="sonde-e2e-") as path:
        os.chmod(path, 0o755)
        yield Stage(Path(path), BUILD)


@pytest.fixture(scope="session")
def prefix(stage):
    """An installation that has been moved since, to a path with a space."""
    make("install", f"PREFIX={stage.path}/first")
    return (stage.path / "first").rename(stage.path / "moved prefix")


@pytest.fixture
def sonde(request, stage):
    """Sonde for an unprivileged user, unless the test names its modes."""
    directory = Path(tempfile.mkdtemp(dir=stage.path))
    directory.chmod(0o777)
    instance = Sonde(stage, getattr(request, "param", "unprivileged"), directory)
    yield instance
    for running in instance.started:
        running.kill()
    shutil.rmtree(directory)


@pytest.fixture(scope="session")
def chromium():
    with tempfile.TemporaryDirectory(prefix="sonde-chromium-", ignore_cleanup_errors=True) as path:
        driver = start_chromium(path)
        yield driver
        driver.quit()


@pytest.fixture
def page(chromium, sonde):
    instance = Page(chromium, sonde)
    yield instance
    instance.close()


@pytest.fixture
def puppet(stage):
    return [stage.build("puppet.c")]


@pytest.fixture(autouse=True)
def time_limit():
    """Turns a hang into a failure."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"not done after {TIME_LIMIT_S} s"))
    signal.alarm(TIME_LIMIT_S)
    yield
    signal.alarm(0)
