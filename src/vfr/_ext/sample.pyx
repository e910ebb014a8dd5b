"""Cut a region out of a picture's planes, resize it and mix its channels, in one pass over the rows."""

from libc.math cimport ceil, floor
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

cdef enum:
    ROW_UNIT = 128  # 255 x 128 fits 16 bits, which doubles the pixels in a vector
    COLUMN_UNIT = 16384
    MIXED_UNIT = 16

cdef struct Axis:
    # Output i is the mean of `window` pixels around origin + (i + 0.5) * scale.
    double origin, scale, window
    Py_ssize_t size

cdef struct Plane:
    const unsigned char *pixels
    Py_ssize_t row_step, step, height, band, left, span, taps
    Axis rows
    bint tiled  # the outputs' taps lie end to end already
    int *starts
    short *line
    short *weights
    short *blend
    short *gathered


cdef inline Axis make_axis(double low, double high, Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    cdef Axis axis
    axis.origin, axis.scale, axis.size = low, (high - low) / count, size
    axis.window = max(axis.scale, 1.0)
    return axis


cdef inline double window_start(const Axis *axis, Py_ssize_t i) noexcept nogil:
    return axis.origin + (i + 0.5) * axis.scale - 0.5 * axis.window


cdef inline Py_ssize_t first_pixel(const Axis *axis, double low) noexcept nogil:
    return <Py_ssize_t>min(max(low, 0.0), axis.size - 1.0)


cdef inline Py_ssize_t last_pixel(const Axis *axis, double low) noexcept nogil:
    return <Py_ssize_t>min(max(ceil(low + axis.window) - 1, 0.0), axis.size - 1.0)


cdef inline int share(const Axis *axis, double low, Py_ssize_t edge, int unit) noexcept nogil:
    """How much of the window lies before a pixel edge. The outermost pixels take what lies outside."""
    if edge >= axis.size:
        return unit
    return <int>(min(max((edge - low) / axis.window, 0.0), 1.0) * unit + 0.5)


cdef bint prepare(
    Plane *plane, const unsigned char[:, :] pixels, double x0, double y0, double x1, double y1,
    Py_ssize_t width, Py_ssize_t height,
) noexcept nogil:
    cdef Py_ssize_t columns = pixels.shape[1], rows = pixels.shape[0], taps = 1, x, i, first
    cdef Axis axis = make_axis(x0 * columns, x1 * columns, width, columns)
    cdef double low
    cdef int before, after
    plane.pixels, plane.height = &pixels[0, 0], rows
    plane.row_step, plane.step = pixels.strides[0], pixels.strides[1]
    # An odd band, so that the rows that are read alternate between even and odd.
    plane.band = 1 + 2 * <Py_ssize_t>max((min((y1 - y0) * rows / height, <double>rows) / 4 - 1) / 2, 0.0)
    plane.rows = make_axis(
        y0 * rows / plane.band, y1 * rows / plane.band, height, (rows + plane.band - 1) // plane.band
    )
    for x in range(width):
        low = window_start(&axis, x)
        taps = max(taps, last_pixel(&axis, low) - first_pixel(&axis, low) + 1)
    plane.taps = taps = taps if taps <= 2 else 4 if taps <= 4 else 8 if taps <= 8 else (taps + 15) // 16 * 16
    plane.left = first_pixel(&axis, window_start(&axis, 0))
    plane.span = max(last_pixel(&axis, window_start(&axis, width - 1)) - plane.left + 1, 1)
    plane.starts = <int *>calloc(
        width * sizeof(int) + (width + 3 * width * taps + plane.span + taps) * sizeof(short), 1
    )
    if plane.starts == NULL:
        return False
    plane.line = <short *>(plane.starts + width)
    plane.weights = plane.line + width
    plane.gathered = plane.weights + width * taps
    plane.blend = plane.gathered + 2 * width * taps
    plane.tiled = True
    for x in range(width):
        low = window_start(&axis, x)
        first, before = first_pixel(&axis, low), 0
        plane.starts[x] = first - plane.left
        plane.tiled = plane.tiled and plane.starts[x] == x * taps
        for i in range(last_pixel(&axis, low) - first + 1):
            after = share(&axis, low, first + i + 1, COLUMN_UNIT)
            plane.weights[x * taps + i], before = after - before, after
    return True


# These helpers are called with constants, so that the compiler makes a vector loop for each.
cdef inline void add_row(
    short *blend, const unsigned char *row, Py_ssize_t span, Py_ssize_t step, short weight, short keep
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(span):
        blend[x] = (blend[x] & keep) + weight * row[x * step]


cdef inline void add_deep_row(
    short *blend, const unsigned short *row, Py_ssize_t span, int shift, short weight, short keep
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(span):
        blend[x] = (blend[x] & keep) + weight * <unsigned char>(row[x] >> shift)


cdef inline void add_pairs(const short *values, short *sums, Py_ssize_t count, int gain) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(count):
        sums[x] = (values[2 * x] + values[2 * x + 1]) * gain


cdef inline void weigh(Plane *plane, Py_ssize_t width, Py_ssize_t taps) noexcept nogil:
    cdef const short *values = plane.blend
    cdef const short *weights = plane.weights
    cdef const int *starts = plane.starts
    cdef short *gathered = plane.gathered
    cdef short *products = gathered + width * taps
    cdef Py_ssize_t x
    if not plane.tiled:
        for x in range(width):
            memcpy(gathered + x * taps, values + starts[x], taps * sizeof(short))
        values = gathered
    if taps == 1:
        memcpy(plane.line, values, width * sizeof(short))
        return
    # The high half of a 16-bit product is one instruction. It comes out at half of ROW_UNIT.
    for x in range(width * taps):
        products[x] = (<unsigned int><unsigned short>(2 * values[x]) * <unsigned short>weights[x]) >> 16
    while taps > 2:
        taps //= 2
        add_pairs(products, gathered, width * taps, 1)
        products, gathered = gathered, products
    add_pairs(products, plane.line, width, 2)


cdef void weigh_many(Plane *plane, Py_ssize_t width) noexcept nogil:
    cdef const short *values
    cdef const short *weights
    cdef Py_ssize_t x, i
    cdef int total
    for x in range(width):
        values, weights, total = plane.blend + plane.starts[x], plane.weights + x * plane.taps, 0
        for i in range(plane.taps):
            total += values[i] * weights[i]
        plane.line[x] = total // COLUMN_UNIT


cdef void fill_line(Plane *plane, Py_ssize_t y, Py_ssize_t width, int depth) noexcept nogil:
    cdef double low = window_start(&plane.rows, y)
    cdef Py_ssize_t first = first_pixel(&plane.rows, low), i
    cdef int before = 0, after
    cdef short weight, keep = 0
    cdef const unsigned char *row
    for i in range(first, last_pixel(&plane.rows, low) + 1):
        after = share(&plane.rows, low, i + 1, ROW_UNIT)
        weight, before = after - before, after
        row = (
            plane.pixels + min(i * plane.band + plane.band // 2, plane.height - 1) * plane.row_step
            + plane.left * plane.step
        )
        if depth > 8:
            add_deep_row(plane.blend, <const unsigned short *>row, plane.span, depth - 8, weight, keep)
        elif plane.step == 1:
            add_row(plane.blend, row, plane.span, 1, weight, keep)
        elif plane.step == 3:
            add_row(plane.blend, row, plane.span, 3, weight, keep)
        elif plane.step == 4:
            add_row(plane.blend, row, plane.span, 4, weight, keep)
        else:
            add_row(plane.blend, row, plane.span, plane.step, weight, keep)
        keep = -1
    if plane.taps == 1:
        weigh(plane, width, 1)
    elif plane.taps == 2:
        weigh(plane, width, 2)
    elif plane.taps == 4:
        weigh(plane, width, 4)
    elif plane.taps == 8:
        weigh(plane, width, 8)
    else:
        weigh_many(plane, width)


cdef inline short high_half(short a, short b) noexcept nogil:
    return (<int>a * b) >> 16


cdef void mix(
    const short *a, const short *b, const short *c, const short *row, unsigned char *out, Py_ssize_t width
) noexcept nogil:
    cdef short of_a = row[0], of_b = row[1], of_c = row[2], offset = row[3], value
    cdef short least = 0, most = 255 * MIXED_UNIT
    cdef Py_ssize_t x
    for x in range(width):
        value = high_half(a[x], of_a) + high_half(b[x], of_b) + high_half(c[x], of_c) + offset
        out[x] = min(max(value, least), most) >> 4


cdef inline void store(
    const unsigned char *mixed, unsigned char *out, Py_ssize_t width, Py_ssize_t step, Py_ssize_t channels
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        out[x * step] = mixed[x]
        if channels == 3:
            out[x * step + 1] = mixed[width + x]
            out[x * step + 2] = mixed[2 * width + x]


def sample(
    tuple planes, int depth, double x0, double y0, double x1, double y1, const float[:, ::1] matrix,
    unsigned char[:, :, :] out,
):
    """Fill `out` with a region, given in fractions of the picture, of one or three planes of any sizes.

    An output pixel is the mean of the area that it covers, or of one pixel's area when enlarging. Past a
    shrinking of 12, one row stands for each band of rows. Channel i of `out` (one or three, side by side in
    memory) is `matrix[i] @ (a, b, c, 1)`; its factors are under 4; a lone plane is a, b and c. With `depth` over 8 a plane is a view
    of the first bytes of adjacent 16-bit values, of which the top 8 bits in use are read.
    """
    cdef Py_ssize_t height = out.shape[0], width = out.shape[1], channels = out.shape[2], y, i
    cdef Py_ssize_t count = len(planes), step = out.strides[1]
    cdef Plane[3] ready
    cdef short[3][4] fixed
    cdef unsigned char *mixed = <unsigned char *>calloc(width, channels)
    for i in range(3):
        ready[i].starts = NULL
    for i in range(channels):
        for y in range(3):
            fixed[i][y] = <short>floor(matrix[i, y] * (65536.0 * MIXED_UNIT / ROW_UNIT) + 0.5)
        # Half a level to round, and a little for what the products drop.
        fixed[i][3] = <short>floor((matrix[i, 3] + 0.5) * MIXED_UNIT + 1.5)
    try:
        for i in range(count):
            if mixed == NULL or not prepare(&ready[i], planes[i], x0, y0, x1, y1, width, height):
                raise MemoryError
        with nogil:
            for y in range(height):
                for i in range(count):
                    fill_line(&ready[i], y, width, depth)
                for i in range(channels):
                    mix(
                        ready[0].line, ready[count // 2].line, ready[count - 1].line, &fixed[i][0],
                        mixed + i * width, width,
                    )
                if channels == 3 and step == 3:
                    store(mixed, &out[y, 0, 0], width, 3, 3)
                elif channels == 1 and step == 1:
                    memcpy(&out[y, 0, 0], mixed, width)
                else:
                    store(mixed, &out[y, 0, 0], width, step, channels)
    finally:
        free(mixed)
        for i in range(3):
            free(ready[i].starts)
