"""Sizes, overlaps and shifts of boxes.

A box is `(x0, y0, x1, y1)` in a frame's pixels. They are plain floats, since NumPy is slow on four numbers.
"""

from vfr.types import Box


def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def side(box: Box) -> float:
    """The side of the square with the box's area: a face's size, steadier than its width as it turns."""
    return float(max((box[2] - box[0]) * (box[3] - box[1]), 1.0) ** 0.5)


def square(box: Box, scale: float) -> Box:
    """The square about the box's centre, `scale` times its size."""
    (x, y), half = centre(box), side(box) * scale / 2
    return x - half, y - half, x + half, y + half


def moved(box: Box, right: float, down: float) -> Box:
    return box[0] + right, box[1] + down, box[2] + right, box[3] + down


def offset(a: Box, b: Box) -> tuple[float, float]:
    """The shift `(right, down)` from the centre of `a` to that of `b`."""
    return (b[0] + b[2] - a[0] - a[2]) / 2, (b[1] + b[3] - a[1] - a[3]) / 2


def _shared_area(a: Box, b: Box) -> float:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = _shared_area(a, b)
    return shared / (side(a) ** 2 + side(b) ** 2 - shared)


def containment(a: Box, b: Box) -> float:
    """The share of the smaller box's area that lies inside the larger box."""
    return _shared_area(a, b) / min(side(a), side(b)) ** 2


def same_face(a: Box, b: Box) -> bool:
    """Whether one box lies mostly inside the other, so that at most one face can show in them."""
    return containment(a, b) >= 0.6


def is_one_face(a: Box, b: Box) -> bool:
    """Whether two boxes mark the same face, and not a face and a part of it."""
    return same_face(a, b) and 1 / 1.6 < side(a) / side(b) < 1.6


def edge_distance(box: Box, width: int, height: int) -> float:
    """How far a box's centre is from the nearest edge of a picture of this size."""
    x, y = centre(box)
    return min(x, y, width - x, height - y)


def is_close_up(box: Box, width: int, height: int) -> bool:
    """Whether a picture of this size shows little of the head around the face."""
    return side(box) > 0.6 * min(width, height)


def prominence(box: Box, width: int, height: int) -> float:
    """How likely a face is to be the picture's subject: its size, falling off away from the middle."""
    x, y = centre(box)
    off_centre = (2 * x / width - 1) ** 2 + (2 * y / height - 1) ** 2 / 2
    return side(box) / min(width, height) / (1 + 2 * off_centre)
