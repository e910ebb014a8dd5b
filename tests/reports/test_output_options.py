"""The command line's options that write files."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

import vfr
from support.galleries import sql
from support.portraits import HOPPER, scene, write_photo
from support.streams import http_server, send_broadcast, send_file
from support.video import variant

BLUR = "--blur" if "VFR_MODELS" in os.environ else "--blur --detector viola-jones"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_pictures_add_nothing_to_the_results(tmp_path, command, gallery, talk):
    files = "--output", "a.jsonl", "--report", "a.html", "--annotate", "a.mp4"
    assert command("identify", gallery.path, talk, *files).stdout == ""
    assert names_in(tmp_path) == ["a.html", "a.jsonl", "a.mp4"]
    written = records((tmp_path / "a.jsonl").read_text())
    plain = [one.to_dict() for one in vfr.identify(gallery, talk)]
    assert [(one["name"], list(one)) for one in written] == [(one["name"], list(one)) for one in plain]


def test_cluster_writes_a_sheet_and_subtitles(tmp_path, command, gallery, talk):
    command("cluster", talk, "--gallery", gallery.path, "--sheet", "a.png", "-o", "a.vtt")
    assert names_in(tmp_path) == ["a.png", "a.vtt"]
    assert sorted((tmp_path / "a.vtt").read_text().split("\n\n")[-2].splitlines()[1:]) == [HOPPER, "Group 1"]


def test_blur_keeps_the_named(tmp_path, command, gallery, talk):
    span = "--start", "1", "--end", "1.7"
    command("identify", gallery.path, talk, "--annotate", "a.mkv", *BLUR.split(), "--keep", HOPPER, *span)
    assert [one.name for one in vfr.identify(gallery, tmp_path / "a.mkv")] == [HOPPER]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("identify G a.mp4 --blur", "--blur needs --annotate"),
        ("identify G a.mp4 --annotate o.mp4 --keep a", "--keep needs --blur"),
        ("identify G a.mp4 --annotate o.mp4 --blur --only a", "use --keep"),
        ("identify G a.mp4 --annotate o.mp4 --style solid", "--style needs --blur"),
        ("identify G a.mp4 --annotate o.mp4 --blur --keep a --hide b", "not both"),
        ("identify G a.mp4 --annotate o.mp4 --blur --regions o.csv", "must end in one of .json"),
        ("identify G a.mp4 --annotate o.mp4 --blur --regions none/o.json", "folder does not exist"),
        ("identify G a.mp4 --annotate ./a.mp4", "also an input"),
        ("identify G a.mp4 --annotate o.png", "must end in one of .mp4"),
        ("identify G a.mp4 --annotate o.mp4 --font a.mp4", "not a TrueType"),
        ("identify G . --annotate o.mp4", "one video or photo, not 2"),
        ("identify G . --output o.srt", "belong to one video"),
        ("identify G a.mp4 --output o.xlsx", "must end in one of .csv"),
        ("identify G a.mp4 --report none/o.html", "folder does not exist"),
        ("identify G a.mp4 --index o.csv --output o.csv", "two files of this run"),
        ("cluster people --sheet o.png --annotate o.png", "two files of this run"),
        ("cluster a.mp4 --gallery people --sheet people/b.png", "also an input"),
        ("find people/b.png a.mp4 --annotate people/b.png", "also an input"),
    ],
)
def test_wrong_usage_is_refused_before_the_search(tmp_path, command, gallery, line, message):
    # A search would fail on these files, with another message.
    (tmp_path / "a.mp4").write_text("no video")
    (tmp_path / "people").mkdir()
    (tmp_path / "people" / "b.png").write_text("no photo")
    arguments = [gallery.path if word == "G" else word for word in line.split()]
    assert message in command(*arguments, status=2).stderr
    assert names_in(tmp_path) == ["a.mp4", "people"]


@pytest.mark.parametrize("options", ["--only a", f"--annotate o.mp4 {BLUR} --keep a"])
def test_a_name_that_nobody_has_is_refused_before_the_search(tmp_path, command, gallery, options):
    (tmp_path / "a.mp4").write_text("no video")
    done = command("identify", gallery.path, "a.mp4", *options.split(), status=1)
    assert done.stderr == f"error: {gallery.path}: nobody is called 'a'\n"


def test_a_run_that_read_nothing_keeps_the_old_results(tmp_path, command, gallery, talk):
    (target := tmp_path / "a.jsonl").write_text("old")
    command("identify", gallery.path, "gone.mp4", "-o", target, "--overwrite", status=1)
    assert target.read_text() == "old"
    command("identify", gallery.path, "gone.mp4", talk, "-o", target, "--overwrite", status=1)
    assert len(records(target.read_text())) == 3
    assert names_in(tmp_path) == ["a.jsonl"]


@pytest.mark.parametrize("verb", ["identify", "cluster"])
def test_a_killed_run_goes_on_where_it_stopped(tmp_path, command, gallery, talk, verb):
    (folder := tmp_path / "footage").mkdir()
    first = write_photo(folder / "0.png", scene((HOPPER, 300, 180, 120)))
    for number in range(1, 5):
        variant(talk, folder / f"{number}.mp4")
    line = [
        verb,
        *["--gallery"] * (verb == "cluster"),
        gallery.path,
        folder,
        "-o",
        "a.jsonl",
        "--threads",
        "1",
    ]

    def held():
        address = f"{(tmp_path / '.a.jsonl.checkpoint').as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
            return database.execute("SELECT count(*) FROM videos").fetchone()[0]

    with subprocess.Popen([sys.executable, "-m", "vfr", *line], cwd=tmp_path) as process:
        while not held():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert [name for name in names_in(tmp_path) if "checkpoint" not in name] == ["footage"]

    # Reading the first file again would not give this number.
    sql(tmp_path / ".a.jsonl.checkpoint", "UPDATE traces SET number = 77 WHERE video = 1")
    command(*line)
    written = records((tmp_path / "a.jsonl").read_text())
    assert len(written) == 1 + 4 * 3
    assert [(one["name"], one["track"]) for one in written if one["source"] == str(first)] == [(HOPPER, 77)]
    assert names_in(tmp_path) == ["a.jsonl", "footage"]


def test_the_url_of_a_file_gives_appearances(command, gallery, talk):
    with http_server(lambda request: send_file(request, talk.read_bytes())) as server:
        printed = records(command("identify", gallery.path, f"{server.url}/a.mp4", "--json").stdout)
    assert [one["name"] for one in printed if "event" not in one].count(HOPPER) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_stopping_a_stream_keeps_what_was_seen(tmp_path, gallery):
    pictures = [scene((HOPPER, 160, 100, 70), size=(320, 200))] * 100
    with http_server(lambda request: send_broadcast(request, pictures)) as server:
        line = [sys.executable, "-m", "vfr", "identify", gallery.path, server.url, "--json", "-o", "a.jsonl"]
        with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE) as process:
            assert json.loads(process.stdout.readline())["event"] == "named"
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
    assert [one["name"] for one in records((tmp_path / "a.jsonl").read_text())] == [HOPPER]


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "vfr", "identify", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert "vfr.cli.search" in imported
    assert imported.isdisjoint({"numpy", "PIL", "cv2", "av", "rich", "sqlite3"})
