"""STHAC: Ward's merging under the fused spatio-temporal distance, with no matrix of all the pairs.

Ward's distance between two clusters follows from their sizes, their residuals and the sum of the squared
distances between their members. Those sums add up when clusters merge. So a frame's row of distances is computed
only when the nearest-neighbour chain first reaches it, and a row catches up with the merges that it missed only
when it is next read. Every loop then runs along one row, and no column is ever written.

Frames come as columns, whose height is a multiple of 5.
"""

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdlib cimport free, malloc

cdef enum:
    BLOCK = 32


cdef struct Cluster:
    Py_ssize_t place  # its column in the rows; live clusters fill the first columns
    Py_ssize_t row  # -1 until it needs one
    Py_ssize_t seen  # how many merges its row knows of
    double residual


cdef struct Move:
    int kept, freed


cdef inline void add_axes(
    const double[:, ::1] columns, Py_ssize_t axis, Py_ssize_t frame, Py_ssize_t count, bint first, bint last,
    double *out,
) noexcept nogil:
    """Add the squared offsets along five axes, and after the last ones take the root."""
    cdef const double *p = &columns[axis, 0]
    cdef Py_ssize_t step = columns.shape[1], j
    cdef double a0 = p[frame], b0 = p[frame + step], c0 = p[frame + 2 * step], d0 = p[frame + 3 * step]
    cdef double e0 = p[frame + 4 * step], a, b, c, d, e, total
    for j in range(count):
        a, b, c = p[j] - a0, p[j + step] - b0, p[j + 2 * step] - c0
        d, e = p[j + 3 * step] - d0, p[j + 4 * step] - e0
        total = (a * a + b * b) + (c * c + d * d) + e * e
        if not first:
            total += out[j]
        out[j] = sqrt(total) if last else total


cdef inline void distances(
    const double[:, ::1] columns, Py_ssize_t frame, Py_ssize_t count, double *out
) noexcept nogil:
    """From `frame` to each of the first `count` frames. Constant flags give each call a loop without branches."""
    cdef Py_ssize_t axis, last = columns.shape[0] - 5
    if last == 0:
        add_axes(columns, 0, frame, count, True, True, out)
        return
    add_axes(columns, 0, frame, count, True, False, out)
    for axis in range(5, last, 5):
        add_axes(columns, axis, frame, count, False, False, out)
    add_axes(columns, last, frame, count, False, True, out)


def diameter(const double[:, ::1] columns, const double[::1] radii, double[::1] scratch):
    """The greatest distance between two columns, which come in falling order of their distance from a centre."""
    cdef Py_ssize_t count = columns.shape[1], frame, j
    cdef double best = 0
    with nogil:
        for frame in range(1, columns.shape[1]):
            # By the triangle inequality, only partners this far out can beat the best pair.
            while count > 0 and radii[frame] + radii[count - 1] < best:
                count -= 1
            distances(columns, frame, min(count, frame), &scratch[0])
            for j in range(min(count, frame)):
                if scratch[j] > best:
                    best = scratch[j]
    return best


cdef inline void fuse(
    const double *spatial, const double[::1] times, const double[::1] videos, const double[:, ::1] factors,
    Py_ssize_t frame, double spatial_weight, double temporal_weight, double stand_in, double *out,
) noexcept nogil:
    """The squares of eq. 5 or 10, from `frame` to every frame."""
    cdef Py_ssize_t count = times.shape[0], window = factors.shape[1] // 2, j
    cdef double time = times[frame], video = videos[frame], apart, timed, untimed, fused
    cdef const double *each_time = &times[0]
    cdef const double *each_video = &videos[0]
    for j in range(count):
        apart = spatial[j]
        timed, untimed = temporal_weight * fabs(each_time[j] - time), stand_in * apart
        fused = spatial_weight * apart + (timed if each_video[j] == video else untimed)
        out[j] = fused * fused
    for j in range(max(frame - window, 0), min(frame + window + 1, count)):
        out[j] *= factors[frame, j - frame + window] * factors[frame, j - frame + window]


cdef inline void catch_up(double *row, const Move *moves, Py_ssize_t seen, Py_ssize_t done, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t step
    for step in range(seen, done):
        row[moves[step].kept] += row[moves[step].freed]
        row[moves[step].freed] = row[count - 1 - step]


cdef inline Py_ssize_t nearest(
    const double *row, const double *sizes, const double *residuals, const Py_ssize_t *names, Py_ssize_t live,
    Py_ssize_t place, double residual, double *cost,
) noexcept nogil:
    """The cluster whose merge raises the residual by the least, if that is under `cost`; else -1."""
    cdef Py_ssize_t found = -1, left = live, start = place - place % BLOCK, stop, j, hits
    cdef double best = cost[0], size = sizes[place], rise, reach, slope, limit
    # Starting among its neighbours in time soon gives a tight bound.
    while left:
        stop = min(start + BLOCK, live)
        # This test vectorises and needs no division; few blocks pass it. The slack lets ties through.
        reach = best + 1e-12 * (fabs(best) + fabs(residual))
        slope, limit, hits = residual + reach, size * reach, 0
        if stop - start == BLOCK:
            for j in range(BLOCK):
                hits += row[start + j] - sizes[start + j] * slope - size * residuals[start + j] <= limit
        if hits or stop - start < BLOCK:
            for j in range(start, stop):
                if row[j] - sizes[j] * slope - size * residuals[j] <= limit:
                    rise = (row[j] - sizes[j] * residual - size * residuals[j]) / (size + sizes[j])
                    if rise < best or (rise == best and names[j] < found):
                        best, found = rise, names[j]
        left -= stop - start
        start = stop if stop < live else 0
    cost[0] = best
    return found


def link(
    const double[:, ::1] spatial,
    bint precomputed,
    const double[::1] times,
    const double[::1] videos,
    const double[:, ::1] factors,
    double spatial_weight,
    double temporal_weight,
    double stand_in,
    double[:, ::1] rows,
    Py_ssize_t[:, ::1] pairs,
    double[::1] costs,
):
    """Fill `pairs` and `costs` with the merges in the order found, and each one's rise in residual (eq. 11).

    `spatial` holds a frame in each column or, if `precomputed`, the distances. All must be finite.
    `factors[i]` multiplies the distances from frame i to the window around it. Between different videos,
    `stand_in` times the spatial distance replaces the temporal term. `rows` is square scratch, mostly untouched.

    A cluster is named by its last frame. On a tie the chain's previous cluster wins, then the lowest name.
    """
    cdef Py_ssize_t count = times.shape[0], done = 0, length = 0, first = 0, spare = 0, used = 0
    cdef Py_ssize_t j, tip, other, low, high, live, kept, freed
    cdef double cost
    cdef double *row
    cdef double *absorbed
    cdef Cluster *clusters = <Cluster *>malloc(count * sizeof(Cluster))
    cdef Move *moves = <Move *>malloc(count * sizeof(Move))
    cdef Py_ssize_t *names = <Py_ssize_t *>malloc(3 * count * sizeof(Py_ssize_t))
    cdef double *sizes = <double *>malloc(3 * count * sizeof(double))
    cdef Py_ssize_t *chain = names + count
    cdef Py_ssize_t *spare_rows = names + 2 * count
    cdef double *residuals = sizes + count  # -inf for the clusters in the chain, which hides them from the search
    cdef double *links = sizes + 2 * count
    try:
        if not (clusters and moves and names and sizes):
            raise MemoryError
        with nogil:
            for j in range(count):
                clusters[j].place, clusters[j].row, clusters[j].seen, clusters[j].residual = j, -1, 0, 0
                names[j], sizes[j], residuals[j] = j, 1, 0
            while done < count - 1:
                live = count - done
                if length == 0:
                    while clusters[first].place < 0:
                        first += 1
                    chain[0], links[0], length = first, INFINITY, 1
                tip = chain[length - 1]
                residuals[clusters[tip].place] = -INFINITY
                if clusters[tip].row < 0:
                    if spare:
                        spare -= 1
                        clusters[tip].row = spare_rows[spare]
                    else:
                        clusters[tip].row = used
                        used += 1
                    row = &rows[clusters[tip].row, 0]
                    if precomputed:
                        fuse(&spatial[tip, 0], times, videos, factors, tip, spatial_weight, temporal_weight, stand_in, row)
                    else:
                        distances(spatial, tip, count, row)
                        fuse(row, times, videos, factors, tip, spatial_weight, temporal_weight, stand_in, row)
                row = &rows[clusters[tip].row, 0]
                catch_up(row, moves, clusters[tip].seen, done, count)
                clusters[tip].seen = done

                cost = links[length - 1]
                other = nearest(row, sizes, residuals, names, live, clusters[tip].place, clusters[tip].residual, &cost)
                if other >= 0:
                    chain[length], links[length] = other, cost
                    length += 1
                    continue

                other = chain[length - 2]
                length -= 2
                absorbed = &rows[clusters[other].row, 0]
                catch_up(absorbed, moves, clusters[other].seen, done, count)
                for j in range(live):
                    row[j] += absorbed[j]
                spare_rows[spare] = clusters[other].row
                spare += 1

                low, high = min(tip, other), max(tip, other)
                pairs[done, 0], pairs[done, 1], costs[done] = low, high, cost
                kept = min(clusters[tip].place, clusters[other].place)
                freed = max(clusters[tip].place, clusters[other].place)
                moves[done].kept, moves[done].freed = <int>kept, <int>freed
                clusters[high].residual = clusters[tip].residual + clusters[other].residual + cost
                clusters[high].row, clusters[high].seen = clusters[tip].row, done
                names[kept], residuals[kept] = high, clusters[high].residual
                sizes[kept] += sizes[freed]
                names[freed], sizes[freed], residuals[freed] = names[live - 1], sizes[live - 1], residuals[live - 1]
                clusters[names[freed]].place = freed
                clusters[high].place, clusters[low].place = kept, -1
                done += 1
    finally:
        free(clusters)
        free(moves)
        free(names)
        free(sizes)
