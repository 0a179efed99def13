"""Build a command from declared options, and turn the library's errors into plain messages."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, redirect_stderr
from functools import cached_property
from importlib import import_module
from typing import Any

import click
from click.core import ParameterSource

from ..errors import TweetetlError, TweetetlWarning
from ..options import F, Option, declared, flag_of
from ..options.reading import Reading
from ..wording import harmless

READING_HEADING = "Reading options"
inputs = click.argument("inputs", nargs=-1, type=click.Path(allow_dash=True, readable=False))
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
_QUIET = click.Option(["-q", "--quiet"], is_flag=True, help="Print only results and errors.")


def path(name: str, **settings: Any) -> Callable[[F], F]:
    """An argument that names a file or a folder."""
    return click.argument(name, type=click.Path(allow_dash=True, readable=False), **settings)


def output(metavar: str, help: str, **settings: Any) -> Callable[[F], F]:
    """-o, for a command whose function takes its output as an argument."""
    return click.option("-o", "--output", type=click.Path(), metavar=metavar, help=help, **settings)


def _flag(name: str, option: Option) -> click.Option:
    names = ["-o", "--output"] if name == "output" else [flag_of(name), name]
    help = f"For {', '.join(option.only)}. {option.help}" if option.only else option.help
    if bool in option.types:
        return click.Option(names, is_flag=True, help=help)
    kind: Any = next((number for number in (float, int) if number in option.types), str)
    if option.choices or option.is_path:
        kind = click.Choice(option.choices) if option.choices else click.Path(readable=False)
    metavar, multiple = None if option.choices else option.metavar, option.default == ()
    return click.Option(
        names, type=kind, default=option.default, metavar=metavar, multiple=multiple, help=help
    )


class Command(click.Command):
    """Has a flag for each of `options`, and passes on only those that the user gave.

    `options` is a group of them or, if finding them needs the library, a function that does.
    """

    def __init__(self, *args: Any, options: Any = dict, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._source = options

    @cached_property
    def options(self) -> Mapping[str, Option]:
        if hasattr(self._source, "__total__"):
            return declared(self._source)
        _tune_process()
        return self._source()

    @cached_property
    def _flags(self) -> list[click.Option]:
        return [_flag(name, one) for name, one in self.options.items() if not one.python_only]

    def get_params(self, context: click.Context) -> list[click.Parameter]:
        *own, help = super().get_params(context)
        return [*own, *self._flags, _QUIET, help]

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(context):
            heading = READING_HEADING if parameter.name in Reading.__annotations__ else "Options"
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(context)):
                sections.setdefault(heading, []).append(row)
        for heading, rows in sorted(sections.items()):
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, context: click.Context) -> Any:
        _tune_process()
        for name in self.options:
            if context.get_parameter_source(name) is ParameterSource.DEFAULT:
                del context.params[name]
        silence = redirect_stderr(io.StringIO()) if context.params.pop("quiet") else nullcontext()
        with warnings.catch_warnings(), silence:
            warnings.simplefilter("always", TweetetlWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(context)
            except BrokenPipeError:
                context.exit(141)  # As the shell reports `... | head`.
            except KeyboardInterrupt:
                context.exit(130)
            except (TweetetlError, OSError) as error:
                raise click.ClickException(harmless(str(error))) from error
            except MemoryError as error:
                raise click.ClickException("Out of memory.") from error


class Commands(click.Group):
    """Lists commands in the order of use. Those in `modules` are imported only when needed."""

    command_class = Command

    def __init__(self, *args: Any, modules: Sequence[str] = (), **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._modules = modules

    def list_commands(self, context: click.Context) -> list[str]:
        return [*self._modules, *self.commands]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name in self._modules:
            return import_module(f".{name.replace('-', '_')}", __package__).command
        return super().get_command(context, name)


def _show_warning(message: object, *_: object, **__: object) -> None:
    click.echo(harmless(f"Warning: {message}"), err=True)


def _tune_process() -> None:
    from .tuning import tune

    tune()
