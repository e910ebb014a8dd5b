"""The accuracy checks of the main job, through the public interface with default settings.

    python benchmarks/protocols.py [--method METHOD] [--crowd GALLERY] [CHECK ...]

The checks are timeline, video-to-video, signers, grouping and crowd. The last enrols 2,000 people, unless
--crowd names a gallery file that holds them from an earlier run.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import vfr
from vfr.detection.geometry import containment
from vfr.evaluation import read_truth, score_timeline

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PROGRAMMES = ("interviews_720p", "panel_1080p")


def enrolled():
    return (DATA / "enrolled.txt").read_text().split()


def clips():
    return sorted(DATA.glob("clips/*/*.mp4"))


def photo_gallery(path=None, method="auto"):
    gallery = vfr.Gallery(path, method=method)
    gallery.enroll_people({name: DATA / "photos" / name for name in enrolled()}, on_error=print)
    return gallery


def timeline_scores(spans, programme):
    """Precision and recall of named person-seconds. `spans` are (name, start, end)."""
    scores = score_timeline(
        spans, read_truth(DATA / "programmes" / f"{programme}.csv"), enrolled()
    ).measures()
    return scores["precision"], scores["recall"]


def timeline(method):
    gallery, scores = photo_gallery(method=method), {}
    for programme in PROGRAMMES:
        found = vfr.identify(gallery, DATA / "programmes" / f"{programme}.mp4")
        precision, recall = timeline_scores([(one.name, one.start, one.end) for one in found], programme)
        scores[programme] = {"precision": round(precision, 3), "recall": round(recall, 3)}
    return scores


def names_in(gallery, files):
    """The names that each file gets, on any of its faces."""
    names = {str(file): set() for file in files}
    for one in vfr.identify(gallery, files) if len(gallery) else ():
        names[one.source] |= {one.name} - {None}
    return list(names.values())


def named_clips(gallery, videos):
    """Count the clips with the right name, and those with a wrong name on any face, even a bystander's."""
    names, people = dict(zip(videos, names_in(gallery, videos), strict=True)), set(gallery)
    return {
        "right": sum(video.parent.name in names[video] for video in videos),
        "of enrolled": sum(video.parent.name in people for video in videos),
        "wrong": sum(bool(names[video] - {video.parent.name}) for video in videos),
        "of all": len(videos),
    }


def first_against_rest(videos, people, method):
    firsts = {name: next(video for video in videos if video.parent.name == name) for name in people}
    gallery = vfr.Gallery(method=method)
    gallery.enroll_people(firsts, on_error=print)
    return named_clips(gallery, [video for video in videos if video not in firsts.values()])


def video_to_video(method):
    return first_against_rest(clips(), enrolled(), method)


def signers(method):
    videos = sorted(DATA.glob("signers/*/*"))
    return first_against_rest(videos, {video.parent.name for video in videos}, method)


def crowd(method, path=None):
    with photo_gallery(path, method) as gallery:
        refused = []
        gallery.enroll_people(DATA / "crowd", on_error=refused.append)
        return {"people": len(gallery), "photos refused": len(refused), **named_clips(gallery, clips())}


def labelled_face(video, appearances):
    """The appearance that lies in the clip's labelled box for longest or, without labels, the longest."""
    labels = DATA / "clip_boxes" / video.parent.name / f"{video.stem}.csv"
    if not labels.exists():
        return max(appearances, key=lambda one: one.end - one.start)
    rows = np.loadtxt(labels, delimiter=",", skiprows=1)
    boxes = {int(frame): (x - w / 2, y - h / 2, x + w / 2, y + h / 2) for frame, x, y, w, h in rows}
    nowhere = (0, 0, 0, 0)
    return max(
        appearances,
        key=lambda one: sum(
            containment(box, boxes.get(round(time * 24), nowhere)) ** 4 for time, box in one.boxes
        ),
    )


def grouping(method):
    found = vfr.cluster(clips(), vfr.Gallery(method=method), boxes=True)
    faces = [
        (video.parent.name, labelled_face(video, [one for one in found if one.source == str(video)]).group)
        for video in clips()
    ]
    return pairwise(faces)


def pairwise(faces):
    """Precision and recall of the pairs that share a group. `faces` are (person, group)."""
    same, joined = np.array([(a[0] == b[0], a[1] == b[1]) for a, b in itertools.combinations(faces, 2)]).T
    both = int(np.sum(same & joined))
    return {
        "precision": round(both / max(int(joined.sum()), 1), 3),
        "recall": round(both / int(same.sum()), 3),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--crowd")
    arguments = parser.parse_args()
    checks = {
        "timeline": timeline,
        "video-to-video": video_to_video,
        "signers": signers,
        "grouping": grouping,
        "crowd": lambda method: crowd(method, arguments.crowd),
    }
    for name in arguments.checks or checks:
        print(name, checks[name](arguments.method), flush=True)


if __name__ == "__main__":
    main()
