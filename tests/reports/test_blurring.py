"""Blurred copies of videos and photos: who is hidden, and who is not."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import vfr
from support.painted import detail, frames, visible
from support.portraits import COLLINS, HOPPER, backdrop, scene, write_clip, write_photo
from support.video import write_video
from vfr.reports import blur, find_regions

SIZE = 320, 200
RATE = 24


def track(made, name, source, start, end, x, y, size=60):
    box = x - size * 0.43, y - size * 0.57, x + size * 0.43, y + size * 0.57
    times = np.arange(round(start * RATE), round(end * RATE), 2) / RATE
    return made(name, start, end, source=source, boxes=tuple((time, box) for time in times.tolist()))


@pytest.fixture
def detector(method):
    return "yunet" if method == "neural" else "viola-jones"


def test_only_allowed_faces_are_found_in_a_blurred_video(tmp_path, talk, gallery, found, detector):
    blur(talk, target := tmp_path / "a.mp4", found, keep=HOPPER, gallery=gallery, detector=detector)
    (left,) = vfr.identify(gallery, target)
    assert (left.name, left.start, left.end) == (HOPPER, pytest.approx(1, abs=0.1), pytest.approx(2.5))
    assert not any(visible(target, 160, 120)[:16] + visible(target, 310, 120)[16:])
    assert all(visible(target, 115, 120)[16:])


def test_a_face_of_one_frame_is_hidden_without_any_track(tmp_path, detector):
    pictures = [scene(*[(COLLINS, 160, 100, 60)] * (index == 3), size=SIZE) for index in range(7)]
    blur(source := write_video(tmp_path / "a.mp4", pictures), target := tmp_path / "b.mp4", detector=detector)
    assert visible(source, 160, 100)[3]
    assert not any(visible(target, 160, 100))


@pytest.mark.parametrize("flash", [False, True])
def test_frames_in_which_the_search_fails_are_bridged(tmp_path, detector, flash):
    def picture(index):
        missed = 3 <= index < 6
        return scene((COLLINS, 160, 100, 60, 180 * missed), background=int(flash and missed), size=SIZE)

    source = write_video(tmp_path / "a.mp4", map(picture, range(9)))
    blur(source, target := tmp_path / "b.mp4", detector=detector)
    assert all(visible(source, 160, 100))
    assert not any(visible(target, 160, 100))


@pytest.mark.parametrize("background", [0, 1], ids=["jump", "cut"])
def test_a_track_that_overruns_uncovers_nobody(tmp_path, made, gallery, detector, background):
    def picture(time):
        allowed = 0.2 < time < 1.1
        return scene(
            (HOPPER if allowed else COLLINS, 160, 100, 60), background=background * allowed, size=SIZE
        )

    source = write_clip(tmp_path / "a.mp4", picture, 1.3)
    overrun = track(made, HOPPER, source, 0, 1.3, 160, 100)
    blur(source, target := tmp_path / "b.mp4", [overrun], keep=HOPPER, gallery=gallery, detector=detector)
    seen = visible(target, 160, 100)
    assert not any(seen[:5] + seen[27:])
    assert all(seen[5:27] if background else seen[13:19])


def test_an_allowed_face_does_not_expose_its_neighbour(tmp_path, made, gallery, detector):
    picture = scene((HOPPER, 130, 100, 60), (COLLINS, 185, 105, 60), size=SIZE)
    source = write_video(tmp_path / "a.mp4", [picture] * 12)
    allowed = track(made, HOPPER, source, 0, 0.5, 130, 100)
    blur(source, target := tmp_path / "b.mp4", [allowed], keep=HOPPER, gallery=gallery, detector=detector)
    assert not any(visible(target, 185, 105, 22))
    assert all(visible(target, 118, 100, 8))


def test_a_stranger_in_the_place_of_a_lost_track_is_hidden(tmp_path, made, gallery, detector):
    hopper, collins = (scene((name, 160, 100, 60), size=SIZE) for name in (HOPPER, COLLINS))
    shares = np.interp(np.arange(48), [10, 18, 30, 38], [0, 1, 1, 0])
    source = write_video(tmp_path / "a.mp4", (cv2.addWeighted(hopper, 1 - s, collins, s, 0) for s in shares))
    allowed = track(made, HOPPER, source, 0, 2, 160, 100)
    allowed = replace(allowed, boxes=allowed.boxes[:6] + allowed.boxes[-5:])
    blur(source, target := tmp_path / "b.mp4", [allowed], keep=HOPPER, gallery=gallery, detector=detector)
    seen = visible(target, 160, 100)
    assert seen[0]
    assert not any(seen[12:37])


def test_small_faces_in_a_large_photo_are_hidden(tmp_path, networks):
    places = [(200, 200), (1500, 900), (2900, 1700)]
    source = write_photo(tmp_path / "a.png", scene(*((COLLINS, *at, 18) for at in places), size=(3000, 1800)))
    blur(source, target := tmp_path / "b.bmp")
    for path, expected in ((source, True), (target, False)):
        assert [detail(np.asarray(Image.open(path)), *at, 8) > 2.5 for at in places] == [expected] * 3


@pytest.mark.parametrize("name", ["b.JPG", "b.tiff"])
def test_a_photo_comes_out_upright_and_without_its_metadata(tmp_path, gallery, detector, name):
    picture = Image.fromarray(scene((HOPPER, 150, 180, 100), (COLLINS, 480, 180, 100)))
    exif = Image.Exif()
    exif.update({274: 6, 270: "a private note"})
    picture.rotate(90, expand=True).save(source := tmp_path / "a.jpg", exif=exif, quality=95)
    faces = vfr.identify(gallery, source, boxes=True)
    blur(source, target := tmp_path / name, faces, keep=[HOPPER], gallery=gallery, detector=detector)
    assert b"private" not in target.read_bytes()
    pixels = np.asarray(Image.open(target))
    assert detail(pixels, 150, 180) > 2.5 > detail(pixels, 480, 180)


def test_a_damaged_video_leaves_no_file(tmp_path, detector):
    source = write_video(tmp_path / "a.mkv", [backdrop(seed, (96, 64)) for seed in range(30)])
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    with pytest.raises(vfr.MediaError):
        blur(source, tmp_path / "b.mp4", detector=detector)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("change", ["dissolve", "crossing"])
def test_a_stranger_in_an_allowed_persons_place_is_hidden(tmp_path, networks, made, gallery, change):
    def picture(time):
        if change == "crossing":
            return scene((HOPPER, 160, 100, 60), (COLLINS, across(time), 100, 60), size=SIZE)
        hopper, collins = (scene((name, 160, 100, 60), size=SIZE) for name in (HOPPER, COLLINS))
        share = np.interp(time, [1, 1.5], [0, 1])
        return cv2.addWeighted(hopper, 1 - share, collins, share, 0)

    def across(time):
        return round(np.interp(time, [0.7, 1.3], [280, 160]))

    source = write_clip(tmp_path / "a.mp4", picture, 2.5)
    # In the dissolve, the track goes on under her name.
    dissolved = [track(made, HOPPER, source, 0, 2.5, 160, 100)]
    faces = vfr.identify(gallery, source, boxes=True) if change == "crossing" else dissolved
    blur(source, target := tmp_path / "b.mp4", faces, keep=HOPPER, gallery=gallery)
    assert visible(target, 160, 100)[0]
    since = 0 if change == "crossing" else 1.25
    assert [t for t, shown in frames(target) if t >= since and detail(shown, across(t), 100) > 2.5] == []


def test_allowed_people_must_be_in_the_gallery(tmp_path, talk, gallery):
    with pytest.raises(vfr.UsageError, match="pass the gallery"):
        blur(talk, tmp_path / "a.mp4", keep=HOPPER)
    with pytest.raises(vfr.NotFoundError, match="nobody is called"):
        blur(talk, tmp_path / "a.mp4", keep=COLLINS, gallery=gallery)


@pytest.mark.parametrize("roll", [45, 90, 180, 250])
@pytest.mark.parametrize("light", [1, 0.1])
def test_turned_and_dark_faces_are_hidden_from_their_first_frame(tmp_path, networks, roll, light):
    def picture(time):
        face = (COLLINS, 100 + 90 * time, 100, 60, roll)
        return cv2.convertScaleAbs(scene(*[face] * (time > 0.3), size=SIZE), alpha=light)

    blur(source := write_clip(tmp_path / "a.mp4", picture, 1.2), target := tmp_path / "b.mp4")
    for path, expected in ((source, True), (target, False)):
        shown = {detail(p / light, round(100 + 90 * t), 100) > 8 for t, p in frames(path) if t > 0.3}
        assert shown == {expected}


def test_nothing_but_the_faces_is_touched(tmp_path, networks):
    from skimage import data

    picture = cv2.resize(data.coffee(), (640, 360))
    picture[:200, :200] = scene((COLLINS, 100, 100, 60), size=(200, 200))
    blur(write_photo(tmp_path / "a.png", picture), target := tmp_path / "b.png")
    rows, columns = np.nonzero((np.asarray(Image.open(target)) != picture).any(axis=2))
    assert 35 < columns.min() < 70 < 130 < columns.max() < 165
    assert 20 < rows.min() < 60 < 135 < rows.max() < 170


def test_a_mask_moves_smoothly_and_stops_at_a_cut(tmp_path, networks):
    def picture(time):
        return scene(
            *[(COLLINS, 80 + 100 * time, 100, 60)] * (time < 1.49), background=int(time > 1.49), size=SIZE
        )

    redaction = find_regions(write_clip(tmp_path / "a.mp4", picture, 2))
    (region,) = redaction.regions
    assert (region.keys[0][0], region.keys[-1][0]) == (0, pytest.approx(35 / 24, abs=0.001))
    assert len(region.keys) < 10
    for time, (x0, _, x1, _) in region.keys:
        assert ((x0 + x1) / 2, x1 - x0) == pytest.approx((80 + 100 * time, 60), abs=10)
    assert redaction.doubts == []


def test_gaps_and_losses_are_hidden_and_listed(tmp_path, networks):
    def picture(time):
        return scene(*[(COLLINS, 160, 100, 40)] * (time < 1 or 2 < time < 3))

    redaction = find_regions(write_clip(tmp_path / "a.mp4", picture, 4))
    (region,) = redaction.regions
    assert (region.keys[0][0], region.keys[-1][0]) == (0, pytest.approx(3.2, abs=0.1))
    bridged, lost = redaction.doubts
    assert (bridged[:2], "bridged" in bridged.reason) == (pytest.approx((1, 2), abs=0.1), True)
    assert (lost[:2], "lost" in lost.reason) == (pytest.approx((3, 3), abs=0.1), True)


def test_a_kept_face_does_not_flicker_while_it_moves_and_tilts(tmp_path, networks, gallery):
    def place(time):
        return round(160 + 60 * np.sin(3 * time))

    source = write_clip(
        tmp_path / "a.mp4", lambda t: scene((HOPPER, place(t), 100, 60, 50 * np.sin(2 * t)), size=SIZE), 3
    )
    assert find_regions(source, keep=HOPPER, gallery=gallery).regions == []


@pytest.mark.parametrize("passer_by", [False, True])
def test_a_kept_face_stays_visible_while_it_is_unclear_unless_it_may_be_another(
    tmp_path, networks, gallery, made, passer_by
):
    def picture(time):
        stranger = [(COLLINS, 220, 100, 60)] * (passer_by and 0.8 < time < 1.2)
        pixels = scene((HOPPER, 160, 100, 60), *stranger, size=SIZE)
        if 1 < time < 2:
            pixels[75:135, 135:185] = 200, 150, 130  # a hand
        return pixels

    source = write_clip(tmp_path / "a.mp4", picture, 3)
    kept = [track(made, HOPPER, source, 0, 3, 160, 100)]
    regions = find_regions(source, kept, keep=HOPPER, gallery=gallery).regions
    on_her = [region for region in regions if any(box[0] < 160 < box[2] for _, box in region.keys)]
    assert bool(on_her) == passer_by


def test_hide_spares_only_those_who_are_clearly_someone_else(tmp_path, networks, gallery):
    picture = scene((HOPPER, 150, 180, 90), (COLLINS, 480, 180, 90))
    source, target = write_video(tmp_path / "a.mp4", [picture] * 20), tmp_path / "b.mp4"
    found = list(vfr.identify(gallery, source, boxes=True))
    assert sorted(one.status for one in found) == ["named", "unknown"]

    def shown(appearances):
        blur(source, target, appearances, hide=HOPPER, gallery=gallery, overwrite=True)
        return [set(visible(target, x, 180)) for x in (150, 480)]

    assert shown(found) == shown(None) == [{False}, {True}]
    assert shown([one if one.name else replace(one, status="unclear") for one in found]) == [{False}, {False}]
    # Even a search that took her for a stranger does not uncover her.
    assert shown([replace(one, status="unknown", name=None) for one in found]) == [{False}, {True}]
    with pytest.raises(vfr.UsageError, match="not both"):
        blur(source, target, keep=HOPPER, hide=HOPPER, gallery=gallery, overwrite=True)


def test_a_face_beyond_the_first_frames_size_is_hidden(tmp_path, networks):
    small, large = scene(size=(320, 180)), scene((COLLINS, 480, 240, 120))
    parts = [write_video(tmp_path / "a.ts", [picture] * 12).read_bytes() for picture in (small, large)]
    (source := tmp_path / "a.ts").write_bytes(b"".join(parts))
    (region,) = blur(source, target := tmp_path / "b.mp4").regions
    assert region.keys[0][1][0] > 320
    assert not any(visible(target, 240, 120)[12:])
