"""Videos, galleries and indexes for the speed comparison. Each is made once, in build/benchmarks/."""

import functools
import shutil
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

import vfr
from protocols import DATA, photo_gallery
from vfr.arrays import unit
from vfr.gallery.models import choose_models
from vfr.store.gallery import GalleryStore
from vfr.store.index import IndexStore, Key
from vfr.store.rows import blob
from vfr.types import FaceSample, Tracklet

FOLDER = Path(__file__).resolve().parents[1] / "build" / "benchmarks"
INTERVIEWS, PANEL = (DATA / "programmes" / name for name in ("interviews_720p.mp4", "panel_1080p.mp4"))


def made(name):
    """Turn `make(path)` into a function that gives the path, making the file only if it is missing."""

    def decorate(make):
        @functools.wraps(make)
        def path_of():
            path = FOLDER / name
            if not path.exists():
                FOLDER.mkdir(parents=True, exist_ok=True)
                partial = path.with_stem("partial")
                partial.unlink(missing_ok=True)
                make(partial)
                partial.rename(path)
            return path

        return path_of

    return decorate


def encode(path, pictures, rate, codec="libx264", **options):
    with av.open(str(path), "w") as output:
        stream = None
        for bgr in pictures:
            if stream is None:
                options = options or {"preset": "veryfast", "crf": "21"}
                stream = output.add_stream(
                    codec, Fraction(rate), options, width=bgr.shape[1], height=bgr.shape[0]
                )
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(bgr), "bgr24")))
        output.mux(stream.encode(None))


def pictures_of(*videos, size=None):
    for video in videos:
        with av.open(str(video)) as container:
            for frame in container.decode(video=0):
                bgr = frame.to_ndarray(format="bgr24")
                yield cv2.resize(bgr, size, interpolation=cv2.INTER_CUBIC) if size else bgr


def signers(count=20):
    return sorted(DATA.glob("signers/*/*"))[:count]


def panning(picture, frames, size=(1280, 720)):
    for index in range(frames):
        shift = (picture.shape[1] - size[0]) * abs(index % 240 - 120) // 120
        yield picture[: size[1], shift : shift + size[0]]


@made("16.vfr")
def gallery(path):
    photo_gallery(path).close()


@made("signers_480p30.webm")
def vp9(path):
    encode(
        path, pictures_of(*signers()), 30, "libvpx-vp9", deadline="realtime", **{"cpu-used": "8", "b": "1M"}
    )


@made("signers_1080p60.mp4")
def hevc(path):
    pictures = pictures_of(*signers(), size=(1440, 1080))
    encode(path, pictures, 60, "libx265", preset="ultrafast", **{"x265-params": "log-level=none"})


@made("crowd_720p.mp4")
def crowd(path):
    """A pan across a wall of faces, about 40 in view."""
    photos = [
        cv2.resize(cv2.imread(str(photo)), (160, 160)) for photo in sorted(DATA.glob("crowd/*/*"))[:120:2]
    ]
    encode(path, panning(np.vstack([np.hstack(photos[row::5]) for row in range(5)]), 24 * 20), 24)


@made("still_1080p.mp4")
def still(path):
    """One frame with a camera's noise."""
    picture = next(pictures_of(*signers(1), size=(1920, 1080)))
    noise = np.random.default_rng(0).integers(0, 7, (1144, *picture.shape[1:]), np.uint8)
    encode(path, (cv2.add(picture, noise[index * 7 % 64 :][:1080]) for index in range(24 * 60)), 24)


@made("no_faces_720p.mp4")
def no_faces(path):
    """A pan across photos of things, so that all of the picture changes all the time."""
    from skimage import data

    things = [
        cv2.resize(photo, (1080, 720))[..., ::-1]
        for photo in (data.coffee(), data.rocket(), data.hubble_deep_field())
    ]
    encode(path, panning(np.hstack(things), 24 * 90), 24)


@made("panel_ten_times.mp4")
def ten_times(path):
    with av.open(str(path), "w") as output:
        for turn in range(10):
            with av.open(str(PANEL)) as source:
                stream = source.streams.video[0]
                copy = output.streams.video[0] if turn else output.add_stream_from_template(stream)
                for packet in source.demux(stream):
                    if packet.size:
                        packet.pts, packet.dts = (
                            time + turn * stream.duration for time in (packet.pts, packet.dts)
                        )
                        packet.stream = copy
                        output.mux(packet)


@functools.cache
def mean_face():
    return choose_models().calibration.axes[0]


def strangers(count, seed=0):
    """Synthetic embeddings, about as alike as real strangers' are."""
    noise = unit(np.random.default_rng(seed).standard_normal((count, 128), np.float32))
    return unit(noise + 0.3 * mean_face())


@made("100000.vfr")
def large_gallery(path):
    """The 16 people, and synthetic ones with a picture each."""
    shutil.copy(gallery(), path)
    sample = vfr.Gallery(path).exemplars(next(iter(vfr.Gallery(path))))[0].sample
    rows = list(enumerate(strangers(100_000 - 16), 1000))
    with GalleryStore(path).database.writing() as connection:
        for statement, values in (
            ("people VALUES (?1, 'synthetic ' || ?1)", lambda vector: ()),
            ("sources VALUES (?1, ?1, 0, 'synthetic', ?1)", lambda vector: ()),
            ("exemplars VALUES (?1, ?1, 0, 1, ?2)", lambda vector: [blob(vector)]),
            ("pictures VALUES (?, ?, ?)", lambda vector: [blob(sample.landmarks), sample.jpeg]),
        ):
            connection.executemany(f"INSERT INTO {statement}", ((id, *values(vector)) for id, vector in rows))


@made("archive.index")
def archive(path):
    """1,000 one-hour videos of 300 appearances, with one real person in every twentieth. No pictures."""
    models, store, known = choose_models(), IndexStore(path), vfr.Gallery(gallery())
    sample = known.exemplars(next(iter(known)))[0].sample
    store.claim(models.spec)
    (FOLDER / "archive").mkdir(exist_ok=True)
    for hour in range(1000):
        video = FOLDER / "archive" / f"{hour}.mp4"
        video.write_bytes(b"a stand-in, since the index holds video %d" % hour)
        vectors = strangers(300, hour)
        if hour % 20 == 0:
            vectors[::100] = unit(vectors[::100] + sample.vector)
        tracklets = [
            Tracklet(
                row + 1, row * 12, row * 12 + 8, [FaceSample(row * 12, 1, vector, b"", sample.landmarks)]
            )
            for row, vector in enumerate(vectors)
        ]
        store.put(
            Key.of(*store.catalogue.locate([str(video)]), None, None),
            tracklets,
            models.pooler.uncentred([tracklet.samples for tracklet in tracklets]),
            boxes=False,
        )


def add_videos(store, folder, numbers):
    """Index stand-ins for videos of 100 appearances each, with three samples, a picture and a path.

    Seven in ten show one of 300 regulars, the first of them 11,000 times in 1,000 videos. The others are
    strangers who appear in one video only. One in five is on screen together with the one before it.
    """
    models, known = choose_models(), vfr.Gallery(gallery())
    pictures = [known.exemplars(name)[0].sample for name in known]
    regulars, shares = strangers(300, 10**6), 1 / np.arange(1, 301)
    store.claim(models.spec)
    folder.mkdir(exist_ok=True)
    for number in numbers:
        rng, tracklets = np.random.default_rng(number), []
        people = np.vstack([regulars, strangers(12, 2 * 10**6 + number)])
        odds = np.append(0.7 * shares / shares.sum(), [0.3 / 12] * 12)
        for row, who in enumerate(rng.choice(len(people), 100, p=odds)):
            beside = row % 5 == 4
            start, left, quality = 6.0 * (row - beside), 100 + 500 * beside, rng.uniform(0.15, 1)
            face, picture = (
                people[who] + strangers(1, rng)[0] * rng.uniform(0.6, 1.4),
                pictures[who % len(pictures)],
            )
            samples = [
                FaceSample(
                    start + at, quality - at / 100, unit(face + 0.4 * noise), picture.jpeg, picture.landmarks
                )
                for at, noise in enumerate(strangers(3, rng))
            ]
            boxes = [(start + step / 12, (left + step, 200, left + step + 120, 350)) for step in range(60)]
            tracklets.append(Tracklet(row + 1, start, start + 5, samples, boxes))
        # Bytes after an MP4's end leave it playable, and make it another file.
        video = folder / f"{number}.mp4"
        video.write_bytes((INTERVIEWS.read_bytes() if number == 0 else b"") + b"stand-in %d" % number)
        templates = models.pooler.uncentred([tracklet.samples for tracklet in tracklets])
        store.put(Key.of(*store.catalogue.locate([str(video)]), None, None), tracklets, templates, boxes=True)


@made("review.index")
def review_index(path):
    """100,000 appearances, grouped."""
    add_videos(IndexStore(path), FOLDER / "review", range(1000))
    vfr.Archive(vfr.Gallery(), path).status()
