"""Strangers, poor faces and company, on real photos and through the public interface."""

import json

import numpy as np
import pytest
from PIL import Image

import vfr
from support.portraits import HOPPER, portrait, scene, write_photo
from support.processes import command

pytestmark = pytest.mark.usefixtures("networks")


def gallery_of(photos, **options):
    gallery = vfr.Gallery()
    gallery.enroll_people({str(photo): photo for photo in photos}, on_error=lambda error: None, **options)
    return gallery


def named(gallery, sources):
    return sum(one.status == "named" for one in vfr.identify(gallery, sources))


@pytest.mark.parametrize(("size", "most"), [(20, 3), (1, 2)])
def test_strangers_of_the_gallerys_own_population_get_no_name(data, size, most):
    photos = sorted((data / "populations" / "black_women").iterdir())
    gallery = gallery_of(photos[:size])
    assert named(gallery, photos[-150:]) <= most
    assert named(gallery, photos[:size]) == size


def test_strangers_in_the_same_sunglasses_get_no_name(data):
    folder = data / "cases" / "sunglasses"
    gallery = gallery_of((folder / "people").iterdir())
    assert len(gallery) == 10
    assert named(gallery, folder / "strangers") <= 4


def test_upside_down_strangers_are_turned_back_and_told_apart(data, tmp_path):
    for number, person in enumerate(sorted((data / "crowd").iterdir())[1:200:2]):
        Image.open(min(person.iterdir())).rotate(180).save(tmp_path / f"{number}.png")
    photos = sorted(tmp_path.iterdir())
    gallery = gallery_of(photos[:40])
    assert len(gallery) >= 36
    found = vfr.cluster(photos[40:], gallery)
    assert len({one.source for one in found}) >= 58
    assert len({one.group for one in found}) >= len(found) - 1
    assert sum(one.status == "named" for one in found) <= 1


def test_a_collage_shows_one_person_three_times(data):
    collage, photos = data / "cases" / "collage.jpg", data / "photos" / "Abel_Pacheco"
    assert [one.group for one in vfr.cluster([collage, photos])] == [1] * 6
    assert named(gallery_of([photos]), collage) == 3


def test_a_result_does_not_depend_on_the_other_files_or_their_order(data):
    photos = sorted((data / "populations" / "indian_women").iterdir())
    gallery, strangers = gallery_of(photos[:10]), photos[10:40]

    def results(search, sources):
        return {one.source: (one.status, one.name, one.confidence) for one in search(sources)}

    for search in (lambda files: vfr.identify(gallery, files), lambda files: vfr.cluster(files, gallery)):
        assert results(search, strangers[::-3]).items() <= results(search, strangers).items()


def test_a_near_black_face_is_enrolled_only_by_force(both, tmp_path):
    dark = write_photo(tmp_path / "dark.png", (portrait(HOPPER) * 0.012).astype(np.uint8))
    assert [one.status for one in vfr.identify(both, dark)] == ["unclear"]
    for enrol in (
        lambda **force: vfr.Gallery().enroll("a", dark, **force),
        lambda **force: vfr.Gallery().enroll_moment("a", dark, **force),
        lambda **force: vfr.Gallery().enroll_appearances("a", vfr.cluster(dark), **force),
    ):
        with pytest.raises(vfr.EnrolmentError, match=r"dark\.png: the face is too poor"):
            enrol()
        assert enrol(force=True).added

    refused = command("enroll", tmp_path / "g.vfr", dark)
    assert (refused.returncode, "--force" in refused.stderr) == (1, True)
    assert json.loads(command("enroll", tmp_path / "g.vfr", dark, "--force", "--json").stdout)["added"]


@pytest.mark.parametrize("fault", ["eyes covered", "mouth covered", "cut by the frame", "dim", "overexposed"])
def test_quality_sees_what_hides_a_face(both, tmp_path, fault):
    def seen(picture):
        (appearance,) = vfr.identify(both, write_photo(tmp_path / "a.png", picture), boxes=True)
        return appearance

    picture = scene((HOPPER, 320, 180, 140)).copy()
    plain = seen(picture)
    x0, y0, x1, y1 = map(int, plain.boxes[0][1])
    rows = np.linspace(y0, y1, 11).astype(int)
    if fault == "eyes covered":
        picture[rows[2] : rows[5], x0:x1] = 15
    elif fault == "mouth covered":
        picture[rows[6] : rows[10], x0:x1] = 200
    elif fault == "cut by the frame":
        picture = picture[rows[2] :, x0 + 10 :]
    else:
        picture = (picture * (0.15 if fault == "dim" else 3.0)).clip(0, 255).astype(np.uint8)
    assert plain.best.quality > 0.85
    assert seen(picture).best.quality < 0.7


def test_a_stream_gives_one_name_to_one_face_of_those_in_view(data):
    photos = sorted((data / "populations" / "white_men").iterdir())[:2]
    gallery = gallery_of(photos[:1])
    frame = np.hstack([np.pad(Image.open(photo), ((60, 60), (60, 60), (0, 0))) for photo in photos])
    # At this rate nearly anyone is named, when alone.
    alone = vfr.Stream(gallery, false_name_rate=0.999999).update(frame[:, frame.shape[1] // 2 :], 0)
    together = vfr.Stream(gallery, false_name_rate=0.999999).update(frame, 0)
    assert [face.status for face in alone] == ["named"]
    assert [face.status for face in sorted(together, key=lambda face: face.box)] == ["named", "unclear"]
