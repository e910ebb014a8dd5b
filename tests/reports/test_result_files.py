"""Results as tables and subtitles."""

import csv
import html
import json
import tracemalloc

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfr import MediaError, UsageError
from vfr.reports import box_at, write_results
from vfr.reports.terminal import by_chance


def rows(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def cues(path):
    """As FFmpeg reads them."""
    with av.open(str(path)) as file:
        return [
            (packet.pts, packet.pts + packet.duration, bytes(packet).decode())
            for packet in file.demux()
            if packet.size
        ]


def test_csv_reads_back_in_any_script(tmp_path, made):
    write_results([made('李小龍, "Bruce"', 1.5, 2, group=3), made(group=4)], target := tmp_path / "a.CSV")
    assert target.read_bytes().startswith(b"\xef\xbb\xbf")
    assert rows(target) == [
        ["source", "track", "status", "name", "start", "end", "confidence", "group"],
        ["a.mp4", "1", "named", '李小龍, "Bruce"', "1.5", "2", "0.99", "3"],
        ["a.mp4", "1", "unknown", "", "0.0", "1.0", "0.99", "4"],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " =a", "\t=a", "a;=b;", "a\n=b"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula(tmp_path, made, text, delimiter):
    write_results([made(text, source=text)], target := tmp_path / "a.csv")
    cells = [cell for row in rows(target, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert rows(target)[1][3].replace("'", "") == text


def test_boxes_are_rows_of_numbers(tmp_path, made):
    one = made("a", boxes=((0, (-2, 0, 10, 10)), (0.5, (8, 0, 20, 30))))
    write_results([one], target := tmp_path / "a.csv")
    assert [row[7:] for row in rows(target)] == [
        ["time", "x0", "y0", "x1", "y1"],
        ["0", "-2", "0", "10", "10"],
        ["0.5", "8", "0", "20", "30"],
    ]
    assert [box_at(one, time) for time in (-1, 0.25, 9)] == [(-2, 0, 10, 10), (3, 0, 15, 20), (8, 0, 20, 30)]


def test_json_lines_and_a_file_name_that_is_not_unicode(tmp_path, made):
    appearances = [made("Zoë", source="caf\udce9.mp4"), made()]
    write_results(appearances, target := tmp_path / "a.jsonl")
    assert list(map(json.loads, target.read_text().splitlines())) == [one.to_dict() for one in appearances]
    write_results(appearances, target := tmp_path / "a.csv")
    assert rows(target)[1][0] == r"caf\udce9.mp4"


@pytest.mark.parametrize("name", ["a.srt", "a.VTT"])
def test_subtitles_show_people_together(tmp_path, made, name):
    appearances = [made("b", 2, 3), made(None, 0, 9), made("a", 1, 4), made("a", 4, 3700.25)]
    write_results(appearances, target := tmp_path / name)
    assert cues(target) == [(1000, 2000, "a"), (2000, 3000, "a\nb"), (3000, 3_700_250, "a")]


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.integers(0, 20), st.integers(1, 9)), min_size=1))
def test_each_moment_has_one_cue_with_everyone_in_it(tmp_path_factory, made, spans):
    target = tmp_path_factory.getbasetemp() / "moments.vtt"
    write_results(
        [made(name, start, start + length) for name, start, length in spans], target, overwrite=True
    )
    written = cues(target)
    for second in range(30):
        expected = sorted({name for name, start, length in spans if start <= second < start + length})
        shown = [text for start, end, text in written if start <= 1000 * second < end]
        assert [sorted(filter(str.isalpha, text)) for text in shown] == ([expected] if expected else [])


def test_names_stay_text_in_subtitles(tmp_path, made):
    name = "<b>a</b> & {\\an8}\n\n9\n00:00:05,000 --> 00:00:06,000\nb"
    write_results([made(name)], srt := tmp_path / "a.srt")
    write_results([made(name)], vtt := tmp_path / "a.vtt")
    ((_, _, in_srt),), ((_, _, in_vtt),) = cues(srt), cues(vtt)
    assert set(in_srt).isdisjoint("<>{}\\\n")
    assert set(in_vtt).isdisjoint("<>\n")
    assert html.unescape(in_vtt) == name.replace("\n", "\\n")


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, made):
    def damaged():
        yield made("a")
        raise MediaError("a.mp4: cut off")

    (target := tmp_path / "a.srt").write_text("old")
    with pytest.raises(MediaError, match=r"^a\.mp4: cut off"):
        write_results(damaged(), target)
    with pytest.raises(UsageError, match="one video"):
        write_results([made("a"), made("a", source="b.mp4")], target)
    with pytest.raises(UsageError, match="also an input"):
        write_results([made("a", source=target)], target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.srt"])
def test_memory_is_flat(tmp_path, made, name):
    def peak(count):
        tracemalloc.start()
        try:
            write_results((made(f"person {n}", n, n + 1) for n in range(count)), tmp_path / f"{count}{name}")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Both files are several times as large as the buffer in which Python copies one, which is 256 KB.
    assert peak(20_000) + 100_000 > peak(60_000)


@pytest.mark.parametrize(
    ("confidence", "text"),
    [
        (0, "1 in 1"),
        (0.99, "1 in 100"),
        (0.997059, "1 in 340"),
        (0.99998, "1 in 50,000"),
        (1, "1 in 1,000,000+"),
    ],
)
def test_the_chance_of_a_false_name_is_shown_as_odds(confidence, text):
    assert by_chance(confidence) == text
