"""What a blurred copy still shows, and what it spoils.

    python benchmarks/redaction.py [CHECK ...]

The checks are footage, hard-photos, hard-clips, nameable, keep, keep-footage and hide. A count is given as
(so many, of so many). `footage` also runs `deface`, if that is on the PATH. It needs an environment of its
own, since it installs another OpenCV: `pipx install deface && pipx inject deface onnx onnxruntime`.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

import vfr
from footage import dimmed, holds, labels, rotated
from material import encode, pictures_of
from peers import Loop
from protocols import DATA, clips, enrolled, names_in, photo_gallery
from strangers import files_by_person
from vfr import reports
from vfr.media.video import Video
from vfr.redaction import STYLES

SURVIVES = 0.5  # the correlation of a face's detail with the source's, from which it shows
ALTERED = 12  # levels of 255 by which a pixel's neighbourhood differs, where it is spoiled
CONDITIONS = {
    "Upright": lambda picture: picture,
    "Tilted by 45°": lambda picture: rotated(picture, 45),
    "Sideways": lambda picture: rotated(picture, 90),
    "Upside down": lambda picture: rotated(picture, 180),
    "At 10% of the brightness": lambda picture: dimmed(picture, 0.1),
}


def shows(source, copy, box):
    """Whether the detail in the central half of a face's box survives in the copy."""
    x0, y0, x1, y1 = box
    across, down = (x1 - x0) / 4, (y1 - y0) / 4
    left, top, right, bottom = (
        max(round(edge), 0) for edge in (x0 + across, y0 + down, x1 - across, y1 - down)
    )
    details = []
    for picture in (source, copy):
        grey = picture[top:bottom, left:right].mean(axis=2, dtype=np.float32)
        grey = cv2.resize(grey, (24, 24), interpolation=cv2.INTER_AREA)
        # At the edges, the blur would turn a smooth slope into detail.
        details.append((grey - cv2.GaussianBlur(grey, (0, 0), 2))[3:-3, 3:-3].ravel())
    before, after = details
    # A wash of colour has next to no detail, whatever that correlates with.
    return bool(after.std() > 0.3 * before.std() and np.corrcoef(before, after)[0, 1] > SURVIVES)


def frames_at(video, times):
    wanted = list(times)
    with Video(video) as reader:
        for frame in reader.frames():
            if wanted and frame.time >= wanted[0] - 0.005:
                wanted.pop(0)
                yield frame.rgb(None, (frame.width, frame.height))


def fitted(copy, source):
    """A copy at its source's size. One program pads an odd size, and the other leaves pixels unstretched."""
    rows, columns, _ = source.shape
    padded = 0 <= copy.shape[1] - columns <= 1
    return copy[:rows, :columns].copy() if padded else cv2.resize(copy, (columns, rows))


def away_from(boxes, shape):
    """The pixels outside these boxes, each doubled in width and height."""
    away = np.ones(shape[:2], bool)
    for x0, y0, x1, y1 in boxes:
        across, down = (x1 - x0) / 2, (y1 - y0) / 2
        away[max(round(y0 - down), 0) : round(y1 + down), max(round(x0 - across), 0) : round(x1 + across)] = 0
    return away


def footage():
    """Whole processes, with default settings and with sound."""
    commands = {
        "vfr": lambda video, copy: [
            sys.executable,
            "-m",
            "vfr",
            "cluster",
            video,
            "--blur",
            "--annotate",
            copy,
        ]
    }
    if shutil.which("deface"):
        unscaled = '{"codec": "libx264", "macro_block_size": 1}'
        commands["deface"] = lambda video, copy: [
            "deface",
            "-k",
            "--ffmpeg-config",
            unscaled,
            video,
            "-o",
            copy,
        ]
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, command in commands.items():
            seconds, showing, spoiled, errors = {}, [], [], []
            for video in sorted(DATA.glob("footage/*.mp4")):
                began, copy = time.perf_counter(), Path(folder, name + video.name)
                subprocess.run(command(video, copy), check=True, capture_output=True)
                seconds[video.stem] = round(time.perf_counter() - began, 1)
                moments = labels(video)
                pairs = zip(frames_at(video, moments), frames_at(copy, moments), strict=True)
                for kinds, (before, after) in zip(moments.values(), pairs, strict=True):
                    after = fitted(after, before)
                    showing += [shows(before, after, face) for face in kinds["face"]]
                    difference = cv2.absdiff(before, after)
                    away = away_from(kinds["face"] + kinds["ignore"], before.shape)
                    altered = cv2.blur(difference.max(axis=2), (5, 5)) > ALTERED
                    spoiled.append(100 * (altered & away).mean())
                    errors += (
                        [np.square(difference[away & ~altered], dtype=float).mean()] if away.any() else []
                    )
            results[name] = {
                "faces that show": (sum(showing), len(showing)),
                "spoiled %, mean and worst": (
                    round(float(np.mean(spoiled)), 2),
                    round(float(max(spoiled)), 1),
                ),
                "PSNR elsewhere": round(float(10 * np.log10(255**2 / np.mean(errors))), 1),
                "seconds": round(sum(seconds.values()), 1),
                "each": seconds,
            }
    return results


def marked(box, shape, change):
    """Where a box lies, once `change` is made to its picture."""
    mask = np.zeros(shape, np.uint8)
    x0, y0, x1, y1 = (round(edge) for edge in box)
    cv2.ellipse(mask, (((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0), 0), (255, 255, 255), -1)
    x, y, width, height = cv2.boundingRect(change(mask)[..., 0])
    return x, y, x + width, y + height


def hard_photos():
    """The face in the middle of each photo, 200 of the crowd and 200 in profile, under each condition."""
    sets = {
        "crowd": (sorted(DATA.glob("crowd/*/*"))[:200], (0.3, 0.28, 0.7, 0.76)),
        "profiles": (
            [p for own in list(files_by_person("profiles").values())[:50] for p in own[4:]],
            (0.1, 0.15, 0.9, 0.95),
        ),
    }
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        source, copy = Path(folder, "a.png"), Path(folder, "b.png")
        for condition, change in CONDITIONS.items():
            results[condition] = {}
            for name, (photos, shares) in sets.items():
                showing = []
                for picture in (cv2.imread(str(photo)) for photo in photos):
                    box = marked(np.multiply(shares, picture.shape[1::-1] * 2), picture.shape, change)
                    cv2.imwrite(str(source), changed := change(picture))
                    reports.blur(source, copy, overwrite=True)
                    showing.append(shows(changed, cv2.imread(str(copy)), box))
                results[condition][name] = sum(showing), len(showing)
    return results


def clip_faces(change, frames, *, blurred=True):
    """For each labelled frame of the clips, whether its face shows."""
    with tempfile.TemporaryDirectory() as folder:
        source, copy = Path(folder, "a.mp4"), Path(folder, "b.mp4")
        for table in sorted(DATA.glob("clip_boxes/*/*.csv")):
            pictures = list(
                islice(pictures_of(DATA / "clips" / table.parent.name / f"{table.stem}.mp4"), frames)
            )
            encode(source, map(change, pictures), 24, preset="veryfast", crf="18")
            if blurred:
                reports.blur(source, copy, overwrite=True)
            else:
                reports.annotate(source, copy, [], overwrite=True)
            pairs = list(zip(pictures_of(source), pictures_of(copy), strict=True))
            for index, x, y, width, height in np.loadtxt(table, delimiter=",", skiprows=1, ndmin=2):
                if index < len(pairs):
                    box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
                    yield shows(*pairs[int(index)], marked(box, pictures[0].shape, change))


def hard_clips():
    """The labelled face in each frame of the clips' first two seconds, under each condition."""
    showing = {condition: list(clip_faces(change, 48)) for condition, change in CONDITIONS.items()}
    # This shows that the measure sees a face that is there, even where the encoder leaves least of it.
    showing["Dark, and not blurred"] = list(
        clip_faces(lambda picture: dimmed(picture, 0.1), 48, blurred=False)
    )
    return {condition: (sum(faces), len(faces)) for condition, faces in showing.items()}


def nameable():
    """The enrolled people's clips in which vfr names anyone: as they are, and blurred in each style."""
    gallery, videos = photo_gallery(), [video for video in clips() if video.parent.name in enrolled()]
    results = {"Not blurred": sum(map(bool, names_in(gallery, videos)))}
    with tempfile.TemporaryDirectory() as folder:
        copies = {style: [] for style in STYLES}
        for number, video in enumerate(videos):
            source, angle = Path(folder, f"{number}.mp4"), 45 * (number % 8)
            encode(source, (rotated(picture, angle) for picture in islice(pictures_of(video), 72)), 24)
            redaction = reports.find_regions(source)
            for style, own in copies.items():
                own.append(Path(folder, f"{style}{number}.mp4"))
                reports.hide_regions(source, own[-1], redaction, style=style)
        results |= {style: sum(map(bool, names_in(gallery, own))) for style, own in copies.items()}
    return {key: (count, len(videos)) for key, count in results.items()}


def frontal_faces(source, copy, loop):
    """For every other frame, whether its largest face shows, and whether that is frontal."""
    for before, after in islice(zip(pictures_of(source), pictures_of(copy), strict=True), 0, None, 2):
        if len(faces := loop.detect(before)):
            box, frontal = described(max(faces, key=lambda face: face[2]))
            yield shows(before, after, box), frontal


def described(face):
    """The box of one of OpenCV's detections, and whether its nose lies well between its eyes."""
    x, y, width, height, left, _, right, _, nose, *_ = face
    return (x, y, x + width, y + height), abs(nose - (left + right) / 2) < 0.3 * abs(right - left)


def kept_in_footage():
    """Each person who is seen for 4 s or more is enrolled from their first appearance, and kept in turn."""
    loop, results = Loop(), {}
    with tempfile.TemporaryDirectory() as folder:
        for video in sorted(DATA.glob("footage/*.mp4")):
            found, showing = vfr.cluster(video, boxes=True), []
            for group in {one.group for one in found}:
                own = [one for one in found if one.group == group]
                if sum(one.end - one.start for one in own) < 4:
                    continue
                gallery, copy = vfr.Gallery(), Path(folder, "a.mp4")
                gallery.enroll_appearances("Kept", own[:1])
                reports.blur(video, copy, keep="Kept", gallery=gallery, overwrite=True)
                times = [time for one in own for time, _ in one.boxes[::3]]
                boxes = [box for one in own for _, box in one.boxes[::3]]
                times, boxes = zip(*sorted(zip(times, boxes, strict=True)), strict=True)
                for box, before, after in zip(
                    boxes, frames_at(video, times), frames_at(copy, times), strict=True
                ):
                    faces = map(described, loop.detect(before[..., ::-1].copy()))
                    showing += [
                        shows(before, after, face) for face, frontal in faces if frontal and holds(box, face)
                    ]
            results[video.stem] = sum(showing), len(showing)
    return results


def speakers(cases):
    """Blur eight clips of each speaker in each way of `cases(own name, another's name)`."""
    people, gallery, loop, seen = files_by_person("speakers"), vfr.Gallery(), Loop(), {}
    for name, own in people.items():
        gallery.enroll(name, own[0])
    with tempfile.TemporaryDirectory() as folder:
        for (name, own), other in zip(people.items(), np.roll(list(people), 1).tolist(), strict=True):
            for video in own[1:9]:
                found = list(vfr.identify(gallery, video, boxes=True))
                for case, names in cases(name, other).items():
                    reports.blur(
                        video, copy := Path(folder, "a.mp4"), found, gallery=gallery, overwrite=True, **names
                    )
                    named = name in {one.name for one in found}
                    seen.setdefault(case, []).append((named, list(frontal_faces(video, copy, loop))))
    return {
        case: {
            "frontal frames that show": count(clips, lambda named, frontal: frontal),
            "the same, where named rightly": count(clips, lambda named, frontal: frontal and named),
            "clips in which it ever shows": (sum(any(s for s, _ in own) for _, own in clips), len(clips)),
            "changes": sum(a[0] != b[0] for _, own in clips for a, b in pairwise(own)),
        }
        for case, clips in seen.items()
    }


def count(clips, counts):
    showing = [shown for named, frames in clips for shown, frontal in frames if counts(named, frontal)]
    return sum(showing), len(showing)


CHECKS = {
    "footage": footage,
    "hard-photos": hard_photos,
    "hard-clips": hard_clips,
    "nameable": nameable,
    "keep": lambda: speakers(lambda name, other: {"Kept": {"keep": name}, "Another kept": {"keep": other}}),
    "keep-footage": kept_in_footage,
    "hide": lambda: speakers(
        lambda name, other: {"Hidden": {"hide": name}, "Another hidden": {"hide": other}}
    ),
}

if __name__ == "__main__":
    for check in sys.argv[1:] or CHECKS:
        for key, value in CHECKS[check]().items():
            print(check, key, value, flush=True)
