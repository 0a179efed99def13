"""Time shell commands side by side."""

import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

LONG_SECONDS = 15  # A command that takes longer is run only once.


class Run(NamedTuple):
    seconds: float
    megabytes: float


def run(command: str, folder: Path, watched: bool) -> Run:
    """Time the whole process, unless it prints `seconds N` for a part of itself.

    If it is `watched`, also find the peak memory of all its processes, with shared pages once.
    """
    peak, start = 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        shell = subprocess.Popen(command, shell=True, cwd=folder, stdout=out, stderr=errors)
        while watched and shell.poll() is None:
            with suppress(psutil.Error):
                processes = psutil.Process(shell.pid).children(recursive=True)
                sizes = [process.memory_full_info() for process in processes]
                peak = max(peak, sum(getattr(size, "pss", size.uss) for size in sizes))
            time.sleep(0.02 if time.perf_counter() - start < LONG_SECONDS / 3 else 0.1)
        failed, elapsed = shell.wait(), time.perf_counter() - start
        out.seek(0)
        errors.seek(0)
        if failed:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        printed = out.read()
    return Run(float(printed.split()[1]) if printed.startswith("seconds ") else elapsed, peak / 1e6)


def compare(title: str, commands: dict[str, str], folder: Path, repeats: int) -> None:
    """Runs alternate, so that drift falls on all alike. Measuring memory is the warm-up."""
    first = {name: run(command, folder, True) for name, command in commands.items()}
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name in (name for name in commands if first[name].seconds < LONG_SECONDS):
            times[name].append(run(commands[name], folder, False).seconds)
    medians = [statistics.median(times[name] or [first[name].seconds]) for name in commands]
    print(f"\n{title}")
    for name, median in zip(commands, medians, strict=True):
        ratio, megabytes = median / medians[0], first[name].megabytes
        print(f"  {name:<28}{median:8.2f} s {ratio:6.2f}x {megabytes:7.0f} MB", flush=True)
