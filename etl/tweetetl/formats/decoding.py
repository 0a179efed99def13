"""A text source as UTF-8, in blocks."""

import codecs
import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import filterfalse, islice

from ..errors import TweetetlError
from .sources import Source

BLOCK_BYTES = 8 << 20
HEAD_BYTES = 1 << 18
MAX_RECORD_BYTES = 16 << 20
_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac_roman"]


def encoding_of(blocks: Iterable[bytes]) -> str:
    """Judged on the first lines that are not plain ASCII, however far in they are."""
    sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    if sample.count(0) * 10 <= len(sample):
        lines = list(islice(filterfalse(bytes.isascii, sample.splitlines()), 200))
        # A few broken bytes cost a UTF-8 file those rows, not every accent in the others.
        broken = sum(line.decode(errors="ignore").encode() != line for line in lines)
        if broken * 2 <= len(lines):
            return "utf-8"
        sample = b"\n".join(lines)
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="cp1252")
    return found["encoding"] or "utf-8"


def utf8_blocks(
    source: Source, encoding: str, size: int | None = None
) -> Generator[bytes, None, None]:
    """Blocks end anywhere. UTF-8 is passed on unchecked: readers reject broken rows one by one."""
    with closing(source.blocks(size or BLOCK_BYTES)) as blocks:
        try:
            if not codecs.lookup(encoding).name.startswith("utf-8"):
                blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding))
            yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
            yield from blocks
        except (UnicodeError, LookupError, TypeError) as error:
            raise TweetetlError(
                f"Cannot read {source.name} as {encoding}: {error}. Name its encoding with "
                "--encoding."
            ) from error


def line_blocks(source: Source, encoding: str, newline: bytes = b"\n") -> Iterator[bytes]:
    """Blocks that end at the end of a line."""
    rest = b""
    for block in utf8_blocks(source, encoding):
        end = block.rfind(newline) + 1
        if len(rest) + (block.find(newline) if end else len(block)) > MAX_RECORD_BYTES:
            raise too_long(source)
        if end:
            lines, rest, block = b"".join([rest, memoryview(block)[:end]]), block[end:], b""
            yield lines
        rest += block
    if rest:
        yield rest + newline


def too_long(source: Source) -> TweetetlError:
    return TweetetlError(
        f"{source.name} has a record over the limit of {MAX_RECORD_BYTES >> 20} MB. "
        "Is it a file of tweets?"
    )


def newline_of(head: bytes) -> bytes:
    """CR where the file ends its lines with that alone, as old Macs did."""
    first = re.search(rb"\r*\n|\r", head)
    return (
        b"\r"
        if first and first[0] == b"\r" and head.count(b"\r") > head.count(b"\n") / 2
        else b"\n"
    )


def read_text(path: str | os.PathLike[str]) -> str:
    """A small file, such as a list of words."""
    source = Source(os.fspath(path), os.fspath(path), 0)
    blocks = utf8_blocks(source, encoding_of(source.blocks(HEAD_BYTES)))
    return b"".join(blocks).decode(errors="replace")
