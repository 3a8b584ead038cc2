"""Inflates a zlib stream of any size without holding it in memory."""

from isal import isal_zlib

from feedhorn.core.arrays import Array

CHUNK_BYTES = 2**20


def inflate_into(stream: memoryview, out: Array) -> None:
    """Inflate `stream` into `out`, and raise `ValueError` unless it fills `out` exactly."""
    content, inflater, done = out.data, isal_zlib.decompressobj(), 0
    for start in range(0, len(stream), CHUNK_BYTES):
        packed: memoryview | bytes = stream[start : start + CHUNK_BYTES]
        while not inflater.eof and (chunk := inflater.decompress(packed, 4 * CHUNK_BYTES)):
            content[done : done + len(chunk)] = chunk
            packed, done = inflater.unconsumed_tail, done + len(chunk)
    if done != len(content) or not inflater.eof:
        raise ValueError("its compressed values do not end where they should")
