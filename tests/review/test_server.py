"""`vfr review` as a server: who may reach it, what it gives out, and how it ends."""

import http.client
import io
import json
import signal
import socket
import time
from contextlib import closing
from urllib.parse import urlsplit

import av
import psutil
import pytest

import vfr
from support.archives import named
from support.galleries import sql
from support.portraits import COLLINS, HOPPER, scene, write_clip
from support.processes import command, finish, objects, refusal, start
from support.video import variant


def fetch(url, body=None, **headers):
    """The status, the headers and the body. The path is sent as it is given."""
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.hostname, parts.port, timeout=120)) as connection:
        connection.request("GET" if body is None else "POST", url.partition(parts.netloc)[2], body, headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def call(url, function, **keywords):
    status, _, body = fetch(f"{url}calls/{function}", json.dumps(keywords))
    assert status == 200, body
    return json.loads(body)


def file_id(url, name):
    return call(url, "files", containing=name, count=1)["first"][0]["id"]


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def scanned(url):
    until(lambda: not ((status := call(url, "status"))["scanning"] or status["pending"]))


@pytest.fixture
def url(review, footage, tmp_path):
    """The address of a review in which both people have their names."""
    named(tmp_path / "people.vfr", None, footage).close()
    return review()[1]


def test_only_its_own_page_gets_in(review, url):
    (server, other), origin = review(), url.rsplit("/", 2)[0]
    listening = [one.laddr for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"]
    assert listening == [("127.0.0.1", urlsplit(other).port)]
    port, token = urlsplit(url).port, urlsplit(url).path
    assert len(token) > 32 and token != urlsplit(other).path

    for path, body in (("", None), ("app.js", None), ("files/1", None), ("calls/undo", "{}")):
        assert fetch(url + path, body, Origin=origin)[0] == 200
        for address, headers in (
            (f"{origin}/", {}),
            (origin + urlsplit(other).path, {}),
            (f"{origin}{token[:-2]}/", {}),
            (f"{origin}/%ff%00/", {}),
            (url, {"Host": f"example.org:{port}"}),
            (url, {"Host": "127.0.0.1"}),
            (url, {"Origin": "http://example.org"}),
            (url, {"Origin": other.rsplit("/", 2)[0]}),
            (url, {"Origin": "null"}),
        ):
            status, _, answer = fetch(address + path, body, **headers)
            assert status == 403 and token.strip("/").encode() not in answer
    headers = fetch(url)[1]
    assert (
        headers["Cache-Control"] == "no-store" and "default-src 'none'" in headers["Content-Security-Policy"]
    )


def test_the_browsers_command_line_gets_an_address_that_works_once(review, footage, tmp_path):
    (program := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    program.chmod(0o700)
    _, url = review(footage, env={"BROWSER": program})
    opened = until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip())
    assert fetch(opened)[1]["Location"] == urlsplit(url).path != urlsplit(opened).path
    assert fetch(opened)[0] == 403


def test_only_indexed_files_are_served(url, footage, tmp_path):
    talk, panel, photo = (file_id(url, name) for name in ("talk.mp4", "panel.mp4", "photo.jpg"))
    status, headers, body = fetch(f"{url}files/{talk}", Range="bytes=4-99")
    assert (status, headers["Content-Type"], body) == (
        206,
        "video/mp4",
        (footage / "talk.mp4").read_bytes()[4:100],
    )
    for path in (
        "files/99",
        "../people.vfr",
        "..%2fcalls.py",
        "%2e%2e/%2e%2e/types.py",
        f"files/{footage}/talk.mp4",
    ):
        assert fetch(url + path)[0] == 404
    (secret := tmp_path / "secret.txt").write_text("a secret")
    for function, keywords in (
        ("search", {"face": str(secret)}),
        ("scan", {"sources": str(tmp_path)}),
        ("close", {}),
    ):
        assert fetch(f"{url}calls/{function}", json.dumps(keywords))[0] in (400, 404)

    # One file gives way to a link, and an index from someone else names another.
    (footage / "panel.mp4").unlink()
    (footage / "panel.mp4").symlink_to(secret)
    index = tmp_path / "people.index"
    sql(
        index,
        "UPDATE files SET path = ?, stamp = '' WHERE path = ?",
        bytes(secret),
        bytes(footage / "photo.jpg"),
    )
    sql(index, "UPDATE settings SET value = 'changed' WHERE key = 'revision'")
    for id in (panel, photo):
        status, _, body = fetch(f"{url}files/{id}")
        assert status == 400 and b"a secret" not in body


def test_a_request_that_makes_no_sense_gets_a_reason(url):
    for path, body in (
        ("calls/name", "not JSON"),
        ("calls/name", "[]"),
        ("calls/name", '{"ids": ["x"], "name": "a"}'),
        ("calls/name", '{"ids": [1e999], "name": 3}'),
        ("calls/hide", '{"groups": [null]}'),
        ("export/exe", '{"ids": []}'),
        ("search-by-photo?extension=../x", "no picture"),
    ):
        status, _, answer = fetch(url + path, body)
        assert status == 400 and "vfr-" not in json.loads(answer)["error"]
    assert fetch(f"{url}search-by-photo", "", **{"Content-Length": str(2**30)})[0] == 413


@pytest.mark.parametrize("format", ["csv", "jsonl", "ndjson", "srt", "vtt"])
def test_an_export_is_the_file_that_output_writes(url, footage, tmp_path, format):
    ids = call(url, "search", file=file_id(url, "talk.mp4"))
    command(
        "cluster",
        footage / "talk.mp4",
        "--gallery",
        "people.vfr",
        "--index",
        "people.index",
        "-o",
        f"a.{format}",
        cwd=tmp_path,
    )
    assert (
        fetch(f"{url}export/{format}", json.dumps({"ids": ids}))[2] == (tmp_path / f"a.{format}").read_bytes()
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mxf", {"codec": "mpeg2video", "sound_codec": "pcm_s16le", "sound_rate": 48000}),
        ("a.mov", {"codec": "prores", "pix_fmt": "yuv422p10le", "sound_codec": "pcm_s16le"}),
        ("a.avi", {"codec": "mpeg4", "sound_codec": "mp3"}),
    ],
)
def test_a_preview_is_a_small_piece_with_sound(review, networks, tmp_path, name, settings):
    picture = scene((HOPPER, 400, 200, 150), size=(1280, 400))
    _, url = review(write_clip(tmp_path / name, lambda _: picture, 11, rate=25, sound=11, **settings))
    scanned(url)
    with av.open(io.BytesIO(fetch(f"{url}files/{file_id(url, name)}/1/1")[2])) as preview:
        assert [stream.codec_context.name for stream in preview.streams] == ["vp9", "opus"]
        frames = list(preview.decode(video=0))
    assert (frames[0].width, frames[0].height) == (854, 268) and 23 <= len(frames) <= 27


def test_a_kill_loses_no_decision_and_other_commands_run_meanwhile(review, footage, people, tmp_path):
    server, url = review(footage)
    scanned(url)
    command("enroll", "people.vfr", people / COLLINS, "--name", COLLINS, cwd=tmp_path)
    until(lambda: call(url, "status")["named"] == 2)
    (group,) = call(url, "groups", counts={"major": 9, "minor": 0, "hidden": 0})["major"]["first"]
    call(url, "name_groups", groups=[group["group"]], name=HOPPER)
    assert (
        len(objects(command("identify", "people.vfr", "--index", "people.index", "--json", cwd=tmp_path)))
        == 5
    )
    call(url, "reject", ids=call(url, "search", names=[COLLINS])[:1], name=COLLINS)
    server.kill()
    finish(server)
    found = list(vfr.identify(tmp_path / "people.vfr", footage))
    assert [one.name for one in found if one.by_user] == [HOPPER] * 3
    assert COLLINS not in [one.name for one in found if one.source.endswith("panel.mp4")]


def test_ctrl_c_ends_it_in_the_middle_of_a_scan(review, footage, tmp_path):
    for number in range(200):
        variant(footage / "talk.mp4", footage / f"{number}.mp4")
    server, url = review(footage)
    until(lambda: call(url, "status")["files"])
    server.send_signal(signal.SIGINT)
    done = finish(server)
    assert done.returncode == 0 and "rror" not in done.stderr
    assert 0 < len(vfr.Index(tmp_path / "people.index").files()) < 200


def test_mistakes_are_refused_before_anything_is_made(footage, tmp_path):
    def refused(*arguments):
        done = command("review", *arguments, "--no-browser", cwd=tmp_path)
        assert done.returncode and not done.stdout
        return done.stderr

    assert "no such index yet" in refused("people.vfr")
    assert "fotage: no such file or folder" in refused("people.vfr", "fotage")
    assert "a folder, not a gallery" in refused("footage")
    assert "two files" in refused("people.index", "footage")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refused("people.vfr", "footage", "--port", taken.getsockname()[1])
    without = "import sys; sys.modules['uvicorn'] = None; from vfr.cli import main; main()"
    assert "vfr[review]" in refusal(
        finish(start("-c", without, "review", "people.vfr", "footage", cwd=tmp_path)), 2
    )
    assert list(tmp_path.iterdir()) == [footage]
