"""Plain text: a tweet on each line, with or without a `City,_ST` label before it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Bytes, lengths
from ..sources.blocks import MAX_RECORD_BYTES, Block, Ends, record_blocks, too_long
from ..sources.decoding import head_of, newline_of
from ..sources.source import Source
from .line_runs import line_runs, rejected, stripped
from .table import Piece, Table, Work, taking

_FIRST_LINES = 200


@cache
def _labels(newline: bytes) -> re.Pattern[bytes]:
    """Matches the end of a line, and the label that starts the next."""
    label = rb"(?:\xef\xbb\xbf)?([^\s,;@#]{1,60},_[^\s,;]{1,40}?)(?:[ \t]|\xc2\xa0|\r*?(?=%s))"
    return re.compile(newline + rb"(?=\S)" + label % newline)


def is_labelled(head: bytes) -> bool:
    newline = newline_of(head)
    lines = filter(bytes.strip, head.split(newline, _FIRST_LINES)[:_FIRST_LINES])
    labelled = [bool(_labels(newline).match(newline + line + newline)) for line in lines]
    return any(labelled[:5]) and 3 * sum(labelled) >= len(labelled)


class Lines(Table):
    """A text file as a table. If there are labels, a line without one continues the last tweet."""

    def __init__(self, source: Source, encoding: str, head: bytes, labelled: bool) -> None:
        super().__init__(source)
        self.format = "labelled text" if labelled else "plain text"
        self.names = ["text", "city"] if labelled else ["text"]
        self.encoding: str = encoding
        self._labelled, self._newline = labelled, newline_of(head)

    def _first_rows(self) -> Piece:
        lines = head_of(self.source, self.encoding)[0].split(self._newline, _FIRST_LINES)
        text = self._newline.join([*lines[:_FIRST_LINES], b""])
        return self._tweets(text) if self._labelled else self._lines(partial(_as_array, text))

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        blocks = record_blocks(self.source, self.encoding, Ends(self._newline))
        if self._labelled:
            return (partial(self._tweets, text) for text in self._whole_tweets(blocks))
        return (partial(self._lines, block) for block in blocks)

    def _whole_tweets(self, blocks: Iterator[Block]) -> Iterator[bytes]:
        """Cut the blocks before a label, as the last tweet of one may go on in the next."""
        last_label = re.compile(b"(?s:.*)(?=%s)" % _labels(self._newline).pattern)
        held = b""
        for load in blocks:
            held += load().data
            end = found.end() + 1 if (found := last_label.match(held)) else 0
            if len(held) - end > MAX_RECORD_BYTES:
                if len(held[end:].strip()) > MAX_RECORD_BYTES:
                    raise too_long(self.source)
                end = len(held)  # So many blank lines end a tweet.
            yield held[:end]
            held = held[end:]
        yield held

    def _tweets(self, text: bytes) -> Piece:
        newline = self._newline
        lines = newline + (text.replace(b"\r\n", b"\n") if newline == b"\n" else text)
        above, *parts = _labels(newline).split(lines)
        cities, texts = pa.array(parts[::2], pa.binary()), pa.array(parts[1::2], pa.binary())
        heights = pc.count_substring(texts, newline).to_numpy() + 1
        numbers = above.count(newline) + 1 + heights.cumsum() - heights
        texts = texts if newline == b"\n" else pc.replace_substring(texts, newline, b"\n")
        columns = {"text": stripped(texts), "city": cities}
        piece = Piece(taking(columns.__getitem__), numbers, text.count(newline))
        for run in line_runs(_as_array(above[1:] + newline), newline):
            piece.rejects = [*piece.rejects, *rejected(run.lines, run.numbers)]
        return piece

    def _lines(self, load: Block) -> Piece:
        texts, numbers, extent = [], [], 0
        for run in line_runs(load(), self._newline):
            filled = lengths(lines := stripped(run.lines)) > 0
            texts.append(lines.filter(filled))
            numbers.append(run.numbers[filled])
            extent += len(lines)
        columns = {"text": pa.concat_arrays(texts)}
        return Piece(taking(columns.__getitem__), np.concatenate(numbers), extent)


def _as_array(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)
