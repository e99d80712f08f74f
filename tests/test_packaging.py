"""The package works once installed, away from the checkout and its sql/ folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation"]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_copy(origin, tmp_path):
    if origin == "wheel":
        subprocess.check_call([*PIP, "wheel", *ALONE, "--wheel-dir", tmp_path, ROOT])
        package = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    site = tmp_path / "site"
    subprocess.check_call([*PIP, "install", *ALONE, "--target", site, package])

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, text=True
        )

    assert python("-c", "from eb_sql.templates import *; print(SQL_ROOT)").startswith(str(site))
    assert "The top ten by shrunken rate" in python(site / "bin" / "eb-sql", "demo")
    (tmp_path / "in.csv").write_text("x,n\n1,2\n450,1000\n90,400\n")
    scored = python("-m", "eb_sql", "rate", "in.csv", "--successes", "x", "--trials", "n")
    assert scored.splitlines()[2].startswith("450,1000,0.45,0.44")
