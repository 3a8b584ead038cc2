"""Works through a large matrix in strips of rows, so that temporary arrays stay small."""

from collections.abc import Callable, Iterator

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.stopping import check_stopped

STRIP_VALUES = 2**20


def strips(matrix: Array) -> Iterator[Array]:
    rows = max(STRIP_VALUES // matrix.shape[1], 1)
    for top in range(0, len(matrix), rows):
        check_stopped()
        yield matrix[top : top + rows]


def by_strips(function: Callable[[Array], Array], matrix: Array) -> Array:
    """Return `function(matrix)`, for a function that treats each row by itself."""
    if matrix.size <= STRIP_VALUES:
        return function(matrix)
    first_row = function(matrix[:1])
    result, top = np.empty((len(matrix), first_row.shape[1]), first_row.dtype), 0
    for strip in strips(matrix):
        result[top : top + len(strip)] = function(strip)
        top += len(strip)
    return result
