from typing import Any

import click

import tweetetl

from ..options.publishing import ShareOptions
from ..wording import counted
from . import show
from .parsing import Command, output, path


@click.command("share", cls=Command, options=ShareOptions)
@path("folder", metavar="DIR")
@output("DIR", "Where the release goes.", required=True)
def command(folder: str, output: str, **options: Any) -> None:
    """Write what may be published of a split: ids, sides, places and a datasheet.

    It holds no text, handle or exact position. But ids lead back to posts and their authors.

    \b
    Example:
      tweetetl share out -o release
    """
    found = tweetetl.share(folder, output, **options)
    click.echo(
        f"{counted(found['posts'], 'post')} with {counted(found['labels'], 'label')}. Withheld "
        f"{counted(found['labels_withheld'], 'label')} with under {found['withheld_under']}. "
        f"There is no label for {counted(found['posts_without_label'], 'post')}.",
        err=True,
    )
    if found["has_ids"]:
        warning = "The ids lead back to the posts and their authors. To leave them out: --no-ids."
        click.echo(warning, err=True)
    show.saved(output)
