"""Time shell commands side by side."""

import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil


def peak_megabytes(command: str, folder: Path) -> float:
    """Of all the command's processes together, with shared pages counted once."""
    peak = 0
    with psutil.Popen(
        command, shell=True, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as shell:
        while shell.poll() is None:
            with suppress(psutil.Error):
                sizes = [process.memory_full_info() for process in shell.children(recursive=True)]
                peak = max(peak, sum(getattr(size, "pss", size.uss) for size in sizes))
            time.sleep(0.02)
    return peak / 1e6


def seconds(command: str, folder: Path) -> float:
    """Of the whole process, unless it prints `seconds N` for a part of itself."""
    start = time.perf_counter()
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    elapsed = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return float(done.stdout.split()[1]) if done.stdout.startswith("seconds ") else elapsed


def compare(title: str, commands: dict[str, str], folder: Path, repeats: int) -> None:
    """Runs alternate, so that drift falls on all alike. Measuring memory is the warm-up."""
    memory = {name: peak_megabytes(command, folder) for name, command in commands.items()}
    runs = [[seconds(command, folder) for command in commands.values()] for _ in range(repeats)]
    medians = [statistics.median(times) for times in zip(*runs, strict=True)]
    print(f"\n{title}")
    for name, median in zip(commands, medians, strict=True):
        print(
            f"  {name:<28}{median:8.2f} s {median / medians[0]:6.2f}x {memory[name]:7.0f} MB",
            flush=True,
        )
