"""Send a command's rows to a file, down a pipe, or to the terminal as a preview."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..wording import harmless
from . import show

_PREVIEW = """
    user lat lon geo_level geo_confidence city text clean_text predicted_city predicted_lat
    predicted_lon predicted_votes confidence
"""


class Rows(list[dict[str, Any]]):
    """An `output` for a library function, which keeps up to `most` rows in order to print them."""

    def __init__(self, most: int = sys.maxsize) -> None:
        self._most = most

    def write(self, rows: Any) -> None:
        self.extend(rows[: self._most - len(self)].to_pylist())

    def finish(self, counts: object) -> None:
        pass


def emit(function: Callable[..., Any], *args: Any, output: str = "-", **options: Any) -> None:
    """Call a function that gives records, with the right output for it, and print the counts."""
    to = options.get("to")
    if output == "/dev/stdout" and not to:
        raise click.UsageError(f"With -o {output}, name the format with --to.")
    if output not in ("-", "/dev/stdout") or options.get("scheduler") or not sys.stdout.isatty():
        counts = function(*args, output=output, **options)
        if output == "-" and not to:
            return  # The counts travel down the pipe, and the last command shows them.
    elif to in ("csv", "jsonl", "geojson"):
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            counts = function(*args, output=Path(folder, "rows"), **options)
            with Path(folder, "rows").open(encoding="utf-8") as lines:
                sys.stdout.writelines(harmless(line, spare="\n\t") for line in lines)
    elif to:
        raise click.UsageError(f"A terminal cannot show --to {to}. Name a file with -o.")
    else:
        counts = function(*args, output=(first := Rows(10)), **options)
        names = [name for name in _PREVIEW.split() if any(r.get(name) is not None for r in first)]
        show.table([names, *([show.printable(row[name], 40) for name in names] for row in first)])
        click.echo("A preview. Save every row with -o FILE.\n", err=True)
    show.counts(counts)
