"""The manual's examples run."""

import contextlib
import io
import re
import shlex
import shutil

import pytest
from support import EXAMPLES, ROOT, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    texts = (page.read_text(encoding="utf-8") for page in PAGES)
    found = [x for text in texts for x in re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)]
    assert found
    return found


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.splitlines()[-1][:30])
def test_python_examples_print_what_they_say(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    assert printed.getvalue().splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


@pytest.mark.parametrize("commands", blocks("sh"), ids=lambda commands: commands[:30])
def test_commands_succeed(cli, commands):
    shutil.copytree(EXAMPLES, "examples")
    for command in commands.splitlines():
        assert cli(shlex.split(command)[1:]).status == 0


def test_the_tour_prints_what_the_readme_shows(tmp_path):
    code = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    printed = python(code, EXAMPLES / "tour.py", cwd=tmp_path).stdout
    assert blocks("text")[0] in printed
    assert (tmp_path / "build" / "chart.html").is_file()
