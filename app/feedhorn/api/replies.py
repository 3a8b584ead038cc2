"""Turns an operation's reply into an HTTP response."""

from urllib.parse import quote

from fastapi import Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from feedhorn.tasks.base import ENCODINGS, FileReply, ModelDescription, Reply


class _LargeFileResponse(FileResponse):
    chunk_size = 2**20  # larger than Starlette's default, since each chunk is read in a thread


def response_of(reply: Reply, stem: str) -> Response:
    """Send a document as JSON, and a file as an attachment whose name is `stem` with the format's suffix."""
    if isinstance(reply, BaseModel):
        document = reply.model_dump_json(by_alias=True)
        if isinstance(reply, ModelDescription):
            return Response(document, 201, {"location": f"/v1/models/{reply.name}"}, "application/json")
        return Response(document, media_type="application/json")
    encoding = ENCODINGS[reply.format]
    name = stem + encoding.suffixes[0]
    if isinstance(reply, FileReply):
        return _LargeFileResponse(reply.path, headers=reply.headers, media_type=encoding.media_type, filename=name)
    headers = {**reply.headers, "content-disposition": f'attachment; filename="{quote(name)}"'}
    return Response(reply.content, headers=headers, media_type=encoding.media_type)
