"""Plain text: a tweet on each line, with or without a `City,_ST` label before it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from ..sources.blocks import MAX_RECORD_BYTES, Ends, record_blocks, too_long
from ..sources.decoding import head_of, newline_of
from ..sources.source import Source
from .table import Piece, Reject, Table, Work, raw_text, taking

_LABEL = re.compile(rb"(?:\xef\xbb\xbf)?([^\s,;@#]{1,60},_[^\s,;]{1,40}?)(?:[ \t]|\xc2\xa0|\r*$)")


def is_labelled(head: bytes) -> bool:
    lines = [line for line in head.split(newline_of(head), 200)[:200] if line.strip()]
    labelled = [bool(_LABEL.match(line)) for line in lines]
    return any(labelled[:5]) and 3 * sum(labelled) >= len(lines)


class Lines(Table):
    """A text file as a table. If there are labels, a line without one continues the last tweet."""

    def __init__(self, source: Source, encoding: str, head: bytes, labelled: bool) -> None:
        super().__init__(source)
        self.format = "labelled text" if labelled else "plain text"
        self.names = ["text", "city"] if labelled else ["text"]
        self.encoding: str = encoding
        self._labelled, self._newline = labelled, newline_of(head)

    def _first_rows(self) -> Piece:
        return self._parse(head_of(self.source, self.encoding)[0].split(self._newline, 200)[:200])

    def _pieces(self, names: Sequence[str]) -> Iterator[Work]:
        held: list[bytes] = []
        blocks = record_blocks(self.source, self.encoding, Ends(self._newline))
        for block in chain((load().tobytes() for load in blocks), [b""]):
            lines = held + block.split(self._newline)[:-1]
            end = len(lines)
            if block and self._labelled:  # The last tweet may go on in the next block.
                end = next((at for at in range(end - 1, 0, -1) if _LABEL.match(lines[at])), 0)
            held = lines[end:]
            if sum(map(len, held)) + len(held) > MAX_RECORD_BYTES:
                raise too_long(self.source)
            yield partial(self._parse, lines[:end])

    def _parse(self, lines: list[bytes]) -> Piece:
        numbers, cities, rejects = [], [], []
        texts: list[list[bytes]] = []
        for number, line in enumerate(lines, 1):
            line = line.removesuffix(b"\r")
            label = _LABEL.match(line) if self._labelled else None
            if label or (not self._labelled and line.strip()):
                numbers.append(number)
                cities.append(label[1] if label else None)
                texts.append([line[label.end() :] if label else line])
            elif texts:
                texts[-1].append(line)
            elif line.strip():
                rejects.append(Reject(number, "malformed", raw_text(line)))
        columns = {
            "text": pa.array([b"\n".join(parts).rstrip() for parts in texts], pa.binary()),
            "city": pa.array(cities, pa.binary()),
        }
        return Piece(taking(columns.__getitem__), np.array(numbers, np.int64), len(lines), rejects)
