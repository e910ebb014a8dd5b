"""Threads, processes, iterators that are left early, and long runs."""

import gc
import multiprocessing
import shutil
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction
from itertools import count, cycle, islice, takewhile

import numpy as np
import psutil
import pytest

import vfr
from support.galleries import names
from support.portraits import COLLINS, HOPPER, backdrop, scene
from support.processes import forked, status
from support.video import variant, write_video

SIZE = 128, 96
A, B = (scene((who, 64, 48, 48), background=seed, size=SIZE) for seed, who in enumerate((HOPPER, COLLINS)))
NOBODY = backdrop(2, SIZE)


@pytest.fixture(params=["file", "memory"])
def gallery(request, path, faces, tmp_path):
    if request.param == "file":
        return vfr.Gallery(shutil.copy(path, tmp_path))
    gallery = vfr.Gallery(method="exemplar")
    gallery.enroll_people(faces)
    return gallery


def churn(gallery, faces, name):
    gallery.enroll(name, faces / "b" / "0.jpg")
    gallery.rename(name, f"{name}!")
    gallery.remove(f"{name}!")


def test_threads_enrol_while_others_identify(gallery, faces):
    def job(number):
        if number % 3:
            return names(gallery, faces / "a")
        churn(gallery, faces, f"passing {number}")
        return gallery.enroll(f"{number:02}", faces / "b" / "1.jpg").name

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(job, range(18)))
    assert results == [["a", "a"] if number % 3 else f"{number:02}" for number in range(18)]
    assert list(gallery) == ["00", "03", "06", "09", "12", "15", "a", "b"]


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_fork_while_other_threads_are_at_work(gallery, faces):
    def work(job):
        return len([job(number) for number in takewhile(lambda _: not stop.is_set(), count())])

    def child():
        assert names(gallery, faces / "a") == ["a", "a"]
        churn(gallery, faces, "child")

    stop = threading.Event()
    jobs = lambda number: churn(gallery, faces, str(number)), lambda _: names(gallery, faces / "a" / "0.jpg")
    # A module that is half imported at a fork stays so in the child.
    child()
    with ThreadPoolExecutor(2) as pool:
        workers = [pool.submit(work, job) for job in jobs]
        try:
            for _ in range(6):
                assert status(forked(child, 60)) == 0
        finally:
            stop.set()
    assert all(worker.result() for worker in workers)
    assert list(gallery) == ["a", "b"]


@pytest.mark.parametrize("start", sorted({"spawn", "fork"} & {*multiprocessing.get_all_start_methods()}))
def test_a_pickled_gallery_works_in_a_pool(galleries, path, faces, start):
    some = [vfr.Gallery(path), *galleries.values()]
    expected = [names(one, faces) for one in some]
    assert None not in sum(expected, [])  # noqa: RUF017
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        assert list(pool.map(names, some, [faces] * len(some))) == expected


def held():
    process = psutil.Process()
    return (
        {thread.ident for thread in threading.enumerate()},
        process.num_threads(),
        {(file.fd, file.path) for file in process.open_files()},
    )


@pytest.mark.parametrize("how", ["identify one", "identify many", "index", "watch"])
@pytest.mark.parametrize("leave", ["close", "drop"])
def test_leaving_early_frees_threads_and_files(path, tmp_path, how, leave):
    # One frame in five seconds, so that the first results come long before the end.
    clip = write_video(
        tmp_path / "0.mp4", [A, A] + [NOBODY] * 130 + [B] * 2 + [NOBODY] * 60, rate=Fraction(1, 5)
    )
    clips = [clip, *(variant(clip, tmp_path / f"{number}.mp4") for number in (1, 2))]
    gallery = vfr.Gallery(path)
    list(vfr.identify(gallery, clip, end=1))
    gc.collect()
    before = held()
    gc.disable()
    try:
        if how == "watch":
            results = vfr.watch(gallery, clip, threads=2)
        else:
            index = tmp_path / "index" if how == "index" else None
            results = vfr.identify(gallery, clip if how == "identify one" else clips, threads=2, index=index)
        first = next(results)
        assert getattr(first, "appearance", first).name == "a"
        assert held() != before
        if leave == "close":
            results.close()
        del results
        after = held()
        assert (after[0], after[2]) == (before[0], before[2])
        # The system's own thread outlives `join` by a moment.
        assert any(time.sleep(0.01) or held()[1] <= before[1] for _ in range(500))
    finally:
        gc.enable()


@pytest.fixture
def memory(request):
    """Call it now and then. From the first quarter of the calls to the last, memory must not grow."""
    if "slow" not in request.config.option.markexpr:
        pytest.skip("takes half a minute; run with `-m slow`")
    readings = []

    def read():
        gc.collect()
        # Python's own count shows a small leak that the allocator's spare room would hide.
        readings.append((psutil.Process().memory_info().rss, sys.getallocatedblocks()))

    def growth():
        assert len(readings) >= 20
        quarter = len(readings) // 4
        return np.max(readings[-quarter:], axis=0) - np.max(readings[:quarter], axis=0)

    read.growth = growth
    return read


@pytest.fixture
def best(galleries):
    return galleries.get("neural", galleries["exemplar"])


# Five seconds at 100 frames a second.
VISITS = [A] * 60 + [NOBODY] * 190 + [B] * 60 + [NOBODY] * 190


@pytest.mark.slow
def test_memory_is_flat_over_100_000_frames_of_video(memory, best, tmp_path):
    once = write_video(tmp_path / "once.ts", VISITS, rate=100).read_bytes()
    (tmp_path / "long.ts").write_bytes(once * 200)
    calls, expected, seen = count(), cycle([HOPPER, COLLINS]), 0
    for one in vfr.identify(best, tmp_path / "long.ts", progress=lambda *_: next(calls) % 400 or memory()):
        assert (one.name, one.start) == (next(expected), pytest.approx(2.5 * seen, abs=0.1))
        seen += 1
    assert seen == 400
    # Up to ten minutes of appearances wait to be classified together.
    assert (memory.growth() < [10e6, 10_000]).all()


@pytest.mark.slow
def test_memory_is_flat_over_100_000_frames_of_a_stream(memory, best):
    stream, left = vfr.Stream(best), []
    for number, picture in enumerate(islice(cycle(VISITS), 100_000)):
        stream.update(picture, number / 100)
        left += [event.appearance.name for event in stream.events if event.kind == "left"]
        if number % 4000 == 0:
            memory()
    left += [event.appearance.name for event in stream.finish()]
    assert left == [HOPPER, COLLINS] * 200
    assert (memory.growth() < [5e6, 500]).all()


@pytest.mark.slow
def test_memory_is_flat_over_1000_calls(memory, path, tmp_path):
    clip = write_video(tmp_path / "a.mp4", [A] * 3)
    names(path, clip)
    files = held()[2]
    for number in range(1000):
        assert names(path, clip) == ["a"]
        if number % 40 == 0:
            memory()
    assert (memory.growth() < [5e6, 500]).all()
    assert held()[2] == files
