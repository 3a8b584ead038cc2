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


class Stalled(FeedhornError):
    """The sender stopped in mid-request."""


class NotFound(FeedhornError):
    pass


class UnknownModel(NotFound):
    pass


class Gone(FeedhornError):
    pass


class Unauthorized(FeedhornError):
    pass


class Forbidden(FeedhornError):
    pass


class Conflict(FeedhornError):
    """The request would replace or remove something that it may not."""


class Outdated(Conflict):
    """The request names a version of a model, or a revision of regions, that has been replaced."""


class Unconditional(BadRequest):
    """The request would replace something without saying which revision of it."""


class BadBundle(FeedhornError):
    pass


class DeviceUnavailable(FeedhornError):
    pass


class Unavailable(FeedhornError):
    """The same request may well succeed a little later."""


class OutOfDeviceMemory(Unavailable):
    pass


class DiskFull(FeedhornError):
    def __init__(self, message: str = "The data folder has no room for this. Its operator must free space.") -> None:
        super().__init__(message)


class Stopped(FeedhornError):
    """The work was cancelled, because its client left or its job was dismissed."""


class SourceFailed(FeedhornError):
    """A remote server failed to deliver an input."""


class ServerError(FeedhornError):
    """A server did not do what a client asked, or could not be reached."""


class JobFailed(ServerError):
    """A job failed for a reason other than a known fault in its input."""


STATUSES: dict[type[FeedhornError], int] = {
    BadRequest: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Stalled: 408,
    Conflict: 409,
    Gone: 410,
    Outdated: 412,
    TooLarge: 413,
    UnsupportedFormat: 415,
    BadInput: 422,
    SourceFailed: 424,
    Unconditional: 428,
    Stopped: 499,  # only the log and the metrics see it
    ServerError: 500,
    Unavailable: 503,
    DiskFull: 507,
}


def explain(error: ValidationError) -> str:
    """Format pydantic's validation errors as one line."""
    return "; ".join(": ".join([*map(str, item["loc"]), item["msg"]]) for item in error.errors())
