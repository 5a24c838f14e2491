"""Times `cargo mutest watch` against `cargo test` after the same edits, and follows its memory. Linux only."""

import argparse
import contextlib
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import works
from measure import resident_mb, succeed

RESULT = re.compile(r"^(killed|new|survives|tried):")
WAITING = re.compile(r"^\s*Waiting for a save")


@dataclass
class Edit:
    name: str
    file: str
    texts: tuple[str, str]
    """Each save swaps one for the other."""

    def save(self, folder: Path) -> None:
        text = (folder / self.file).read_text()
        old, new = self.texts[::-1] if self.texts[1] in text else self.texts
        if old not in text:
            raise SystemExit(f"{self.file} has no `{old}`")
        (folder / self.file).write_text(text.replace(old, new, 1))


SHOP = [
    Edit("a function", "src/auth.rs", ("age >= 18", "18 <= age")),
    Edit("a test", "src/auth.rs", ("is_adult(25)", "is_adult(18)")),
]
SEMVER = [
    Edit("a function", "src/eval.rs", ("ver.major != cmp.major", "cmp.major != ver.major")),
    Edit("a test", "tests/test_version_req.rs", ('req("< 1.0.0")', 'req("<  1.0.0")')),
]


class Watch:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def until(self, wanted: re.Pattern[str]) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            if wanted.match(line):
                return
            if WAITING.match(line):
                raise SystemExit(f"the run ended with no line like {wanted.pattern}")
        raise SystemExit("watch has ended")


@contextlib.contextmanager
def watching(binary: Path, folder: Path, flags: list[str]) -> Iterator[Watch]:
    command = [str(binary), "watch", *flags]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            watch = Watch(process)
            watch.until(WAITING)
            yield watch
        finally:
            process.send_signal(signal.SIGINT)


def latency(name: str, watch: Watch, folder: Path, edits: list[Edit], rounds: int) -> None:
    """The two take turns in copies of their own, so that each meets the same load and neither meets the other."""
    plain = folder.with_name(f"{folder.name}-plain")
    shutil.copytree(folder, plain, ignore=shutil.ignore_patterns("target"))
    succeed(["cargo", "test"], plain)
    for edit in edits:
        pairs = []
        for _ in range(rounds):
            edit.save(plain)
            tested = succeed(["cargo", "test"], plain).seconds
            started = time.monotonic()
            edit.save(folder)
            watch.until(RESULT)
            pairs.append((tested, time.monotonic() - started))
            watch.until(WAITING)
        tests, firsts = (statistics.median(side) for side in zip(*pairs, strict=True))
        ratio = statistics.median(first / tested for tested, first in pairs)
        print(f"| {name} | {edit.name} | {tests:.2f} s | {firsts:.2f} s | {ratio:.2f}× |", flush=True)


def memory(watch: Watch, folder: Path, saves: int) -> None:
    readings = []
    for save in range(1, saves + 1):
        SHOP[save % len(SHOP)].save(folder)
        watch.until(WAITING)
        if save == 10 or save % 50 == 0:
            descriptors = len(list(Path(f"/proc/{watch.process.pid}/fd").iterdir()))
            readings.append(f"{resident_mb(watch.process.pid):.1f} MB and {descriptors} open files after {save}")
    print(f"\nSaves on the shop: {'; '.join(readings)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a build of cargo-mutest")
    parser.add_argument("--rounds", type=int, default=5, help="saves of each edit, of which the median counts")
    parser.add_argument("--saves", type=int, default=200, help="saves for the figure on memory")
    parser.add_argument("--only", choices=["shop", "semver"])
    options = parser.parse_args()
    binary = options.binary.resolve()
    print("| Work | Edit | `cargo test` | First result | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        semver, shop = Path(scratch, "semver"), Path(scratch, "shop")
        if options.only != "shop":
            works.download("semver", "1.0.28", semver)
            with watching(binary, semver, ["--file", "src/{eval,parse}.rs"]) as watch:
                latency("semver", watch, semver, SEMVER, options.rounds)
        if options.only != "semver":
            shutil.copytree(works.REPOSITORY / "examples/shop/src", shop / "src")
            works.write(shop, {"Cargo.toml": works.manifest("shop", f"[workspace]\n[dependencies]\n{works.RUNTIME}")})
            with watching(binary, shop, []) as watch:
                latency("shop", watch, shop, SHOP, options.rounds)
                memory(watch, shop, options.saves)


if __name__ == "__main__":
    main()
