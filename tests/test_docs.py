"""Run the examples of each page in order, and compare what they print with what the page shows."""

import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import eb_sql
from tests import shared

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"^```(sql|python|console)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE
)


def printed(language, code, namespace):
    if language == "sql":
        return namespace["con"].execute(code).df().to_string(index=False)
    if language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(code, namespace)
        return output.getvalue()
    commands = re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.MULTILINE)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(
        ["bash", "-eo", "pipefail", "-c", "\n".join(commands)],
        env={**os.environ, "PATH": path},
        text=True,
    )


def link_real_data(text):
    names = set(re.findall(r"(\w+)\.csv", text))
    for name in names & set(shared.DATASETS):
        Path(f"{name}.csv").symlink_to(shared.path(f"csv/{name}.csv"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    link_real_data(text)
    namespace = {"con": eb_sql.connect()}
    for language, code, shown in EXAMPLE.findall(text):
        output = printed(language, code, namespace)
        if shown:
            assert output.split() == shown.split(), output
