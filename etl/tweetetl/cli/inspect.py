from typing import Any

import click

import tweetetl

from ..options.reading import Reading
from ..wording import harmless
from . import show
from .parsing import Command, as_json, path


@click.command("inspect", cls=Command, options=Reading)
@path("input", default="-")
@as_json
def command(input: str, as_json: bool, **reading: Any) -> None:
    """Show how a file would be read: its format, and which column has each role.

    It looks at the start of the file, or of a folder's first file. Add any reading option to see
    what that would change.

    \b
    Example:
      tweetetl inspect export.csv
    """
    found = tweetetl.inspect(input, **reading)
    if as_json:
        show.json(found)
    else:
        _show(found)


def _show(found: dict[str, Any]) -> None:
    delimiter = found["delimiter"] and f"separated by {found['delimiter']!r}"
    details = ", ".join(filter(None, [found["format"], found["encoding"], delimiter]))
    wrapped = f", under {found['root']!r}" if found["root"] else ""
    click.echo(harmless(f"{found['source']}: {details}"))
    click.echo(harmless(f"Layout: {found['layout']}{wrapped}. {found['layout_note']}") + "\n")
    rows = [("role", "column", "example", "why")]
    for role, one in found["roles"].items():
        columns = show.printable(", ".join(one["from"]), 40)
        rows.append((role, columns, show.printable(one["example"], 30), one["why"]))
    show.table(rows)
    if found["passed_over"]:
        click.echo()
        show.table([("passed over", "why"), *found["passed_over"].items()])
    if others := found["other_columns"]:
        more = f", and {len(others) - 30} more" if len(others) > 30 else ""
        left = harmless(", ".join(others[:30]) + more)
        click.echo(f"\nLeft behind unless you --keep them: {left}")
    for label, lines in (("Warning", found["warnings"]), ("Problem", found["problems"])):
        for line in lines:
            click.echo("\n" + harmless(f"{label}: {line}"))
