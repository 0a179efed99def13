"""Detect a text file's encoding and line ending, and read it as UTF-8."""

import codecs
import os
import re
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from itertools import filterfalse

from ...errors import TweetetlError
from .source import Source

HEAD_BYTES = 1 << 18
# Given every encoding, chardet takes a few English accents for Tajik or Polish.
_ENCODINGS = "utf-8 utf-16 utf-16-le utf-16-be cp1252 mac_roman cp1251 cp932 gb18030"


def is_plain_ascii(block: bytes) -> bool:
    return block.isascii() and 0 not in block


def encoding_of(blocks: Iterable[bytes]) -> str:
    """Return a text's encoding, judged on its first non-ASCII lines, however far in they are."""
    blocks = iter(blocks)
    sample = next(filterfalse(is_plain_ascii, blocks), b"")
    if 0 not in sample:  # UTF-16 is full of NULs, and cannot be cut into lines as bytes.
        sample += next(blocks, b"").partition(b"\n")[0]  # A block may end inside a character.
        lines = filterfalse(bytes.isascii, map(re.Match.group, re.finditer(rb"[^\r\n]+", sample)))
        first = next(lines, b"")
        with suppress(UnicodeError):  # Loading chardet would add over a tenth to most jobs.
            first.decode()
            return "utf-8"
        sample = b"\n".join([first, *lines])
    import chardet

    return chardet.detect(sample, include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-8")


def utf8_blocks(source: Source, encoding: str) -> Generator[bytes, None, None]:
    """Yield a source's contents as UTF-8, in blocks that may end anywhere.

    A UTF-8 source is passed on unchecked: readers reject broken rows one by one.
    """
    with closing(source.blocks(HEAD_BYTES)) as blocks:
        try:
            if not is_utf8(encoding):
                blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding))
            yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
            yield from blocks
        except (UnicodeError, LookupError, TypeError) as error:
            raise TweetetlError(
                f"Cannot read {source.name} as {encoding}: {error}. Name its encoding with "
                "--encoding."
            ) from error


def head_of(source: Source, encoding: str) -> tuple[bytes, bool]:
    """The start of a source as UTF-8, and whether that is all of it."""
    with closing(utf8_blocks(source, encoding)) as blocks:
        return next(blocks), source.unpacked < HEAD_BYTES


def newline_of(head: bytes) -> bytes:
    """Return the byte that ends lines: LF, or CR where that stands alone, as on old Macs."""
    first = b"\r" in head and re.search(rb"\r*\n|\r", head)
    is_mac = first and first[0] == b"\r" and head.count(b"\r") > head.count(b"\n") / 2
    return b"\r" if is_mac else b"\n"


def read_text(path: str | os.PathLike[str]) -> str:
    """Read a small text file, such as a list of words, in whatever encoding it has."""
    source = Source(os.fspath(path), os.fspath(path), 0)
    blocks = utf8_blocks(source, encoding_of(source.blocks(HEAD_BYTES)))
    return b"".join(blocks).decode(errors="replace")
