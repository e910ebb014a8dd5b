"""The report, opened from a local file in the system's Chromium."""

import shutil
import stat

import pytest

import vfr
from support.browser import texts, wait_for
from support.portraits import HOPPER, scene, write_photo
from vfr.reports import write_report


def played_from(page):
    """Wait until the video has really played, and return the time at which it began."""
    return wait_for(page, "video.played.length && video.videoWidth && [video.played.start(0)]")[0]


def test_a_click_plays_from_there_and_nothing_is_fetched(tmp_path, page, complaints, gallery, found, talk):
    requested = set()
    page.on("request", lambda request: requested.add(request.url))
    write_report(found, report := tmp_path / "report.html", gallery)
    assert stat.S_IMODE(report.stat().st_mode) == 0o600
    page.goto(report.as_uri())
    assert texts(page, "h3") == [HOPPER, "Group 1"]
    assert texts(page, "article h3 + p") == [
        "1.5 s on screen · 1 appearance",
        "2.5 s on screen · 2 appearances",
    ]
    assert texts(page, "article .exemplar") == [f"exemplar {gallery.exemplars(HOPPER)[0].id}"]
    wait_for(page, "[...document.querySelectorAll('main img')].every(picture => picture.naturalWidth == 96)")
    page.locator(".face").first.click()
    assert played_from(page) == pytest.approx(1, abs=0.07)
    assert {url for url in requested if not url.startswith("data:")} == {report.as_uri(), talk.as_uri()}
    assert complaints == []

    page.goto(report.as_uri())
    timeline = page.locator(".timeline").first
    box = timeline.bounding_box()
    timeline.click(position={"x": 0.7 * box["width"], "y": box["height"] / 2})
    assert played_from(page) == pytest.approx(0.7 * 2.5, abs=0.07)


def test_a_folder_can_move_with_its_report(tmp_path, page, gallery, talk):
    photo = write_photo(tmp_path / "old" / "photos" / "100% é?.jpg", scene((HOPPER, 300, 180, 120)))
    clip = shutil.copy(talk, tmp_path / "old" / "javascript:a.mp4")
    write_report(vfr.identify(gallery, [photo, clip]), tmp_path / "old" / "report.html")
    page.goto(((tmp_path / "old").rename(tmp_path / "new") / "report.html").as_uri())
    assert texts(page, "h3") == [HOPPER, "All unknown faces"]
    page.locator(".face").first.click()
    assert wait_for(page, "!photo.hidden && photo.naturalWidth") == 640
    page.locator(".face:nth-child(2)").first.click()
    assert played_from(page) == pytest.approx(1, abs=0.07)


def test_names_stay_text(tmp_path, page, complaints, made):
    names = [
        "</script><script>window.ran=1</script>",
        "<img src=x onerror=ran=1>",
        "<!--<script",
        "$data &lt; 李",
    ]
    write_report([made(name, source=name, colour=9) for name in names], report := tmp_path / "a.html")
    page.goto(report.as_uri())
    assert texts(page, "h3") == names
    assert complaints == []
    page.locator(".face").first.click()
    assert texts(page, "#chosen bdi") == [names[0]] * 2
    assert "has moved" in wait_for(page, "notice.textContent")
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 2]


def test_the_policy_refuses_a_script_that_gets_in(tmp_path, page, complaints):
    write_report([], report := tmp_path / "a.html")
    report.write_text(
        report.read_text("utf-8").replace("<body>", "<body><script>window.ran=1</script>"), "utf-8"
    )
    page.goto(report.as_uri())
    assert texts(page, "main") == ["No faces were found."]
    assert page.evaluate("window.ran") is None
    assert any("Content Security Policy" in complaint for complaint in complaints)


def test_thousands_of_appearances_are_drawn_a_part_at_a_time(tmp_path, page, made):
    crowd = [made(None, n, n + 1, group=n % 500 + 1) for n in range(20_000)]
    write_report([*crowd, made("a", 0, 4), made("a", 2, 6)], report := tmp_path / "a.html")
    page.goto(report.as_uri())
    assert texts(page, "article h3 + p")[0] == "6.0 s on screen · 2 appearances"
    assert page.evaluate("document.querySelectorAll('*').length") < 3000
    page.locator("section > .more").first.click()
    assert len(texts(page, "h3")) == 1 + 140
    page.locator("#filter").first.click()
    page.keyboard.insert_text("group 499")
    assert texts(page, "h3") == ["Group 499"]
    page.locator(".faces .more").first.click()
    assert len(texts(page, ".face")) == 40
