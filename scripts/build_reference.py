"""Print docs/commands.md, from the commands' own help.

python scripts/build_reference.py > docs/commands.md
"""

import click

from tweetetl.cli import tweetetl


def describe(command: click.Command, name: str, parent: click.Context | None) -> None:
    context = command.context_class(
        command, parent, name, terminal_width=100, **command.context_settings
    )
    print(f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```")
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            describe(command.get_command(context, child), child, context)


print("# Commands\n\nGenerated from `--help` by `scripts/build_reference.py`.")
describe(tweetetl, "tweetetl", None)
