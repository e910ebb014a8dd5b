"""Two public-domain portraits, and scenes composed of them.

Matplotlib ships the US Navy's portrait of Grace Hopper, and scikit-image ships NASA's of Eileen Collins.
"""

from functools import cache

import cv2
import numpy as np

HOPPER, COLLINS = "Grace Hopper", "Eileen Collins"
# The centre and the size of each face in its portrait.
_FACES = {HOPPER: (265, 215, 200), COLLINS: (224, 120, 101)}


@cache
def portrait(name):
    """The whole picture, RGB."""
    if name == HOPPER:
        from matplotlib import cbook, image

        return image.imread(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
    from skimage import data

    return data.astronaut()


def backdrop(seed=0, size=(640, 360)):
    """Soft colours without a face. Two seeds differ as two shots do."""
    colours = np.random.default_rng(seed).integers(20, 236, (5, 8, 3), dtype=np.uint8)
    return cv2.resize(colours, size, interpolation=cv2.INTER_CUBIC)


def scene(*faces, background=0, size=(640, 360)):
    """An RGB frame. Each face is (name, x, y, size in pixels), or that and a tilt in degrees.

    `background` is a picture, or the seed of a `backdrop`.
    """
    frame = backdrop(background, size) if isinstance(background, int) else background.copy()
    for name, x, y, face_size, *tilt in faces:
        centre_x, centre_y, own_size = _FACES[name]
        shrink = min(face_size / own_size, 1)
        picture = cv2.resize(portrait(name), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        centre = centre_x * shrink, centre_y * shrink
        move = cv2.getRotationMatrix2D(centre, sum(tilt), face_size / own_size / shrink)
        move[:, 2] += np.subtract((x, y), centre)
        head = np.zeros(frame.shape[:2], np.uint8)
        cv2.ellipse(head, ((x, y), (face_size * 1.5, face_size * 1.9), 0), 1, -1)
        cv2.copyTo(
            cv2.warpAffine(picture, move, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE), head, frame
        )
    return frame
