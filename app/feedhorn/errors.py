"""Failures that a user can act on. Each message names the cause and the fix."""

import errno
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class FeedhornError(Exception):
    pass


class BadRequest(FeedhornError):
    """The request itself is malformed."""


class BadInput(FeedhornError):
    """A file or an option is damaged, incomplete or ambiguous."""


class UnsupportedFormat(BadInput):
    """A file is of a kind that the task does not read."""


class TooLarge(BadInput):
    """Input is past a stated limit."""


class UnknownModel(FeedhornError):
    pass


class Forbidden(FeedhornError):
    pass


class Conflict(FeedhornError):
    """The request would replace or remove something that it may not."""


class BadBundle(FeedhornError):
    pass


class DeviceUnavailable(FeedhornError):
    pass


class ServerError(FeedhornError):
    """A server did not do what a client asked, or could not be reached."""


class Refusal(ServerError):
    """The server found fault with the request."""


def explain(error: "ValidationError") -> str:
    """Pydantic's findings on one line."""
    return "; ".join(": ".join([*map(str, item["loc"]), item["msg"]]) for item in error.errors())
