"""Find a small picture inside a slightly larger one."""

from libc.math cimport sqrt


def correlate(const unsigned char[:, ::1] area, const unsigned char[:, ::1] patch, float[:, ::1] out):
    """Fill `out` with the normalised correlation of `patch` at each offset in `area`; 0 where either is flat.

    The sums are 32-bit, which holds patches of up to 180 x 180.
    """
    cdef Py_ssize_t rows = patch.shape[0], columns = patch.shape[1], top, left, y, x
    cdef int count = rows * columns, patch_sum = 0, patch_squares = 0, total, squares, products
    cdef short a, b
    cdef double patch_spread, spread
    cdef const unsigned char *area_row
    cdef const unsigned char *patch_row
    with nogil:
        for y in range(rows):
            for x in range(columns):
                patch_sum += patch[y, x]
                patch_squares += patch[y, x] * patch[y, x]
        patch_spread = <double>count * patch_squares - <double>patch_sum * patch_sum
        for top in range(out.shape[0]):
            for left in range(out.shape[1]):
                total = squares = products = 0
                for y in range(rows):
                    area_row, patch_row = &area[top + y, left], &patch[y, 0]
                    for x in range(columns):
                        a, b = area_row[x], patch_row[x]
                        total += a
                        squares += a * a
                        products += a * b
                spread = patch_spread * (<double>count * squares - <double>total * total)
                out[top, left] = (
                    (<double>count * products - <double>total * patch_sum) / sqrt(spread) if spread > 0 else 0
                )
