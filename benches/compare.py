#!/usr/bin/env python3
"""Measures mutest beside cargo-mutants and cargo-gamma, and prints the tables of docs/figures.md."""

import argparse
import os
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import peers
import works
from extras import EXTRAS
from large import measure_large
from measure import succeed
from peers import VERSIONS, Result
from runs import CARGO_TEST, named, ours, report, run
from tables import row, table
from works import LARGE_WORKS, REPOSITORY, WORKS, Work


@dataclass
class Measured:
    """The results of one work. Times are in seconds."""

    work: Work
    first: Result
    phases: list[float]
    second: float
    unchanged: float
    """With `--incremental`."""
    tested: float
    """`cargo test`, after the work's edit."""
    incremental: float
    since: float
    peers: dict[str, Result]


def measure_work(work: Work, folder: Path, peer_names: list[str], kept: Path, reuse: bool) -> Measured:
    files = named(work.files)
    works.prepare(work, folder)
    first = ours(folder, files)
    phases = [seconds for _, seconds in report(folder)["mutest"]["phases"]]
    # This run finds no stored verdicts, so it tries every mutant again.
    second = run(folder, [*files, "--incremental"])
    unchanged = run(folder, [*files, "--incremental"])

    works.make_edit(work, folder)
    tested = succeed(CARGO_TEST, folder)
    incremental = run(folder, [*files, "--incremental"])
    works.reverse_edit(folder)
    since = run(folder, [*files, "--since", "HEAD"])
    works.restore(folder)
    return Measured(
        work=work,
        first=first,
        phases=phases,
        second=second.seconds,
        unchanged=unchanged.seconds,
        tested=tested.seconds,
        incremental=incremental.seconds,
        since=since.seconds,
        peers={name: peers.result(name, work, folder, kept, reuse) for name in peer_names},
    )


def cells(result: Result, shares: int) -> list[str]:
    seconds = f"{result.seconds:.1f}"
    if shares > 1:
        seconds += f", from 1/{shares}"
    return [seconds, str(result.verdicts), f"{result.rate:.2f}", f"{result.peak_mb:.0f}", f"{result.stolen:.0%}"]


def print_leads(measured: list[Measured], peer_names: list[str]) -> None:
    table("Work", "Tool", "Seconds", "Verdicts", "Verdicts a second", "Peak MB", "Stolen", "Rate lead", "Time lead")
    for one in measured:
        row(one.work.name, "mutest", *cells(one.first, 1), "", "")
        for name, peer in one.peers.items():
            rate_lead = one.first.rate / peer.rate
            time_lead = peer.seconds / one.first.seconds
            row(one.work.name, name, *cells(peer, one.work.shares), f"{rate_lead:.1f}×", f"{time_lead:.1f}×")
    for name in peer_names:
        rate_lead = statistics.geometric_mean(one.first.rate / one.peers[name].rate for one in measured)
        time_lead = statistics.geometric_mean(one.peers[name].seconds / one.first.seconds for one in measured)
        row(f"geometric mean of {len(measured)}", name, *[""] * 5, f"{rate_lead:.1f}×", f"{time_lead:.1f}×")


def print_phases(measured: list[Measured]) -> None:
    table("Work", "Prepare", "Build", "Doctests", "Trace", "Mutants")
    for one in measured:
        row(one.work.name, *(f"{seconds:.2f}" for seconds in one.phases))


def print_reruns(measured: list[Measured]) -> None:
    table(
        "Work",
        "`cargo test` after an edit",
        "A first run",
        "A second run",
        "`--incremental`, no change",
        "`--incremental` after the edit",
        "`--since HEAD` after the edit",
    )
    for one in measured:
        times = [one.first.seconds, one.second, one.unchanged, one.incremental, one.since]
        row(one.work.name, f"{one.tested:.1f} s", *(f"{time:.1f} s, {time / one.tested:.1f}×" for time in times))


def install(tools: Path, peer_names: list[str]) -> None:
    command = ["cargo", "install", "--locked", "--root", str(tools)]
    succeed([*command, "--force", "--path", "cargo-mutest"], REPOSITORY)
    for name in peer_names:
        succeed([*command, f"{name}@{VERSIONS[name]}"], REPOSITORY)


def parse_options() -> argparse.Namespace:
    everything = [work.name for work in WORKS + LARGE_WORKS] + ["billing", *EXTRAS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=everything, default=everything, help="measure only these")
    parser.add_argument("--reuse-peers", action="store_true", help="take the peers' results from the last run")
    parser.add_argument("--no-peers", action="store_true", help="measure mutest alone")
    parser.add_argument("--tools", type=Path, default=REPOSITORY / "target/bench", help="where the tools are installed")
    parser.add_argument("--no-install", action="store_true", help="use the tools that are installed there")
    parser.add_argument("--billing", type=Path, help="the folder of the billing service, which is left out without it")
    parser.add_argument("--home", type=Path, help="keep the works in this folder, and not in a temporary one")
    return parser.parse_args()


def measure_all(options: argparse.Namespace, peer_names: list[str], home: Path) -> None:
    # The switch is compiled once for each toolchain; `cold` measures that.
    run(works.generated(home / "warm", 1), ["--file", "src"])

    small = [work for work in WORKS if work.name in options.only]
    measured = [measure_work(work, home / work.name, peer_names, options.tools, options.reuse_peers) for work in small]
    if measured:
        print_leads(measured, peer_names)
        print_phases(measured)
        print_reruns(measured)

    large = LARGE_WORKS + ([works.billing(options.billing)] if options.billing else [])
    measure_large([work for work in large if work.name in options.only], home)

    table("Measure", "Result")
    for name, extra in EXTRAS.items():
        if name in options.only:
            with tempfile.TemporaryDirectory(dir=home) as folder:
                extra(Path(folder))


def main() -> None:
    options = parse_options()
    peer_names = [] if options.no_peers else list(VERSIONS)
    tools = options.tools.resolve()
    if not options.no_install:
        install(tools, peer_names)
    os.environ["PATH"] = f"{tools / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["CARGO_HUSKY_DONT_INSTALL_HOOKS"] = "true"
    # Printing backtraces would slow the peers, which leave the variable as it is.
    os.environ.pop("RUST_BACKTRACE", None)
    with tempfile.TemporaryDirectory(prefix="mutest-bench-") as temporary:
        measure_all(options, peer_names, Path(options.home or temporary).resolve())


if __name__ == "__main__":
    main()
