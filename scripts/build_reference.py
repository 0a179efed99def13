"""Print docs/commands.md, from the commands' own help.

python scripts/build_reference.py > docs/commands.md
"""

from collections.abc import Iterator

import click

from tweetetl.cli import tweetetl
from tweetetl.cli.parsing import READING_HEADING


def helps(command: click.Command, name: str, parent: click.Context | None) -> Iterator[list[str]]:
    """For a command and each one under it: its name, its help, and its reading options' help."""
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    own, _, reading = command.get_help(context).partition(f"\n\n{READING_HEADING}:\n")
    yield [context.command_path, own, reading]
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from helps(command.get_command(context, child), child, context)


print("# Commands\n\nGenerated from `--help` by `scripts/build_reference.py`.")
sections = list(helps(tweetetl, "tweetetl", None))
for title, own, reading in sections:
    print(f"\n## {title}\n\n```text\n{own}\n```")
    if reading:
        print("\nIt also takes the [reading options](#reading-options).")
(shared,) = {reading for *_, reading in sections if reading}
print(f"\n## {READING_HEADING}\n\n[Inputs](inputs.md) says when they are needed.")
print(f"\n```\n{shared}\n```")
