#!/usr/bin/env python3
"""Runs a shard of each of some published crates under limits, verifies a sample, and prints what went wrong."""

import argparse
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import works
from measure import measure

LINES_FOR_A_SHARD = 200
OTHER_KINDS = ("test", "bench", "example", "custom-build")
FINE = ("ran", "its own tests fail", "its own tests are too slow", "it has no mutants")


@dataclass
class Outcome:
    crate: str
    end: str
    seconds: float = 0
    mutants: int = 0
    runtime_errors: int = 0
    verified: int = 0
    differences: int = 0


def product_files(folder: Path) -> list[Path]:
    """The Rust files in the folders of the crate's library and binaries, but for those of its other targets."""
    command = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    metadata = json.loads(subprocess.check_output(command, cwd=folder))
    product_folders: set[Path] = set()
    other_folders = {Path(metadata["target_directory"])}
    for package in metadata["packages"]:
        for target in package["targets"]:
            folders = other_folders if target["kind"][0] in OTHER_KINDS else product_folders
            folders.add(Path(target["src_path"]).parent)
    # A build script or a test may lie beside the library, or in a folder around it.
    left_out = {other for other in other_folders if not any(own.is_relative_to(other) for own in product_folders)}
    paths = {path for own in product_folders for path in own.rglob("*.rs")}
    return sorted(path for path in paths if left_out.isdisjoint(path.parents))


def survey(crate: str, folder: Path, options: argparse.Namespace) -> tuple[Outcome, str]:
    """Also gives the output that explains the outcome."""
    name, _, version = crate.partition("@")
    shutil.rmtree(folder, ignore_errors=True)
    crate = f"{name}@{works.download(name, version or None, folder)}"
    built = measure(["cargo", "test", "--no-run"], folder, options.limit)
    own = built if built.code != 0 else measure(["cargo", "test"], folder, options.own_limit)
    if own.code != 0:
        return Outcome(crate, FINE[2] if own.stopped else FINE[1]), own.output
    paths = product_files(folder)
    lines = sum(len(path.read_bytes().splitlines()) for path in paths)
    shard = f"0/{1 + lines // LINES_FOR_A_SHARD}"
    files = [f"--file={path.relative_to(folder)}" for path in paths]
    run = measure([options.mutest, *files, "--shard", shard], folder, options.limit)
    if "the chosen code has no mutants" in run.output:
        return Outcome(crate, FINE[3]), run.output
    if run.code not in (0, 2) and "without a verdict" not in run.output:
        return Outcome(crate, "stopped at the limit" if run.stopped else f"exit {run.code}", run.seconds), run.output
    report = json.loads((folder / "target/mutest/report/report.json").read_text())
    statuses = Counter(mutant["status"] for file in report["files"].values() for mutant in file["mutants"])
    check = measure([options.mutest, "verify", "--sample", str(options.sample)], folder, options.limit)
    counts = re.search(r"^verified (\d+) mutants?: (\d+) difference", check.output, re.MULTILINE)
    end = "ran" if counts else "verify did not end"
    verified, differences = map(int, counts.groups()) if counts else (0, 0)
    outcome = Outcome(crate, end, run.seconds, statuses.total(), statuses["RuntimeError"], verified, differences)
    return outcome, run.output + check.output


def is_fine(outcome: Outcome) -> bool:
    return outcome.end in FINE and not outcome.runtime_errors and not outcome.differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", nargs="?", type=Path, default=Path(__file__).with_name("crates.txt"))
    parser.add_argument("--mutest", default="cargo-mutest", help="the binary")
    parser.add_argument("--home", type=Path, required=True, help="outside any workspace; what was fine there is kept")
    parser.add_argument("--sample", type=int, default=5, help="verdicts to verify in each crate")
    parser.add_argument("--limit", type=float, default=600, help="seconds for each command")
    parser.add_argument("--own-limit", type=float, default=60, help="seconds for a crate's own tests")
    options = parser.parse_args()
    home = options.home.resolve()
    home.mkdir(parents=True, exist_ok=True)
    os.environ |= {"CARGO_BUILD_BUILD_DIR": str(home / "build"), "CARGO_HUSKY_DONT_INSTALL_HOOKS": "true"}

    outcomes = []
    for crate in re.sub(r"#.*", "", options.list.read_text()).split():
        folder = home / crate.partition("@")[0]
        kept = folder.with_suffix(".json")
        outcome = Outcome(**json.loads(kept.read_text())) if kept.exists() else None
        if outcome is None or not is_fine(outcome):
            try:
                outcome, output = survey(crate, folder, options)
            except subprocess.CalledProcessError as error:
                outcome, output = Outcome(crate, "cannot be downloaded"), str(error)
            kept.write_text(json.dumps(asdict(outcome)))
            folder.with_suffix(".log").write_text(output)
        if is_fine(outcome):
            shutil.rmtree(folder, ignore_errors=True)
        print(outcome, flush=True)
        outcomes.append(outcome)
    print(dict(Counter(outcome.end for outcome in outcomes)))
    for field in ["mutants", "runtime_errors", "verified", "differences"]:
        print(field, sum(getattr(outcome, field) for outcome in outcomes))
    raise SystemExit(not all(map(is_fine, outcomes)))


if __name__ == "__main__":
    main()
