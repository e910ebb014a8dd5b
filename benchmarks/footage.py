"""Following and naming faces in real footage, and in turned and darkened clips.

    python benchmarks/footage.py [CHECK ...]

The checks are boxes, shot, profiles-by-loop, turned and dark. Each result is a count, as (so many, of so
many).
"""

import csv
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import vfr
from material import encode, pictures_of
from peers import Loop
from protocols import DATA, clips, names_in, photo_gallery
from strangers import files_by_person
from vfr.detection.geometry import centre
from vfr.media.video import Video
from vfr.reports.boxes import steady_box
from vfr.tracking.paths import OnScreen, is_hidden

ANGLES = (30, 45, 60, 90, 135, 180, 225, 270, 315)
BRIGHTNESS = (0.2, 0.1)
SHOT = 6.04, 12.96  # of the sitcom, in which one of two people turns away
CLIP_FRAMES = 96
LENIENT = 0.8  # a detection threshold that suits this material better than OpenCV's default of 0.9


def labels(video):
    """For each labelled time, the boxes of each kind."""
    moments = defaultdict(lambda: defaultdict(list))
    with video.with_suffix(".csv").open() as file:
        for time, kind, *box in list(csv.reader(file))[1:]:
            moments[float(time)][kind].append(tuple(map(float, box)))
    return moments


def holds(box, other):
    x, y = centre(other)
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


def by_vfr(video, times):
    """The boxes that `annotate` draws."""
    on_screen = OnScreen(vfr.cluster(video, boxes=True), video)
    return [
        [steady_box(one, time) for one in on_screen.at(time) if not is_hidden(one, time)] for time in times
    ]


def by_loop(video, times, threshold=0.9):
    loop, boxes = Loop(), []
    loop.detector.setScoreThreshold(threshold)
    with Video(video) as reader:
        for frame in reader.frames():
            if len(boxes) < len(times) and frame.time >= times[len(boxes)] - 0.005:
                faces = loop.detect(frame.rgb(None, (frame.width, frame.height))[..., ::-1].copy())
                boxes.append([(x, y, x + width, y + height) for x, y, width, height, *_ in faces])
    return boxes


FINDERS = {
    "vfr": by_vfr,
    "Every-frame loop": by_loop,
    f"The same, from a score of {LENIENT}": partial(by_loop, threshold=LENIENT),
}


def boxes(finders=FINDERS):
    """The labelled faces that get a box, and the boxes that are on no face."""
    results = {}
    for name, finder in finders.items():
        found, ghosts = [], []
        for video in sorted(DATA.glob("footage/*.mp4")):
            moments = labels(video)
            for kinds, given in zip(moments.values(), finder(video, list(moments)), strict=True):
                faces, ignored = kinds["face"], kinds["ignore"]
                found += [any(holds(face, box) and holds(box, face) for box in given) for face in faces]
                ghosts += [not any(holds(label, box) for label in faces + ignored) for box in given]
        results[name] = {"found": (sum(found), len(found)), "ghosts": (sum(ghosts), len(ghosts))}
    return results


def profiles_by_loop():
    """The profile check of strangers.py, for the every-frame loop."""
    people, loop = dict(list(files_by_person("profiles").items())[:100]), Loop()
    loop.detector.setScoreThreshold(LENIENT)
    loop.enrol({name: own[:4] for name, own in people.items()})
    found = [
        (name, list(loop.name_faces(cv2.imread(str(photo)))))
        for name, own in people.items()
        for photo in own[4:]
    ]
    counts = {
        "found": sum(bool(names) for _, names in found),
        "right": sum(name in names for name, names in found),
        "wrong": sum(bool(set(names) - {name, None}) for name, names in found),
    }
    return {key: (count, len(found)) for key, count in counts.items()}


def shot():
    """Of the appearances in one shot of two people, those that last for all of it."""
    found = [
        one
        for one in vfr.cluster(DATA / "footage/sitcom.mp4")
        if SHOT[0] < (one.start + one.end) / 2 < SHOT[1]
    ]
    return {"whole": (sum(np.allclose((one.start, one.end), SHOT, atol=0.15) for one in found), len(found))}


def rotated(picture, degrees):
    """Turned anticlockwise, on a black square that holds all of it."""
    height, width = picture.shape[:2]
    size = 2 * round(np.hypot(width, height) / 2)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += (size - width) / 2, (size - height) / 2
    return cv2.warpAffine(picture, matrix, (size, size))


def dimmed(picture, brightness):
    return cv2.convertScaleAbs(picture, alpha=brightness)


def names_after(gallery, videos, change):
    """The names in each video's first four seconds, once `change` is made to every frame."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"{number}.mp4") for number in range(len(videos))]
        for video, copy in zip(videos, copies, strict=True):
            pictures = (picture for picture, _ in zip(pictures_of(video), range(CLIP_FRAMES), strict=False))
            encode(copy, map(change, pictures), 24, preset="veryfast", crf="18")
        return names_in(gallery, copies)


def kept_names(change, amounts):
    """Of the clips that get their right name as they are, those that keep it; and those given a wrong one."""
    gallery, videos, results = photo_gallery(), clips(), {}
    owners = [video.parent.name for video in videos]
    plain = [
        owner in names for owner, names in zip(owners, names_after(gallery, videos, np.asarray), strict=True)
    ]
    for amount in amounts:
        found = list(zip(owners, names_after(gallery, videos, lambda p, a=amount: change(p, a)), strict=True))
        right = [owner in names for owner, names in found]
        results[amount] = {
            "kept": (int(np.sum(right, where=plain)), sum(plain)),
            "wrong": (sum(bool(names - {owner}) for owner, names in found), len(videos)),
        }
    return results


CHECKS = {
    "boxes": boxes,
    "shot": shot,
    "profiles-by-loop": profiles_by_loop,
    "turned": partial(kept_names, rotated, ANGLES),
    "dark": partial(kept_names, dimmed, BRIGHTNESS),
}

if __name__ == "__main__":
    for check in sys.argv[1:] or CHECKS:
        for key, value in CHECKS[check]().items():
            print(check, key, value, flush=True)
