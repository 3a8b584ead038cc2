"""Identifies the API key on whose behalf work is done."""

from contextvars import ContextVar

# The digest of the request's API key. It is None without keys, and for a user who works on the data folder directly.
caller: ContextVar[str | None] = ContextVar("caller", default=None)
