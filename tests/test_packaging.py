"""The project installs outside its checkout, and runs from there."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT, require
from tests.support import values


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, "-q", "--no-deps", "--no-build-isolation"], check=True)


def wheel(folder):
    pip("wheel", ROOT, "-w", folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    require(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs(tmp_path, source):
    site = tmp_path / "site"
    pip("install", source(tmp_path), "--target", site)

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True).stdout

    assert str(site) in run(sys.executable, "-c", "import xl_regress; print(xl_regress.__file__)")
    program = next(site.glob("*/xl-regress*"))
    run(program, "demo")
    run(program, "fit", "wheat.xlsx", "--y", "C1:C9", "--x", "B1:B9", "-o", "out.xlsx")
    run(program, "addin", "build", "-o", "built.xlam")
    assert values(tmp_path / "out.xlsx", "Regression")["B18"].value == pytest.approx(0.11190476)
    assert (tmp_path / "built.xlam").stat().st_size > 10_000
