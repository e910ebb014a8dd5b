"""Enrol a folder of people, and say who is in a video.

    python examples/demo.py [PEOPLE VIDEO]

Without arguments it first makes both, in demo/, from two public-domain portraits.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
from PIL import Image

import vfr
from portraits import COLLINS, HOPPER, portrait, scene

RATE = 24


def frames():
    """Two seconds of each person, then two of both."""
    for index in range(6 * RATE):
        shot, sway = index // (2 * RATE), np.sin(index / 8)
        yield scene(
            *[
                [(HOPPER, 320 + 30 * sway, 170, 130, 5 * sway)],
                [(COLLINS, 320 - 30 * sway, 170, 120, 5 * sway)],
                [(COLLINS, 170, 170 + 15 * sway, 90), (HOPPER, 470, 170 - 15 * sway, 90)],
            ][shot],
            background=shot,
        )


def make_material(folder):
    people, video = folder / "people", folder / "clip.mp4"
    people.mkdir(parents=True, exist_ok=True)
    for name in (HOPPER, COLLINS):
        Image.fromarray(portrait(name)).save(people / f"{name}.jpg", quality=92)
    with av.open(str(video), "w") as output:
        stream = output.add_stream("libx264", RATE, width=640, height=360, pix_fmt="yuv420p")
        for frame in frames():
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        output.mux(stream.encode(None))
    print(
        f"Made {people} and {video} from public-domain portraits of {HOPPER} and {COLLINS}.", file=sys.stderr
    )
    return people, video


def method_options(people):
    """None if the networks can be had. vfr itself would stop without them, but a demo should go on."""
    try:
        if Path(people).is_dir():
            vfr.Gallery().enroll_people({})
    except vfr.MissingModelError as error:
        print(error, file=sys.stderr)
        print(
            "The demo goes on with the graph method. Expect it to miss people in real footage.",
            file=sys.stderr,
        )
        return ["--method", "graph"]
    return []


def main(arguments):
    if len(arguments) not in (0, 2):
        sys.exit("Give both a folder of people and a video, or neither.")
    people, video = arguments or make_material(Path("demo"))
    options = method_options(people)
    print("vfr identify", *options, people, video, file=sys.stderr)
    if status := subprocess.call([sys.executable, "-m", "vfr", "identify", *options, "--", people, video]):
        sys.exit(status)
    print("\nTo see who is where in your browser, and to name and correct them:", file=sys.stderr)
    program, gallery = (
        os.path.relpath(Path(sys.executable).with_name("vfr")),
        "people.vfr" if arguments else "demo/people.vfr",
    )
    for command, source in (("enroll", people), ("review", video)):
        print(" ", shlex.join([program, command, *options, gallery, str(source)]), file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
