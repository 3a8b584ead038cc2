"""Turns the failures of decoders into errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from feedhorn.errors import DISK_FULL, BadInput, FeedhornError


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Report whatever a decoder raises as damage to the file `name`, except our own errors and a full disk."""
    try:
        yield
    except FeedhornError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise
        raise BadInput(f"{name} is damaged or cut short ({error}). Save it and send it again.") from error


def check_numeric(dtype: np.dtype, name: str) -> None:
    if dtype.kind not in "iufc":
        raise BadInput(f"{name} holds {dtype} values. Save an array of numbers.")
