import runpy
import shutil
import stat
from pathlib import Path

import pytest

import vfr
from support.portraits import HOPPER, scene, write_photo
from vfr.reports import write_report


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium (apt-get install chromium)")
    driver = runpy.run_path(Path(__file__).with_name("browser.py"))["Browser"]
    running = driver(program, tmp_path_factory.mktemp("profile"))
    yield running
    running.close()


def played_from(browser):
    """Where the video, once it has really played, began to."""
    return browser.wait("video.played.length && video.videoWidth && [video.played.start(0)]")[0]


def test_a_click_plays_from_there_and_nothing_is_fetched(tmp_path, browser, gallery, found, talk):
    write_report(found, page := tmp_path / "report.html", gallery)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    browser.open(page)
    assert browser.texts("h3") == [HOPPER, "Group 1"]
    assert browser.texts("article h3 + p") == [
        "1.5 s on screen · 1 appearance",
        "2.5 s on screen · 2 appearances",
    ]
    assert browser.texts("article .exemplar") == [f"exemplar {gallery.exemplars(HOPPER)[0].id}"]
    browser.wait("[...document.querySelectorAll('main img')].every(picture => picture.naturalWidth == 96)")
    browser.click(".face")
    assert played_from(browser) == pytest.approx(1, abs=0.07)
    assert {url for url in browser.requests() if not url.startswith("data:")} == {
        page.as_uri(),
        talk.as_uri(),
    }
    assert browser.complaints() == []

    browser.open(page)
    browser.click(".timeline", 0.7)
    assert played_from(browser) == pytest.approx(0.7 * 2.5, abs=0.07)


def test_a_folder_can_move_with_its_report(tmp_path, browser, gallery, talk):
    photo = write_photo(tmp_path / "old" / "photos" / "100% é?.jpg", scene((HOPPER, 300, 180, 120)))
    clip = shutil.copy(talk, tmp_path / "old" / "javascript:a.mp4")
    write_report(vfr.identify(gallery, [photo, clip]), tmp_path / "old" / "report.html")
    browser.open((tmp_path / "old").rename(tmp_path / "new") / "report.html")
    assert browser.texts("h3") == [HOPPER, "All unknown faces"]
    browser.click(".face")
    assert browser.wait("!photo.hidden && photo.naturalWidth") == 640
    browser.click(".face:nth-child(2)")
    assert played_from(browser) == pytest.approx(1, abs=0.07)


def test_names_stay_text(tmp_path, browser, made):
    names = [
        "</script><script>window.ran=1</script>",
        "<img src=x onerror=ran=1>",
        "<!--<script",
        "$data &lt; 李",
    ]
    write_report([made(name, source=name, colour=9) for name in names], page := tmp_path / "a.html")
    browser.open(page)
    assert browser.texts("h3") == names
    assert browser.complaints() == []
    browser.click(".face")
    assert browser.texts("#chosen bdi") == [names[0]] * 2
    assert "has moved" in browser.wait("notice.textContent")
    assert browser.value("[window.ran, document.scripts.length]") == [None, 2]


def test_the_policy_refuses_a_script_that_gets_in(tmp_path, browser):
    write_report([], page := tmp_path / "a.html")
    page.write_text(page.read_text("utf-8").replace("<body>", "<body><script>window.ran=1</script>"), "utf-8")
    browser.open(page)
    assert browser.texts("main") == ["No faces were found."]
    assert browser.value("window.ran") is None


def test_thousands_of_appearances_are_drawn_a_part_at_a_time(tmp_path, browser, made):
    crowd = [made(None, n, n + 1, group=n % 500 + 1) for n in range(20_000)]
    write_report([*crowd, made("a", 0, 4), made("a", 2, 6)], page := tmp_path / "a.html")
    browser.open(page)
    assert browser.texts("article h3 + p")[0] == "6.0 s on screen · 2 appearances"
    assert browser.value("document.querySelectorAll('*').length") < 3000
    browser.click("section > .more")
    assert len(browser.texts("h3")) == 1 + 140
    browser.click("#filter")
    browser.send("Input.insertText", text="group 499")
    assert browser.texts("h3") == ["Group 499"]
    browser.click(".faces .more")
    assert len(browser.texts(".face")) == 40
