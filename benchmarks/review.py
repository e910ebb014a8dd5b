"""How much work `vfr review` asks of its user, and how quick it is on a large archive.

    python benchmarks/review.py [actions] [speed] [growth]

`actions` names everyone in speakers/ with a script that answers from the labels. `speed` times every view and
decision in Chromium, with 100,000 appearances. `growth` times adding one video to a small and a large index.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

import material
import peers
import vfr
from protocols import DATA
from vfr.store.index import IndexStore

os.environ.setdefault("VFR_MODELS", str(peers.MODELS))
MOST_ACTIONS, NAMED_PEOPLE, ROUNDS = 25, 100, 5


def label(entry):
    return Path(entry.source).parent.name


def share_right(gallery, index, clips):
    """The share of the clips whose longest appearance has its folder's name, by `vfr.identify`."""
    longest = {}
    for one in sorted(vfr.identify(gallery, index=index), key=lambda one: one.end - one.start):
        longest[one.source] = one
    return sum(one.name == label(one) for one in longest.values()) / clips


def next_action(archive):
    """Do what a user would: the People view from the top, then the suggestions. Each is a click or a name."""

    def truth(group):
        return Counter(map(label, archive.entries(archive.search(group=group)))).most_common(1)[0][0]

    for one, other in archive.likely_merges(1):
        if truth(one.group) != (other.name or truth(other.group)):
            archive.keep_apart(one.group, other.name or other.group)
        else:
            archive.merge(other.name, groups=filter(None, [one.group, other.group]))
        return "merge"
    groups = archive.groups()
    if groups and not groups[0].minor:
        archive.name_groups([groups[0].group], truth(groups[0].group))
        return "name"
    for entry in archive.entries(archive.suggestions()[:1]):
        (archive.name if entry.candidate == label(entry) else archive.reject)([entry.id], entry.candidate)
        return "suggestion"
    for group in groups[:1]:
        archive.name_groups([group.group], truth(group.group))
        return "name"
    return None


def actions(folder):
    clips = len(list(DATA.glob("speakers/*/*.mp4")))
    for title, background in (("grouped after the scan", False), ("grouped as the scan goes on", True)):
        gallery, index = folder / f"{background}.vfr", folder / f"{background}.index"
        with vfr.Archive(gallery, index, background=background) as archive:
            archive.scan(DATA / "speakers")
            while (status := archive.status()).scanning or status.pending:
                time.sleep(0.2)
        archive, done, shares = vfr.Archive(gallery, index), Counter(), []
        while len(shares) < MOST_ACTIONS and (kind := next_action(archive)):
            done[kind] += 1
            shares.append(share_right(gallery, index, clips) if gallery.exists() else 0)
        enough = next((count for count, share in enumerate(shares, 1) if share >= 0.99), "more than 25")
        print(f"{title}: 99% after {enough} actions;", f"{shares[-1]:.1%} of {clips} after {dict(done)}")


@contextmanager
def reviewing(gallery):
    line = [sys.executable, "-m", "vfr", "review", gallery, "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--no-proxy-server"]
            )
            yield browser.new_page(viewport={"width": 1400, "height": 900}), server.stdout.readline().strip()
        finally:
            server.terminate()


# Milliseconds from a step to the frame that shows its result, with the faces that are in sight.
TIMED = """async ([step, done]) => {
  const blank = (face) => !face.src && face.dataset.id && face.getBoundingClientRect().top < innerHeight;
  const began = performance.now(), bubbles = true, frame = () => new Promise(requestAnimationFrame);
  if (step.hash) location.hash = step.hash;
  if (step.click) document.querySelector(step.click).click();
  if (step.submit) document.querySelector(step.submit).requestSubmit();
  if (step.key) document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { ...step, bubbles }));
  await new Promise(setTimeout);
  do await frame();
  while (!document.querySelector(done) || [...document.querySelectorAll(".face img")].some(blank));
  const error = document.querySelector("#toast.error:not(:empty)");
  if (error) throw new Error(error.textContent);
  return performance.now() - began;
}"""


def speed(folder):
    gallery, index = folder / "people.vfr", shutil.copy(material.review_index(), folder / "people.index")
    with vfr.Archive(gallery, index, background=True) as archive:
        for number, group in enumerate(archive.groups()[:NAMED_PEOPLE]):
            if archive.search(group=group.group):
                archive.name_groups([group.group], f"Person {number}")
        video = next(iter(archive.files("/0.mp4")))
    times, began = {}, time.perf_counter()

    def timed(title, done="body[aria-busy=false]", **step):
        times.setdefault(title, []).append(page.evaluate(TIMED, [step, done]) / 1000)
        page.wait_for_timeout(300)  # Someone quick.

    def view(title, name, query=""):
        timed(f"open {title}", f"main[data-view={name}]", hash=f"#{name}?{query}")

    with reviewing(gallery) as (page, url):
        page.goto(url)
        page.wait_for_selector(".group")
        print(
            f"from the command to the People view, with Chromium's start: {time.perf_counter() - began:.1f} s"
        )
        for round in range(ROUNDS):
            view("Person, the largest", "person", "name=Person 0")
            for title, key in (("confirm", "c"), ("reject", "x"), ("split", "s")):
                page.locator(".pick").first.focus()
                timed(title, key=key)
            page.keyboard.press("a")
            timed("confirm 60", key="c")
            page.click("text=Stored faces")
            page.wait_for_selector("[data-key^=drop]")
            timed("drop an exemplar", click="[data-key^=drop]")
            page.click("text=Rename…")
            page.fill("dialog input", "Renamed")
            timed("rename", "main[data-view=person] h1[title=Renamed]", submit="dialog form")
            view("Suggestions", "suggestions")
            timed("undo", key="u")
            timed("answer yes", key="y")
            timed("answer no", key="n")
            view("Videos", "files")
            timed("open Video", "main[data-view=video] .frame", hash=f"#video?file={video}&time=1")
            view("Search, one name", "search", "name=Person 0")
            view("People", "people")
            view("Search, two names", "search", "name=Person 0&name=Person 1")
            view("People", "people")
            page.locator(".group [type=text]").first.fill(f"New {round}")
            timed("name a group", submit=".group form")
            timed("undo", click="#undo")
            timed("hide a group", click="[data-key^=hide]")
            for kind in ("group", "person"):
                for tick in page.locator(f".{kind} .tick").all()[-2:]:
                    tick.check()
                if kind == "person":
                    page.click(".bar .primary")
                timed(
                    f"merge two {'groups' if kind == 'group' else 'people'}",
                    **({"click": ".bar .primary"} if kind == "group" else {"submit": "dialog form"}),
                )
        began = time.perf_counter()
        page.wait_for_selector("#work:has-text('named')", timeout=300_000)
        print(f"every face compared again: {time.perf_counter() - began:.0f} s after the last decision")
    for title, seconds in sorted(times.items(), key=lambda item: not item[0].startswith("open")):
        print(f"{title:28} median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def growth(folder):
    small = folder / "small.index"
    material.add_videos(IndexStore(small), folder / "small", range(1, 11))
    vfr.cluster(index=small)
    for title, index in (
        ("1,000", small),
        ("100,000", shutil.copy(material.review_index(), folder / "large.index")),
    ):
        seconds = []
        for number in range(2000, 2000 + ROUNDS):
            material.add_videos(IndexStore(index), folder / "new", [number])
            began = time.perf_counter()
            vfr.cluster(folder / "new" / f"{number}.mp4", index=index)
            seconds.append(time.perf_counter() - began)
        print(f"grouping 100 new appearances with {title}: {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("actions", "speed", "growth"):
        with tempfile.TemporaryDirectory() as temporary:
            {"actions": actions, "speed": speed, "growth": growth}[part](Path(temporary))
