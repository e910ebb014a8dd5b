"""Make the pictures in docs/pictures/ from the demo's clip. It needs the networks and Chromium.

python tools/make_pictures.py
"""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import av
from playwright.sync_api import sync_playwright

import vfr
from vfr import reports

ROOT = Path(__file__).resolve().parents[1]
PICTURES = ROOT / "docs/pictures"


def main():
    sys.path.insert(0, str(ROOT / "examples"))
    import demo

    people, clip = demo.make_material(Path())
    clip, gallery = clip.rename("talk.mp4"), vfr.Gallery()
    gallery.enroll_people(people)
    found = vfr.cluster(clip, gallery, boxes=True)

    reports.annotate(clip, "named.mp4", found)
    with av.open("named.mp4") as video:
        frame = next(frame for frame in video.decode(video=0) if frame.time >= 5)
        frame.to_image().save(PICTURES / "annotated.jpg", quality=88)

    reports.write_report(found, "report.html", gallery)
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(viewport={"width": 1100, "height": 560})
        page.goto(Path("report.html").absolute().as_uri())
        page.locator("main button").last.click()
        page.wait_for_function("() => document.querySelector('video').readyState >= 2")
        page.evaluate("document.querySelector('video').pause()")
        page.wait_for_timeout(500)
        page.screenshot(path=PICTURES / "report.png")

        line = [sys.executable, "-m", "vfr", "review", "people.vfr", clip, "--no-browser"]
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
            page.set_viewport_size({"width": 1100, "height": 620})
            page.goto(server.stdout.readline().strip())
            page.get_by_placeholder("Add a name").first.fill(demo.HOPPER)
            page.keyboard.press("Enter")
            page.wait_for_timeout(7000)  # The notice of the decision goes.
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=PICTURES / "review.png")
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
