"""How the command line's process starts and ends, also on a signal."""

import os
import signal
import sys
from pathlib import Path

import click

_ENDINGS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]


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
