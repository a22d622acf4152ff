"""Installs the build under test, through the Makefile but without building it again."""

import os
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("SONDE_BUILD", CHECKOUT / "build")).resolve()


def make(*arguments, status=0):
    command = ["make", "--silent", "--old-file=all", f"BUILD={BUILD}", *arguments]
    done = subprocess.run(
        command, cwd=CHECKOUT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
