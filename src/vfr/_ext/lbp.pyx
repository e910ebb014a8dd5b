"""Uniform local binary patterns of 8 points at radius 2, and their histograms around points."""

from libc.stdlib cimport abs
from libc.string cimport memset


cdef inline unsigned char diagonal(int centre, int near, int sides, int far) noexcept nogil:
    # The bilinear sample less the centre is exactly p + q * sqrt(2), whose sign integers can give.
    cdef int p = 6 * near - 4 * sides + 3 * far - centre, q = 3 * sides - 4 * near - 2 * far
    return p * abs(p) + 2 * q * abs(q) >= 0


def label(const unsigned char[:, ::1] padded, const unsigned char[::1] bins, unsigned char[:, ::1] out):
    """Fill `out` with `bins[code]` (eq. 1) for each pixel of `padded` but its 2-pixel border."""
    cdef Py_ssize_t y, x, width = padded.shape[1], columns = out.shape[1], run, start, i
    cdef const unsigned char *p
    cdef const unsigned char *table = &bins[0]
    cdef unsigned char *row
    cdef unsigned char centre
    cdef unsigned char codes[32]
    with nogil:
        for y in range(out.shape[0]):
            for start in range(0, columns, 32):
                # The last run overlaps the one before, because a full run is all vector instructions.
                run = min(32, columns)
                x = min(start, columns - run)
                p, row = &padded[y + 2, x + 2], &out[y, x]
                for i in range(run):
                    centre = p[i]
                    codes[i] = (
                        (p[i + 2] >= centre)
                        | diagonal(centre, p[i - width + 1], p[i - width + 2] + p[i - 2 * width + 1], p[i - 2 * width + 2]) << 1
                        | (p[i - 2 * width] >= centre) << 2
                        | diagonal(centre, p[i - width - 1], p[i - width - 2] + p[i - 2 * width - 1], p[i - 2 * width - 2]) << 3
                        | (p[i - 2] >= centre) << 4
                        | diagonal(centre, p[i + width - 1], p[i + width - 2] + p[i + 2 * width - 1], p[i + 2 * width - 2]) << 5
                        | (p[i + 2 * width] >= centre) << 6
                        | diagonal(centre, p[i + width + 1], p[i + width + 2] + p[i + 2 * width + 1], p[i + 2 * width + 2]) << 7
                    )
                for i in range(run):
                    row[i] = table[codes[i]]


def count(const unsigned char[:, ::1] labels, const int[:, ::1] points, int window, float[:, ::1] out):
    """Fill `out` with the counts of labels (under 64) in the window around each (x, y), cut at the border."""
    cdef Py_ssize_t point, y, x, left, right, half = window // 2, bins = out.shape[1]
    cdef const unsigned char *row
    cdef float *histogram
    cdef int counts[64]
    with nogil:
        for point in range(points.shape[0]):
            memset(counts, 0, sizeof(counts))
            left = max(points[point, 0] - half, 0)
            right = max(min(points[point, 0] + half + 1, labels.shape[1]), left)
            for y in range(max(points[point, 1] - half, 0), min(points[point, 1] + half + 1, labels.shape[0])):
                row = &labels[y, 0]
                for x in range(left, right - 2, 3):
                    counts[row[x]] += 1
                    counts[row[x + 1]] += 1
                    counts[row[x + 2]] += 1
                for x in range(right - (right - left) % 3, right):
                    counts[row[x]] += 1
            histogram = &out[point, 0]
            for x in range(bins):
                histogram[x] = counts[x]
