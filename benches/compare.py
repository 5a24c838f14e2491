#!/usr/bin/env python3
"""Measures mutest beside cargo-mutants and cargo-gamma, and prints the tables of docs/figures.md."""

import argparse
import json
import os
import re
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

import peers
import works
from measure import measure, succeed
from peers import JOBS, SCORED, VERSIONS, Result
from works import REPOSITORY, WORKS, Work

CARGO_TEST = ["cargo", "test"]
MUTEST = ["cargo-mutest", *JOBS]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    print("|---" * len(headings) + "|")


def named(files: list[str]) -> list[str]:
    return [word for file in files for word in ["--file", file]]


def report(folder: Path) -> Any:
    return json.loads((folder / "target/mutest/report/report.json").read_text())


def mutants(stryker: Any) -> list[Any]:
    return [mutant for file in stryker["files"].values() for mutant in file["mutants"]]


def ours(folder: Path, flags: list[str]) -> Result:
    cost = succeed(MUTEST + flags, folder, (0, 2))
    verdicts = sum(mutant["status"] in SCORED for mutant in mutants(report(folder)))
    return Result(cost.seconds, verdicts, cost.peak_mb, cost.stolen)


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    if old not in text:
        raise SystemExit(f"{path} has no `{old}` to edit")
    path.write_text(text.replace(old, new, 1))


def compare(chosen: list[Work], home: Path, names: list[str], kept: Path, reuse: bool) -> None:
    table("Work", "Tool", "Seconds", "Verdicts", "Verdicts a second", "Peak MB", "Stolen", "Our rate over theirs")
    ratios: dict[str, list[float]] = {name: [] for name in names}
    phases: list[list[str]] = []
    repeats: list[list[str]] = []
    for work in chosen:
        folder, files = home / work.name, named(work.files)
        works.prepare(work, folder)
        results = {"mutest": ours(folder, files)}
        phases.append([work.name] + [f"{seconds:.2f}" for _, seconds in report(folder)["mutest"]["phases"]])
        again = ours(folder, files).seconds
        trace = dict(report(folder)["mutest"]["phases"])["trace"]
        edit(folder / work.files[0], *work.edit)
        tested = succeed(CARGO_TEST, folder)
        plain, tests = tested.seconds, sum(map(float, re.findall(r"finished in ([\d.]+)s", tested.output)))
        since = ours(folder, [*files, "--since", "HEAD"]).seconds
        succeed(["git", "checkout", "-q", "."], folder)
        succeed([*CARGO_TEST, "--no-run"], folder)
        times = [results["mutest"].seconds, again, since]
        repeats.append([work.name, f"{plain:.1f} s", *(f"{time:.1f} s, {time / plain:.1f}×" for time in times)])
        repeats[-1].append(f"{trace:.2f} s over {tests:.2f} s")
        results |= {name: peers.result(name, work, folder, kept, reuse) for name in names}
        for name, result in results.items():
            ratio = ""
            if name in ratios and result.verdicts:
                ratios[name].append(results["mutest"].rate / result.rate)
                ratio = f"{ratios[name][-1]:.1f}×"
            seconds = f"{result.seconds:.1f}" + (
                f", from 1/{work.shares}" if name in ratios and work.shares > 1 else ""
            )
            row(
                work.name,
                name,
                seconds,
                result.verdicts,
                f"{result.rate:.2f}",
                f"{result.peak_mb:.0f}",
                f"{result.stolen:.0%}",
                ratio,
            )
    for name, found in ratios.items():
        if found:
            row(f"geometric mean of {len(found)}", name, "", "", "", "", "", f"{statistics.geometric_mean(found):.1f}×")
    table("Work", "Prepare", "Build", "Doctests", "Trace", "Mutants")
    for cells in phases:
        row(*cells)
    table(
        "Work",
        "`cargo test` after an edit",
        "A first run",
        "A second run",
        "`--since HEAD` after that edit",
        "Its trace over the plain tests",
    )
    for cells in repeats:
        row(*cells)


def cold(home: Path) -> None:
    folder = home / "cold"
    works.prepare(WORKS[0], folder)
    cost = measure(MUTEST + named(WORKS[0].files), folder, 600, {"XDG_CACHE_HOME": str(home / "empty-cache")})
    row("totp-rs, the first run after installing", f"{cost.seconds:.1f} s")


def hot_loops(home: Path) -> None:
    folder = home / "strsim"
    works.download("strsim", "0.11.1", folder)
    for name in ["levenshtein", "jaro", "osa_distance", "damerau_levenshtein"]:
        test = f'#[test] fn hot() {{ strsim::{name}(&"kitten".repeat(400), &"sitting".repeat(400)); }}'
        works.write(folder, {"tests/hot.rs": test})
        listed = json.loads(succeed(MUTEST + ["list", "--json", "--file", "src"], folder).output.splitlines()[-1])
        idle = next(m["id"] for m in mutants(listed) if m["function"] == "generic_hamming" and m["status"] == "Pending")
        commands = [CARGO_TEST + ["--test", "hot"], MUTEST + ["--file", "src", "test", idle, "--test", "hot"]]
        plain, switched = (
            min(float(re.findall(r"finished in ([\d.]+)s", succeed(command, folder).output)[-1]) for _ in range(3))
            for command in commands
        )
        row(f"strsim's `{name}` in a hot loop, instrumented over plain", f"{switched / plain:.2f}×")


def endless(home: Path) -> None:
    code = "pub fn count(n: u32) { let mut i = 0; while i < n { i += 1; } }\n#[test] fn counts() { count(3) }"
    folder = works.write(home / "endless", {"Cargo.toml": works.manifest("endless", "[workspace]"), "src/lib.rs": code})
    ours(folder, ["--file", "src", "--operator", "statement"])
    statuses = [mutant["status"] for mutant in mutants(report(folder))]
    row(
        f"a mutant that never ends ({', '.join(statuses)})",
        f"{dict(report(folder)['mutest']['phases'])['mutants']:.2f} s",
    )


def scale(home: Path) -> None:
    for modules in [4, 40]:
        folder = works.generated(home / f"scale{modules}", modules)
        succeed(CARGO_TEST, folder)
        cost = succeed(MUTEST + ["--file", "src"], folder, (0, 2))
        count = len(mutants(report(folder)))
        row(f"a generated crate, {count} mutants", f"{cost.seconds:.1f} s, the runner {cost.own_peak_mb:.0f} MB")


def rebuild(home: Path) -> None:
    """The two take turns, so that a change in the machine's load meets both."""
    folders = [home / "bare", home / "annotated"]
    for folder in folders:
        works.download("semver", "1.0.28", folder)
        works.add_runtime(folder)
    for name in ["src/eval.rs", "src/parse.rs"]:
        path = folders[1] / name
        path.write_text(
            re.sub(r"^((pub\S* )?fn|impl) ", r"#[mutest_runtime::mutate] \1 ", path.read_text(), flags=re.MULTILINE)
        )
    times: list[list[float]] = [[], []]
    for turn in range(16):
        for folder, own in zip(folders, times):
            with (folder / "src/eval.rs").open("a") as file:
                file.write(f"// {turn}\n")
            own.append(succeed(["cargo", "test", "--no-run"], folder).seconds)
    bare, annotated = (statistics.median(own[1:]) for own in times)
    row("an ordinary rebuild of semver's tests, two files annotated over none", f"{annotated / bare:.3f}×")


def main() -> None:
    extras = {extra.__name__: extra for extra in [cold, hot_loops, endless, scale, rebuild]}
    everything = [work.name for work in WORKS] + list(extras)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=everything, default=everything, help="measure only these")
    parser.add_argument("--reuse-peers", action="store_true", help="take the peers' results from the last run")
    parser.add_argument("--no-peers", action="store_true", help="measure mutest alone")
    parser.add_argument("--tools", type=Path, default=REPOSITORY / "target/bench", help="where the tools are installed")
    options = parser.parse_args()

    names = [] if options.no_peers else list(VERSIONS)
    install = ["cargo", "install", "--locked", "--root", str(options.tools.resolve())]
    for source in [["--force", "--path", "cargo-mutest"]] + [[f"{name}@{VERSIONS[name]}"] for name in names]:
        succeed(install + source, REPOSITORY)
    os.environ["PATH"] = f"{options.tools.resolve() / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["CARGO_HUSKY_DONT_INSTALL_HOOKS"] = "true"
    # Printing backtraces would slow the peers, which leave the variable as it is.
    os.environ.pop("RUST_BACKTRACE", None)
    home = Path(tempfile.mkdtemp(prefix="mutest-bench-"))
    try:
        # The switch is compiled once for each toolchain; `cold` measures that.
        ours(works.generated(home / "warm", 1), ["--file", "src"])
        compare([work for work in WORKS if work.name in options.only], home, names, options.tools, options.reuse_peers)
        table("Measure", "Result")
        for name, extra in extras.items():
            if name in options.only:
                extra(home)
    finally:
        shutil.rmtree(home)


if __name__ == "__main__":
    main()
