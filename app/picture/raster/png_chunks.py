"""Reads or removes the PNG metadata chunks that Pillow ignores or rejects."""

import io
from collections.abc import Iterator
from itertools import takewhile

from PIL import PngImagePlugin

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_TEXT_CHUNK_TYPES = (b"tEXt", b"zTXt", b"iTXt")
_EXIF_KEYWORDS = (b"Raw profile type exif\0", b"exif\0")
_HEADER_SIZE, _CRC_SIZE = 8, 4


def read_cicp_chunk(content: bytes) -> bytes | None:
    """Return the four bytes of the cICP chunk that precedes the pixel data in `content`, or None."""
    for chunk_type, start, end in takewhile(lambda chunk: chunk[0] != b"IDAT", _iterate_chunks(content)):
        if chunk_type == b"cICP" and end - start == 4:
            return content[start:end]
    return None


def remove_oversized_text(content: bytes) -> bytes:
    """Return `content` without non-EXIF text chunks if they exceed Pillow's limits, as XMP can."""
    chunks = [chunk for chunk in _iterate_chunks(content) if chunk[0] in _TEXT_CHUNK_TYPES]
    if _is_text_readable(content, chunks):
        return content
    segments, offset = [], 0
    for _, start, end in chunks:
        if not content.startswith(_EXIF_KEYWORDS, start):
            segments.append(content[offset : start - _HEADER_SIZE])
            offset = end + _CRC_SIZE
    return b"".join([*segments, content[offset:]])


def _is_text_readable(content: bytes, chunks: list[tuple[bytes, int, int]]) -> bool:
    stream = PngImagePlugin.PngStream(file := io.BytesIO(content))
    try:
        for chunk_type, start, end in chunks:
            file.seek(start)
            stream.call(chunk_type, start, end - start)
    except ValueError, SyntaxError:
        return False
    return True


def _iterate_chunks(content: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Yield the type and the data's start and end offsets for each complete chunk, if `content` is a PNG."""
    start = len(_SIGNATURE) + _HEADER_SIZE
    while content.startswith(_SIGNATURE):
        end = start + int.from_bytes(content[start - _HEADER_SIZE : start - 4])
        chunk_type = content[start - 4 : start]
        if end + _CRC_SIZE > len(content) or not chunk_type.isalpha():
            return
        yield chunk_type, start, end
        start = end + _CRC_SIZE + _HEADER_SIZE
