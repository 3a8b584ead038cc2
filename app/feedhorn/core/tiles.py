"""Tile geometry: how a scene is cut so that the pieces give the same result as the whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import isqrt

Shape = tuple[int, int]
Window = tuple[slice, slice]

MAX_TILE_PIXELS = 480_000  # bounds the memory of a thread
MIN_TILE_PIXELS = 100_000  # in smaller tiles, the extra overlap costs more than another thread saves
FIXED_SIDE = 640


@dataclass(frozen=True)
class Tile:
    """A piece of a scene. `window` is read, and may extend past the scene; only the results in `core` are kept.

    The margin between the two is the halo: the context that the pixels at the edge of the core depend on.
    """

    window: Window
    core: Window

    @property
    def corner(self) -> Shape:
        """The core's top left corner, which identifies the tile within its scene."""
        return self.core[0].start, self.core[1].start

    @property
    def core_in_window(self) -> Window:
        return relative(self.core, self.window)


def relative(inner: Window, outer: Window) -> Window:
    """Return `inner` in coordinates relative to the top left corner of `outer`."""
    rows, columns = (slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))
    return rows, columns


def clip(window: Window, shape: Shape) -> Window:
    """Return the part of `window` that lies inside an array of `shape`."""
    rows, columns = (
        slice(min(max(axis.start, 0), size), min(max(axis.stop, 0), size))
        for axis, size in zip(window, shape, strict=True)
    )
    return rows, columns


def intersection(first: Window, second: Window) -> Window:
    """Return the overlap of two windows, which is empty if they are disjoint."""
    starts = [max(a.start, b.start) for a, b in zip(first, second, strict=True)]
    rows, columns = (
        slice(start, max(min(a.stop, b.stop), start)) for start, a, b in zip(starts, first, second, strict=True)
    )
    return rows, columns


def shifted(window: Window, down: int, across: int) -> Window:
    rows, columns = window
    return slice(rows.start + down, rows.stop + down), slice(columns.start + across, columns.stop + across)


def widened(window: Window, margin: int) -> Window:
    rows, columns = (slice(axis.start - margin, axis.stop + margin) for axis in window)
    return rows, columns


def whole(shape: Shape) -> Window:
    return slice(0, shape[0]), slice(0, shape[1])


def extent(window: Window) -> Shape:
    rows, columns = window
    return rows.stop - rows.start, columns.stop - columns.start


def grid_corners(window: Window, cell: Shape) -> list[Shape]:
    """Return the top left corner of each cell of a regular grid that `window` touches, row by row."""
    tops, lefts = (range(axis.start // n * n, axis.stop, n) for axis, n in zip(window, cell, strict=True))
    return list(product(tops, lefts))


def blocks(shape: Shape, unit: Shape = (1, 1), pixels: int = 2**17) -> Iterator[Window]:
    """Cover `shape` with disjoint windows of about `pixels` each, made of whole units and as wide as possible."""
    width = min(_round_up(max(pixels // unit[0], 1), unit[1]), shape[1])
    height = _round_up(max(pixels // width, 1), unit[0])
    for top, left in product(range(0, shape[0], height), range(0, shape[1], width)):
        yield clip((slice(top, top + height), slice(left, left + width)), shape)


def plan_tiles(
    shape: Shape, halo: int, alignment: int, threads: int = 1, max_pixels: int = MAX_TILE_PIXELS
) -> list[Tile]:
    """Cut a scene into equal windows whose cores cover it once, in a number that `threads` can share evenly.

    Windows start and end on multiples of `alignment`, so strided layers see the same grid in each. A core stays `halo`
    pixels away from any edge of its window that lies inside the scene.
    """
    halo = _round_up(halo, alignment)
    counts = [1, 1]
    while True:
        lengths = [_window_length(size, count, halo, alignment) for size, count in zip(shape, counts, strict=True)]
        pixels = lengths[0] * lengths[1]
        shared = counts[0] * counts[1] % threads == 0 or pixels <= MIN_TILE_PIXELS
        if (pixels <= max_pixels and shared) or max(lengths) <= 3 * halo + alignment:
            break
        counts[lengths.index(max(lengths))] += 1
    return _tiles(shape, lengths, halo, alignment)


@dataclass(frozen=True)
class Tiler:
    """How a process cuts scenes for a network: evenly among its threads, or for a GPU into squares of one size."""

    threads: int = 1
    fixed: bool = False

    def plan(self, shape: Shape, halo: int, alignment: int, max_pixels: int | None = None) -> list[Tile]:
        if not self.fixed:
            return plan_tiles(shape, halo, alignment, self.threads, max_pixels or MAX_TILE_PIXELS)
        halo = _round_up(halo, alignment)
        side = _round_up(max(isqrt(max_pixels or FIXED_SIDE**2), 3 * halo + alignment), alignment)
        return _tiles(shape, [min(side, _round_up(size, alignment)) for size in shape], halo, alignment)


def _tiles(shape: Shape, lengths: list[int], halo: int, alignment: int) -> list[Tile]:
    row_cuts, column_cuts = (_cuts(size, length, halo, alignment) for size, length in zip(shape, lengths, strict=True))
    return [Tile((rows[0], columns[0]), (rows[1], columns[1])) for rows, columns in product(row_cuts, column_cuts)]


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _window_length(size: int, count: int, halo: int, alignment: int) -> int:
    return _round_up(-(-(size + 2 * halo * (count - 1)) // count), alignment)


def _cuts(size: int, length: int, halo: int, alignment: int) -> Iterator[tuple[slice, slice]]:
    """Yield the window and the core of each tile along one axis. The last window moves inward to keep its length."""
    last_start = _round_up(size, alignment) - length
    done = 0
    while done < size:
        start = min(max(done - halo, 0), last_start)
        stop = size if start == last_start else start + length - halo
        yield slice(start, start + length), slice(done, stop)
        done = stop
