"""Runs one command under a limit on time and memory, and says what it cost. Linux only."""

import contextlib
import os
import resource
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MEMORY_LIMIT_MB = 8000
PAGE_MB = os.sysconf("SC_PAGESIZE") / 1e6


@dataclass
class Cost:
    seconds: float
    processor_seconds: float
    peak_mb: float
    """Of the command and all its descendants together."""
    own_peak_mb: float
    stopped: bool
    code: int
    output: str
    stolen: float
    """The share of the cores' time that the host of a virtual machine gave to others."""


def read(path: Path) -> str:
    """A process may end between two looks at it."""
    try:
        return path.read_text()
    except OSError:
        return ""


def tree(process: int) -> list[int]:
    try:
        threads = list(Path(f"/proc/{process}/task").iterdir())
    except OSError:
        return []
    children = [int(child) for thread in threads for child in read(thread / "children").split()]
    return [process] + [member for child in children for member in tree(child)]


def resident_mb(process: int) -> float:
    fields = read(Path(f"/proc/{process}/statm")).split()
    return int(fields[1]) * PAGE_MB if fields else 0.0


def stolen_seconds() -> float:
    """For each core."""
    return int(read(Path("/proc/stat")).split()[8]) / os.sysconf("SC_CLK_TCK") / (os.cpu_count() or 1)


def processor_seconds() -> float:
    """Of all the children that have ended, with their descendants."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], folder: Path, limit: float, variables: dict[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        started, stolen = time.monotonic(), stolen_seconds()
        used_before = processor_seconds()
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | (variables or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        peak, own_peak, stopped = 0.0, 0.0, False
        ended = os.pidfd_open(child.pid)
        while not select.select([ended], [], [], 0.05)[0]:
            members = tree(child.pid)
            peak = max(peak, sum(map(resident_mb, members)))
            own_peak = max(own_peak, resident_mb(child.pid))
            stopped = time.monotonic() - started > limit or peak > MEMORY_LIMIT_MB
            if stopped:
                for member in members:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(member, signal.SIGKILL)
                break
        seconds = time.monotonic() - started
        os.close(ended)
        code = child.wait()
        output.seek(0)
        return Cost(
            seconds=seconds,
            processor_seconds=processor_seconds() - used_before,
            peak_mb=peak,
            own_peak_mb=own_peak,
            stopped=stopped,
            code=code,
            output=output.read(),
            stolen=(stolen_seconds() - stolen) / seconds,
        )


def succeed(command: list[str], folder: Path, codes: tuple[int, ...] = (0,)) -> Cost:
    cost = measure(command, folder, 1800)
    if cost.code not in codes:
        raise SystemExit(f"`{' '.join(command)}` failed in {folder}:\n{cost.output}")
    return cost
