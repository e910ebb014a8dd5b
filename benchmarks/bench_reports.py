"""The reports' speed: pytest benchmarks/bench_reports.py

How many labelled faces `blur` hides: python benchmarks/bench_reports.py DATA [DETECTOR]
"""

import sys
from pathlib import Path

import numpy as np
import pytest

import vfr
from vfr import reports
from vfr.media.video import Video
from vfr.media.writer import rewrite
from vfr.reports.cover import SLACK, Cover
from vfr.reports.paths import Stage
from vfr.reports.sweep import Sweep
from vfr.threads import single_threaded_libraries


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Two seconds of 720p with two moving faces, and their appearances."""
    from support.portraits import COLLINS, HOPPER, scene, write_clip

    def picture(time):
        return scene(
            (HOPPER, 300 + 60 * time, 360, 180), (COLLINS, 900, 330 + 30 * time, 120), size=(1280, 720)
        )

    path = write_clip(tmp_path_factory.mktemp("reports") / "a.mp4", picture, 2)
    return path, vfr.cluster(path, boxes=True)


@pytest.fixture(scope="module", params=[100, 100_000])
def archive(request, clip):
    """Appearances in videos of a hundred each, twenty to a group."""
    best, count = clip[1][0].best, request.param
    return [
        vfr.Appearance(f"{n // 100}.mp4", n, "unknown", None, n % 100, n % 100 + 2, 0.5, (), group, best=best)
        for n, group in enumerate((np.arange(count) % (count // 20) + 1).tolist())
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.html", "a.jpg"])
def test_files(benchmark, tmp_path, archive, name):
    write = {"a.html": reports.write_report, "a.jpg": reports.contact_sheet}.get(name, reports.write_results)
    benchmark.group = f"{len(archive):,} appearances"
    benchmark.pedantic(write, (archive, tmp_path / name), rounds=2)
    benchmark.extra_info["megabytes"] = (tmp_path / name).stat().st_size / 1e6


@pytest.mark.benchmark(group="2 s of 720p")
@pytest.mark.parametrize("job", ["re-encode", "annotate", "blur"])
def test_video(benchmark, tmp_path, clip, job):
    (source, appearances), target = clip, tmp_path / "b.mp4"
    jobs = {
        "re-encode": lambda: rewrite(source, target, lambda *_: None, threads=2),
        "annotate": lambda: reports.annotate(source, target, appearances, threads=2),
        "blur": lambda: reports.blur(source, target, appearances, threads=2),
    }
    benchmark.pedantic(jobs[job], rounds=2)


def exposed(clip, labels, sweep, detector):
    """For each labelled frame, whether any of the middle half of the label's box is left uncovered."""
    people = vfr.Gallery(method="auto" if detector == "yunet" else "exemplar")
    cover = Cover(Stage(vfr.cluster(clip, people, boxes=True, threads=1), clip, SLACK))
    with Video(clip) as video, single_threaded_libraries():
        for frame in video.frames():
            cover.add(frame, sweep(frame))
    grid = np.stack(np.meshgrid(*[np.linspace(-0.25, 0.25, 9)] * 2), -1).reshape(-1, 1, 2)
    for index, x, y, width, height in np.loadtxt(labels, delimiter=",", skiprows=1, ndmin=2):
        if index < len(cover.times):
            points = np.clip(grid * (width, height) + np.array([x, y]), 0, (frame.width, frame.height))
            boxes = np.reshape(list(cover.boxes(int(index))), (-1, 4))
            yield not ((boxes[:, :2] <= points) & (points <= boxes[:, 2:])).all(axis=2).any(axis=1).all()


def main(data, detector="yunet"):
    sweep, frames = Sweep.choose(detector, "cpu"), []
    for labels in sorted(Path(data, "clip_boxes").glob("*/*.csv")):
        clip = Path(data, "clips", labels.parent.name, f"{labels.stem}.mp4")
        frames += (missed := list(exposed(clip, labels, sweep, detector)))
        if any(missed):
            print(f"{clip}: {sum(missed)} of {len(missed)} frames, from {missed.index(True)}", flush=True)
    print(f"{sum(frames)} of {len(frames)} labelled faces are not wholly hidden")


if __name__ == "__main__":
    main(*sys.argv[1:])
