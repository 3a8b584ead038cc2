"""An operation's reply as a response."""

from urllib.parse import quote

from fastapi import Response
from fastapi.responses import FileResponse

from feedhorn.tasks.base import ENCODINGS, FileReply, MemoryReply


class _File(FileResponse):
    chunk_size = 2**20  # each is a hop to a thread and back


def file_response(reply: FileReply | MemoryReply, stem: str) -> Response:
    encoding = ENCODINGS[reply.format]
    name = stem + encoding.suffixes[0]
    if isinstance(reply, FileReply):
        return _File(reply.path, headers=reply.headers, media_type=encoding.media_type, filename=name)
    return Response(
        reply.content, 200, {"content-disposition": f'attachment; filename="{quote(name)}"'}, encoding.media_type
    )
