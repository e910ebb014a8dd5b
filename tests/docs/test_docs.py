"""The docs' examples run, and their references are complete."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import click
import pytest

import vfr
from support.portraits import COLLINS, HOPPER, portrait, scene, write_clip, write_photo
from support.processes import finish, start
from vfr.cli import vfr as command_line

ROOT = Path(__file__).resolve().parents[2]


def reviewed(line, folder):
    """The page that this line serves."""
    server = start("-m", *shlex.split(line), "--no-browser", cwd=folder)
    try:
        with urlopen(server.stdout.readline().strip()) as page:
            return page.read().decode()
    finally:
        server.terminate()
        assert finish(server).returncode == 0


def test_the_guide(networks, tmp_path, tmp_path_factory, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("footage").mkdir()
    write_clip("footage/talk.mp4", lambda time: scene((HOPPER if time < 1.5 else COLLINS, 320, 180, 120)), 2)
    write_clip("footage/panel.mp4", lambda _: scene((HOPPER, 170, 180, 100, 9), (COLLINS, 470, 180, 90)), 1.5)
    write_photo(Path("photos/collins.jpg"), portrait(COLLINS))
    write_photo(Path("photos/hopper.jpg"), portrait(HOPPER))

    said, names = {}, {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/guide.md").read_text(), re.DOTALL):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            if line.startswith("vfr review"):
                said[line] = reviewed(
                    line, shutil.copytree(tmp_path, tmp_path_factory.mktemp("copy") / "guide")
                )
                continue
            done = subprocess.run([sys.executable, "-m", *shlex.split(line)], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            said[line] = done.stdout + done.stderr

    assert "<title>vfr review</title>" in said["vfr review people.vfr footage"]
    assert "4 appearances: 4 named" in said["vfr identify people.vfr footage --index people.index"]
    assert f"looks like '{HOPPER}'" in said["vfr enroll people.vfr photos/hopper.jpg --name Hopper"]
    assert Path("collins.csv").read_text().count(COLLINS) == 2
    assert f"named {HOPPER}\n" in capsys.readouterr().out
    assert list(vfr.Gallery("people.vfr")) == [HOPPER]
    assert len(vfr.cluster(index="people.index")) == 2

    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/review.md").read_text(), re.DOTALL)[1].replace(
            "people.vfr", "new.vfr"
        ),
        {},
    )
    assert list(vfr.Gallery("new.vfr")) == [HOPPER]


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs/api.md").read_text()
    members = [
        name
        for kind in (vfr.Gallery, vfr.Stream, vfr.Archive, vfr.Index)
        for name in vars(kind)
        if not name.startswith("_")
    ]
    assert [name for name in (*vfr.__all__, *members) if not re.search(rf"[`.]{name}\b", page)] == []


COMMANDS = command_line.commands | {
    f"{group} {name}": command
    for group in ("gallery", "index")
    for name, command in command_line.commands[group].commands.items()
}
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def options_of(name):
    return {option.opts[0] for option in COMMANDS[name].params if isinstance(option, click.Option)} - {
        "--version"
    }


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def table_under(heading):
    """The cells of the first table under a heading of docs/commands.md."""
    section = (ROOT / "docs/commands.md").read_text().partition(f"\n## {heading}\n")[2]
    return [row.split("|")[1:] for row in re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()[2:]]


def test_the_docs_give_each_command_exactly_its_options():
    given = {name: set() for name in COMMANDS}
    for name in ("enroll", "review"):
        for options, *_ in table_under(name):
            given[name] |= options_in(options)
    for options, commands, *_ in table_under("identify, find and cluster"):
        for name in ("identify", "find", "cluster"):
            if name in commands or commands.strip() == "all":
                given[name] |= options_in(options)
    for group in ("gallery", "index"):
        for command, options, *_ in table_under(group):
            given[f"{group} {re.search('[a-z]+', command)[0]}"] = options_in(options)
    given["evaluate"] = options_in((ROOT / "docs/evaluation.md").read_text())
    assert given == {name: options_of(name) for name in COMMANDS}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_line_has_real_options(page):
    lines = re.findall(r"(?:^|`)vfr ((?:gallery |index )?\w+) ([^`#\n]*)", page.read_text(), re.MULTILINE)
    assert [line for line in lines if line[0] in COMMANDS and options_in(line[1]) - options_of(line[0])] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
