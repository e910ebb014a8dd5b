"""The review application, used in the system's Chromium."""

import csv
import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import vfr
from support.archives import add_made_up, named
from support.browser import wait_for
from support.portraits import COLLINS, HOPPER, backdrop, scene, write_clip, write_photo

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)>&amp; \"'"


def people_on(page):
    return page.locator(".person h3")


def decided(page, description):
    expect(page.locator("#toast")).to_contain_text(description)


def test_from_a_bare_folder_to_names_a_correction_an_undo_and_an_export(
    review, footage, page, complaints, tmp_path
):
    requested = set()
    page.on("request", lambda request: requested.add(request.url))
    _, url = review(footage)
    page.goto(url)
    expect(page.locator("#work")).to_have_text("3 files · 0% of 5 appearances named")
    expect(page.locator(".group .foot p")).to_have_text(
        ["5.0 s on screen", "3 appearances", "3.0 s on screen", "2 appearances"]
    )

    # The focus moves on to the next group, which gets the wrong name.
    page.get_by_placeholder("Add a name").first.focus()
    for count in (3, 2):
        page.keyboard.type(HOPPER)
        page.keyboard.press("Enter")
        decided(page, f"Named {count} faces {HOPPER}")
    expect(people_on(page)).to_have_text([HOPPER])

    # The two faces that are not hers come first.
    page.get_by_role("link", name=HOPPER).click()
    expect(page.locator(".pick")).to_have_count(5)
    page.locator(".pick").nth(0).click()
    page.locator(".pick").nth(1).click(modifiers=["Shift"])
    page.get_by_role("button", name="Reassign").click()
    page.keyboard.type(COLLINS)
    page.keyboard.press("Enter")
    expect(page.locator(".pick")).to_have_count(3)

    page.locator(".pick").first.focus()
    page.keyboard.press("x")
    decided(page, f"Marked 1 face as not {HOPPER}")
    page.keyboard.press("Control+z")
    decided(page, "Undone")
    expect(page.locator(".pick")).to_have_count(3)

    page.keyboard.press("4")
    page.get_by_placeholder("Name").fill(COLLINS.lower())
    page.keyboard.press("Enter")
    expect(page.locator(".appearance h3")).to_have_text([COLLINS] * 2)
    wait_for(page, "[...document.querySelectorAll('.face img')].every((image) => image.naturalWidth)")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Export").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [(row["source"], row["name"], round(float(row["start"]))) for row in rows] == [
        (str(footage / "panel.mp4"), COLLINS, 0),
        (str(footage / "talk.mp4"), COLLINS, 3),
    ]
    assert [one.name for one in vfr.identify(tmp_path / "people.vfr", footage / "talk.mp4")] == [
        HOPPER,
        COLLINS,
    ]
    assert not complaints and all(address.startswith((url, "data:", "blob:")) for address in requested)


@pytest.mark.parametrize(
    ("name", "codec", "origin"), [("a.mp4", "libx264", 0), ("a.mkv", "libx264", 5), ("a.avi", "mpeg4", 0)]
)
def test_a_face_in_the_player_is_named_by_a_click(review, networks, page, tmp_path, name, codec, origin):
    def picture(time):
        return (
            backdrop() if time < 8 else scene((HOPPER, 170, 180, 100), (COLLINS, 470, 180, 90), background=1)
        )

    settings = {"sound": 14, "sound_codec": "mp3", "muxer_options": {"output_ts_offset": str(origin)}}
    _, url = review(write_clip(tmp_path / name, picture, 14, rate=12, codec=codec, **settings))
    page.goto(f"{url}#files")
    page.get_by_role("link", name=name).click()
    expect(page.locator(".timeline")).to_have_count(2)
    expect(page.locator(".frame")).to_have_count(0)
    bar = page.locator(".timeline").first
    bar.click(position={"x": 0.66 * bar.bounding_box()["width"], "y": 5})
    expect(page.locator(".frame:visible")).to_have_count(2)
    assert page.evaluate("document.querySelector('video').src").startswith("blob:") == (name != "a.mp4")
    # The picture under the boxes is of that time: the faces' backdrop, and not the empty one before it.
    wait_for(
        page, "!document.querySelector('video').seeking && document.querySelector('video').readyState > 1"
    )
    shown = np.asarray(
        Image.open(io.BytesIO(page.locator("video").screenshot())).convert("RGB").resize((64, 36)), float
    )
    before, during = (np.asarray(Image.fromarray(picture(time)).resize((64, 36))) for time in (4, 9))
    assert np.abs(shown - during).mean() < np.abs(shown - before).mean() / 2

    # A preview goes on into its next piece.
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".controls p")).to_have_text(re.compile(r"0:1[12] / 0:14"))
    screen = page.locator(".screen").bounding_box()
    page.mouse.click(screen["x"] + screen["width"] * 470 / 640, screen["y"] + screen["height"] / 2)
    page.get_by_role("dialog").get_by_placeholder("Name").fill(COLLINS)
    page.keyboard.press("Enter")
    expect(page.locator(".frame", has_text=COLLINS)).to_be_visible()
    (found,) = vfr.identify(tmp_path / "people.vfr", tmp_path / name, only=COLLINS, boxes=True)
    assert found.boxes[0][1][0] > 320


def test_suggestions_take_one_key_each(review, networks, page, tmp_path):
    add_made_up(tmp_path / "people.index", tmp_path, range(8))
    with vfr.Archive(tmp_path / "people.vfr") as archive:
        for number, id in enumerate(archive.search()[:8]):
            archive.name([id], f"p{number}")
        first, second = archive.entries(archive.suggestions()[:2])
        page.goto(f"{review()[1]}#suggestions")
        expect(page.locator("h1")).to_have_text(f"Is this {first.candidate}?")
        page.keyboard.press("s")
        expect(page.locator(f".pair [data-id='{second.id}']")).to_have_count(1)
        page.keyboard.press("y")
        decided(page, f"Named 1 face {second.candidate}")
        (third,) = archive.entries([int(page.locator(".pair img").first.get_attribute("data-id"))])
        page.keyboard.press("n")
        decided(page, f"as not {third.candidate}")
        skipped, yes, no = archive.entries([first.id, second.id, third.id])
    assert (skipped.by_user, yes.confirmed, yes.name) == (False, True, second.candidate)
    assert third.candidate not in (no.name, no.candidate)


def test_names_and_paths_stay_text_through_renaming_merging_and_erasing(
    review, footage, page, complaints, tmp_path
):
    (footage / "talk.mp4").rename(footage / f"{MARKUP}.mp4")
    named(tmp_path / "people.vfr", None, footage).close()
    page.goto(review()[1])
    page.get_by_role("link", name=COLLINS).click()
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("dialog").get_by_placeholder("Name").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_role("button", name="Stored faces").click()
    page.get_by_role("button", name="Drop").first.click()
    expect(page.get_by_role("button", name="Drop")).to_have_count(1)
    page.get_by_role("link", name=f"{MARKUP}.mp4").click()
    expect(page.locator("h1")).to_have_text(f"{MARKUP}.mp4")
    expect(page.locator(".frame")).to_have_text([MARKUP])

    page.keyboard.press("1")
    for name in (HOPPER, MARKUP):
        page.get_by_label(f"Select {name}").check()
    page.get_by_role("button", name="Merge").click()
    page.get_by_role("radio", name=MARKUP).check()
    page.keyboard.press("Enter")
    expect(people_on(page)).to_have_text([MARKUP])
    page.locator("#undo").click()
    page.get_by_role("link", name=HOPPER).click()
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(people_on(page)).to_have_text([MARKUP])
    assert len(vfr.cluster(index=tmp_path / "people.index")) == 2 and not complaints


def test_a_group_is_hidden_and_found_by_a_dropped_photo(review, footage, people, page, tmp_path):
    page.goto(url := review(footage)[1])
    expect(page.locator(".group")).to_have_count(2)
    page.get_by_role("button", name="Hide").last.click()
    expect(page.get_by_role("button", name="Hidden (1)")).to_be_visible()
    expect(page.locator(".group")).to_have_count(1)

    page.goto(f"{url}#search")
    photo = list((people / HOPPER / "1.jpg").read_bytes())
    carry = "(bytes) => { const data = new DataTransfer(); data.items.add(new File([new Uint8Array(bytes)], 'a.jpg')); return data; }"  # noqa: E501
    page.dispatch_event(".drop", "drop", {"dataTransfer": page.evaluate_handle(carry, photo)})
    expect(page.locator(".appearance")).to_have_count(3)
    page.set_input_files("[type=file]", write_photo(tmp_path / "wall.jpg", backdrop()))
    expect(page.locator(".notice")).to_contain_text("This photo: no face")


def test_empty_and_error_states_say_what_to_do(review, footage, page, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    write_photo(empty / "wall.jpg", backdrop())
    (empty / "broken.mp4").write_bytes(b"rubbish")
    server, url = review(empty)
    page.goto(url)
    expect(page.locator(".notice")).to_contain_text("No faces were found")
    page.get_by_role("button", name="1 problem").click()
    expect(page.get_by_role("dialog")).to_contain_text("broken.mp4: not a video")
    page.keyboard.press("Escape")
    for view, words in (("suggestions", "Name someone first"), ("person?name=Ada", "nobody is called")):
        page.goto(f"{url}#{view}")
        expect(page.locator(".notice")).to_contain_text(words)

    vfr.cluster(footage, index=tmp_path / "people.index")
    shutil.rmtree(footage)
    page.goto(f"{url}#files")
    page.get_by_role("link", name="talk.mp4").click()
    expect(page.locator(".notice")).to_contain_text("connect its disk")
    expect(page.locator(".timeline")).to_have_count(2)
    server.terminate()
    expect(page.get_by_role("alert")).to_contain_text("every decision is saved")
