"""The real command line."""

import json
import os
import re
import subprocess
import sys

import pytest

from support.portraits import COLLINS, HOPPER, scene, write_clip, write_people

METHOD = "auto" if "VFR_MODELS" in os.environ else "exemplar"


def vfr(*arguments, cwd):
    return subprocess.run([sys.executable, "-m", "vfr", *arguments], cwd=cwd, capture_output=True, text=True)


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    write_people(folder / "people")
    write_clip(folder / "a.mp4", lambda time: scene((HOPPER if time < 1 else COLLINS, 320, 180, 130)), 2)
    done = vfr("enroll", "g.vfr", "people", "--method", METHOD, cwd=folder)
    assert (done.returncode, done.stdout) == (
        0,
        f"{COLLINS}: 1 exemplar from 1 source\n{HOPPER}: 1 exemplar from 1 source\n",
    )
    return folder


@pytest.mark.parametrize("gallery", ["g.vfr", "people"])
def test_identify_prints_one_object_a_line(folder, gallery):
    done = vfr("identify", gallery, "a.mp4", "--json", "--method", METHOD, cwd=folder)
    first, second = objects(done)
    assert list(first) == ["source", "track", "status", "name", "start", "end", "confidence", "candidates"]
    assert [(one["source"], one["status"], one["name"]) for one in (first, second)] == [
        ("a.mp4", "named", HOPPER),
        ("a.mp4", "named", COLLINS),
    ]
    assert [first["start"], first["end"], second["start"], second["end"]] == pytest.approx(
        [0, 1, 1, 2], abs=0.1
    )
    assert [one["name"] for one in first["candidates"]] == [HOPPER, COLLINS]
    assert done.returncode == 0
    assert "2 appearances: 2 named" in done.stderr
    assert "false names" in done.stderr


def test_bad_inputs_get_a_line_each_and_the_rest_is_done(folder, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("text")
    bad = ["missing.mp4", str(tmp_path / "empty.mp4"), str(tmp_path / "text.mp4")]
    done = vfr("identify", "g.vfr", *bad, "a.mp4", "--only", COLLINS, cwd=folder)
    assert done.returncode == 1
    assert [line.split(": ")[:2] for line in done.stderr.splitlines()[:-1]] == [
        ["error", name] for name in bad
    ]
    heading, row = done.stdout.splitlines()
    assert heading.split() == ["START", "END", "NAME", "SCORE", "BY", "CHANCE", "SOURCE"]
    assert re.search(rf"0:00:02.00  {COLLINS} +[01]\.\d\d +1 in [\d,]+\+? +a.mp4", row)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("identify none.vfr a.mp4", 1, "none.vfr: no such gallery"),
        ("identify a.mp4 g.vfr", 1, "a.mp4: not a vfr gallery"),
        ("enroll a.mp4 people", 1, "a.mp4: not a vfr gallery"),
        ("gallery list none.vfr", 1, "none.vfr: no such gallery"),
        ("gallery remove none.vfr a", 1, "none.vfr: no such gallery"),
        ("gallery remove g.vfr a", 1, "nobody is called 'a'"),
        ("identify g.vfr a.mp4 --only a", 1, "called 'a'"),
        ("identify g.vfr", 2, "Missing argument"),
        ("identify g.vfr a.mp4 --start 5 --end 0:03", 2, "start must come first"),
        ("identify g.vfr a.mp4 --start soon", 2, "not seconds"),
        ("identify g.vfr a.mp4 --false-name-rate 1", 2, "not in the range"),
        ("enroll g.vfr a.mp4 --at 1", 2, "--name"),
        ("enroll g.vfr people --method graph", 2, "vfr gallery convert"),
    ],
)
def test_mistakes_are_explained_and_change_nothing(folder, arguments, status, message):
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    done = vfr(*arguments.split(), cwd=folder)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == before


def test_a_name_cannot_steer_the_terminal(folder, tmp_path):
    (tmp_path / "g.vfr").write_bytes((folder / "g.vfr").read_bytes())
    name = "\x1b[2J[red]x\ny\N{RIGHT-TO-LEFT OVERRIDE}"
    renamed = vfr("gallery", "rename", "g.vfr", HOPPER, name, cwd=tmp_path)
    listed = vfr("gallery", "list", "g.vfr", cwd=tmp_path)
    for text in (
        renamed.stderr,
        listed.stdout,
        vfr("identify", "g.vfr", folder / "a.mp4", cwd=tmp_path).stdout,
    ):
        assert r"\x1b[2J[red]x\ny\u202e" in text
    assert [one["name"] for one in objects(vfr("gallery", "list", "g.vfr", "--json", cwd=tmp_path))] == [
        name,
        COLLINS,
    ]


def test_help_imports_nothing_heavy_and_identify_no_estimators(folder):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "vfr", *arguments]
        lines = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stderr.splitlines()
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}

    assert imported("--help") & {"click", "numpy", "cv2", "av", "onnxruntime"} == {"click"}
    assert imported("identify", "g.vfr", "a.mp4") & {
        "av",
        "sklearn",
        "scipy",
        "matplotlib",
        "huggingface_hub",
    } == {"av"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_long_work_shows_a_bar_on_a_terminal_and_leaves_the_results_alone(folder, tmp_path):
    for number in range(40):
        (tmp_path / f"{number}.mp4").write_bytes((folder / "a.mp4").read_bytes())
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "vfr", "identify", "g.vfr", tmp_path, "--json", "--threads", "1"]
    shown = b""
    with open(tmp_path / "out", "w") as out, open(screen, "rb", buffering=0) as reading:  # noqa: PTH123
        process = subprocess.Popen(
            command, cwd=folder, stdout=out, stderr=terminal, env=os.environ | {"TERM": "xterm"}
        )
        while b"appearances" not in shown and process.poll() in (None, 0):
            shown += reading.read(4096)
        assert process.wait() == 0
    os.close(terminal)
    assert b"Identifying" in shown
    assert len([json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]) == 80
