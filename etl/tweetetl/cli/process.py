"""How the command line starts, reports a fault, and ends."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from ..errors import TweetetlError, TweetetlWarning
from ..wording import harmless

_ENDINGS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
_OUTPUTS = ("output", "rejects", "predictions", "plot")
_SIDE_INPUTS = (
    "train",
    "test",
    "model",
    "gazetteer",
    "region",
    "stopwords",
    "names",
    "users",
    "businesses",
)


def _protect_inputs(options: dict[str, Any]) -> None:
    """A job guards the records that it reads. A command has other files, and several jobs."""
    from ..formats.writers.staging import Staging

    staging = Staging(options[name] for name in _SIDE_INPUTS if options.get(name))
    for name in filter(options.get, _OUTPUTS):
        staging.check(options[name])


class Command(click.Command):
    """A command that does work, as opposed to showing help."""

    def invoke(self, context: click.Context) -> Any:
        from .tuning import tune

        tune()
        with warnings.catch_warnings():
            warnings.simplefilter("always", TweetetlWarning)
            warnings.showwarning = lambda message, *_, **__: click.echo(
                harmless(f"Warning: {message}"), err=True
            )
            try:
                _protect_inputs(context.params)
                return super().invoke(context)
            except TweetetlError as error:
                raise click.ClickException(harmless(str(error))) from error
            except BrokenPipeError:
                context.exit(141)  # As the shell reports `... | head`.
            except KeyboardInterrupt:
                context.exit(130)
            except OSError as error:
                raise click.ClickException(harmless(str(error))) from error
            except MemoryError as error:
                raise click.ClickException("Out of memory.") from error


class Commands(click.Group):
    """Lists commands in the order of use. Those in `modules` are imported only when needed."""

    def __init__(self, *args: Any, modules: Sequence[str] = (), **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._modules = modules

    def list_commands(self, context: click.Context) -> list[str]:
        return [*self._modules, *self.commands]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name in self._modules:
            return import_module(f".{name.replace('-', '_')}", __package__).command
        return super().get_command(context, name)


def _leave(number: int, frame: object) -> None:
    """Unwind, so that temporary files go. A closing terminal may signal twice: ignore the rest."""
    for each in _ENDINGS:
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


def _prepare_streams() -> None:
    """A closed stream becomes an empty one, so that no file of ours can take its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


def run_as_process(group: click.Group) -> None:
    _prepare_streams()
    for number in _ENDINGS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As nohup leaves it.
            signal.signal(number, _leave)
    try:
        group(prog_name="tweetetl")
    except SystemExit as leaving:
        from .tuning import exit_without_teardown

        exit_without_teardown(leaving.code if isinstance(leaving.code, int) else 1)
