"""Hiding given regions: the styles, the regions file, and the mistakes that are made in editing it."""

import json
import shutil
from dataclasses import replace

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import vfr
from support.painted import frames, visible
from support.portraits import COLLINS, HOPPER, scene, write_photo
from support.video import write_video
from vfr.reports import Region, blur, find_regions, hide_regions, read_regions, write_regions

STYLES = "blur", "mosaic", "solid"


def noise(seed, size=(160, 120)):
    return np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8)


def without_regions(source, **span):
    return replace(find_regions(source, detector="viola-jones", **span), regions=[], doubts=[])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A second of a face, and a redaction of it that hides nothing."""
    pictures = [scene((COLLINS, 160, 100, 60), size=(320, 200))] * 24
    source = write_video(tmp_path_factory.mktemp("regions") / "a.mp4", pictures, sound=1)
    return source, without_regions(source)


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    source = write_photo(tmp_path_factory.mktemp("regions") / "a.png", noise(0))
    return source, without_regions(source)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    x=st.integers(-20, 150), y=st.integers(-20, 110), width=st.integers(21, 300), height=st.integers(21, 90)
)
def test_nothing_of_a_box_survives(photo, style, x, y, width, height):
    source, empty = photo
    region = Region(((0, (x, y, x + width, y + height)),))
    hide_regions(
        source,
        target := source.with_name("b.png"),
        replace(empty, regions=[region]),
        style=style,
        overwrite=True,
    )
    box = np.s_[max(y, 0) : y + height, max(x, 0) : x + width]
    # Noise differs from one pixel to the next by 85 on average, and a wash by next to nothing.
    steps = np.abs(np.diff(np.asarray(Image.open(target))[box].astype(int), axis=0))
    assert not steps.size or np.median(steps) <= 1
    assert (np.asarray(Image.open(target))[box] == noise(0)[box]).all(axis=2).mean() < 0.01


@pytest.mark.parametrize("style", STYLES)
def test_two_pictures_with_the_same_coarse_colours_give_the_same_mask(tmp_path, style):
    masks = []
    for seed in (1, 2):
        source = write_photo(tmp_path / f"{seed}.png", noise(seed) // 8 + 104)
        redaction = replace(without_regions(source), regions=[Region(((0, (50, 30, 110, 90)),))])
        hide_regions(source, target := tmp_path / f"{seed}.bmp", redaction, style=style)
        masks.append(np.asarray(Image.open(target))[31:89, 51:109])
    assert np.array_equal(*masks)


def test_a_mask_has_a_soft_edge(tmp_path):
    source = write_photo(tmp_path / "a.png", np.full((200, 200, 3), 232, np.uint8))
    redaction = replace(without_regions(source), regions=[Region(((0, (60, 60, 140, 140)),))])
    hide_regions(source, target := tmp_path / "b.png", redaction, style="solid")
    row = np.asarray(Image.open(target))[100, 100:, 0].astype(int)
    assert (set(row[:56]), set(row[70:])) == ({32}, {232})
    assert 0 <= np.diff(row).min() < np.diff(row).max() < 40


@pytest.mark.parametrize("tags", [(2, 2, 2), (1, 1, 1), (6, 6, 6)], ids=["untagged", "bt709", "bt601"])
def test_the_rest_of_the_picture_keeps_its_values_and_colour_tags(tmp_path, tags):
    def tag(stream):
        context = stream.codec_context
        context.colorspace, context.color_primaries, context.color_trc = tags

    source = write_video(tmp_path / "a.mp4", [scene(size=(320, 200))] * 4, prepare=tag)
    redaction = replace(without_regions(source), regions=[Region(((0, (0, 0, 20, 20)), (1, (0, 0, 20, 20))))])
    hide_regions(source, target := tmp_path / "b.mp4", redaction, style="solid")
    with av.open(str(source)) as first, av.open(str(target)) as second:
        before, after = next(first.decode(video=0)), next(second.decode(video=0))
    assert (after.colorspace, after.color_primaries, after.color_trc) == tags
    assert np.abs(before.to_ndarray()[:, 50:150].astype(int) - after.to_ndarray()[:, 50:150]).mean() < 0.7
    assert np.abs(after.to_ndarray(format="rgb24")[4:16, 4:16].astype(int) - 32).max() <= 4


def test_a_region_is_hidden_in_every_frame_that_shows_its_time(tmp_path, clip):
    source, empty = clip
    box = 130, 70, 190, 130
    regions = [Region(((0.3, box), (0.5, box))), Region(((0.81, box),))]
    hide_regions(source, target := tmp_path / "b.mp4", replace(empty, regions=regions))
    assert [n for n, shown in enumerate(visible(target, 160, 100)) if not shown] == [*range(7, 13), 19]


def test_the_command_writes_regions_and_then_renders_their_edits(
    tmp_path, clip, command, gallery, method, monkeypatch
):
    source, target, file = clip[0], tmp_path / "b.mp4", tmp_path / "regions.json"
    detector = ["--detector", "viola-jones"] * (method != "neural")
    arguments = "--annotate", target, "--blur", "--regions", file, "--overwrite", *detector
    assert (
        "before you publish" in command("identify", gallery.path, source, *arguments).stderr.splitlines()[-1]
    )
    first = frames(target)
    assert not any(visible(target, 160, 100))

    # Neither a gallery nor a network is needed any more, and a renamed source is the same source.
    monkeypatch.setenv("VFR_MODELS", str(tmp_path))
    monkeypatch.setenv("VFR_CACHE", str(tmp_path))
    again = "identify", tmp_path / "gone.vfr", shutil.copy(source, tmp_path / "renamed.mp4"), *arguments
    command(*again)
    assert all(np.array_equal(a, b) for (_, a), (_, b) in zip(first, frames(target), strict=True))

    fields = json.loads(file.read_text())
    fields["regions"] = [{"keys": [["0:00.5", 0, 0, 40, 40], [0, 0, 0, 40, 40]]}]
    file.write_text(edited := json.dumps(fields), "utf-16")
    command(*again, "--style", "solid")
    assert all(visible(target, 160, 100))
    assert [abs(picture[20, 20].astype(int) - 32).max() < 6 for _, picture in frames(target)] == [
        True
    ] * 13 + [False] * 11
    assert file.read_text("utf-16") == edited


@settings(max_examples=25, deadline=None, derandomize=True)
@given(label=st.text(), times=st.sets(st.floats(0, 1e5), min_size=1, max_size=5), edge=st.floats(0, 100))
def test_a_file_gives_back_what_was_written(photo, label, times, edge):
    region = Region(tuple((time, (edge, 0, 101 + time % 7, 9)) for time in sorted(times)), label)
    redaction = replace(photo[1], regions=[region], keep=('Zoë "Z"',))
    write_regions(redaction, file := photo[0].with_name("r.json"), overwrite=True)
    assert read_regions(file) == redaction


@pytest.mark.parametrize(
    ("regions", "message"),
    [
        ('[{"keys": [[0, 1, 1, 9, 9]]},]', r"line 1, column \d+: not valid JSON"),
        ('[{"key": [[0, 1, 1, 9, 9]]}]', 'region 1: "key" is not one of label, keys'),
        ('[{"keys": [], "keys": [[0, 1, 1, 9, 9]]}]', '"keys" stands twice'),
        ('[{"label": "sign", "keys": [0, 1, 1, 9, 9]}]', r"region 1 \(sign\): 0: a key frame is"),
        ('[{"keys": [[0, 100, 100, 40, 40]]}]', "right and bottom edges"),
        ('[{"keys": [[0, 0.1, 0.1, 0.5, 0.5]]}]', "edges in pixels"),
        ('[{"keys": [[0, 1, 1, NaN, 9]]}]', "NaN is not a number"),
        ('[{"keys": [["soon", 1, 1, 9, 9]]}]', "is not seconds"),
        ('[{"keys": [[0, 1, 1, 9, 9], [0, 20, 20, 29, 29]]}]', "another key frame has this time"),
        ('[{"keys": [[0, 400, 1, 440, 9]]}]', "outside the picture, which is 320×200"),
        ('[{"keys": [[12, 1, 1, 9, 9], [20, 1, 1, 9, 9]]}]', "begins after the end"),
        ("[[0, 1, 1, 9, 9]]", "region 1: must be written as"),
        ("null", "must be a list"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, clip, regions, message):
    write_regions(clip[1], file := tmp_path / "r.json")
    file.write_text(
        json.dumps(json.loads(file.read_text())).replace('"regions": []', f'"regions": {regions}')
    )
    with pytest.raises(vfr.UsageError, match=rf"r\.json: .*{message}"):
        blur(clip[0], tmp_path / "b.mp4", regions=file)
    assert list(tmp_path.iterdir()) == [file]


def test_regions_for_another_job_are_refused(tmp_path, clip):
    source, empty = clip
    other = write_video(tmp_path / "a.mp4", [scene((COLLINS, 100, 100, 60), size=(320, 200))] * 24, sound=1)
    for video, redaction, options, message in (
        (other, empty, {}, "other content"),
        (source, replace(empty, end=0.5), {}, "only from 0 s to 0.5 s"),
        (source, replace(empty, start=0.5), {"start": 0.2}, "only from 0.5 s to its end"),
        (source, replace(empty, keep=(HOPPER,)), {"keep": COLLINS}, f"to hide everyone but {HOPPER}"),
        (source, replace(empty, keep=(HOPPER,)), {"hide": HOPPER}, "name the same people"),
    ):
        write_regions(redaction, file := tmp_path / "r.json", overwrite=True)
        with pytest.raises(vfr.UsageError, match=message):
            blur(video, tmp_path / "b.mp4", regions=file, **options)
    file.write_text('{"name": "my settings"}')
    with pytest.raises(vfr.UsageError, match="not a regions file"):
        blur(source, tmp_path / "b.mp4", regions=file, overwrite=True)
    assert (file.read_text(), (tmp_path / "b.mp4").exists()) == ('{"name": "my settings"}', False)
