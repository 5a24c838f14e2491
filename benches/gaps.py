#!/usr/bin/env python3
"""Counts the known gaps in a crate's tests that mutest reveals.

Each module of the crate has tests that miss one thing, and the feature `strong` adds the missing test. A gap is
revealed if its module has a mutant that is undetected without the feature and detected with it.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

DETECTED = {"Killed", "Timeout"}
UNDETECTED = {"Survived", "NoCoverage"}


@dataclass
class Mutant:
    module: str
    operator: str
    status: str


def run(binary: str, crate: Path, arguments: list[str]) -> dict[str, Mutant]:
    """The mutants of one run, by id."""
    command = [binary, "mutest", "--file", "src/**/*.rs", *arguments]
    ended = subprocess.run(command, cwd=crate, capture_output=True, text=True, check=False)
    if ended.returncode not in (0, 2):
        sys.exit(f"`{' '.join(command)}` ended with {ended.returncode}:\n{ended.stderr}")
    report = json.loads((crate / "target/mutest/report/report.json").read_text())
    return {
        mutant["id"]: Mutant(Path(path).stem, mutant["mutatorName"], mutant["status"])
        for path, file in report["files"].items()
        for mutant in file["mutants"]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crate", type=Path, help="a crate with one gap in each file of src but lib.rs")
    parser.add_argument("--binary", default="cargo-mutest")
    parser.add_argument("--operator", help="passed on to mutest")
    parser.add_argument("--total-only", action="store_true", help="name no module, so that the set stays unseen")
    options = parser.parse_args()
    arguments = ["--operator", options.operator] if options.operator else []
    with tempfile.TemporaryDirectory() as folder:
        crate = Path(shutil.copytree(options.crate, Path(folder) / "gaps", ignore=shutil.ignore_patterns("target")))
        weak = run(options.binary, crate, arguments)
        strong = run(options.binary, crate, [*arguments, "--features", "strong"])
    modules = sorted(path.stem for path in (options.crate / "src").glob("*.rs") if path.name != "lib.rs")
    revealing: dict[str, set[str]] = {module: set() for module in modules}
    for key, mutant in weak.items():
        if mutant.status in UNDETECTED and key in strong and strong[key].status in DETECTED:
            revealing.setdefault(mutant.module, set()).add(mutant.operator)
    if not options.total_only:
        for module in modules:
            print(f"{module:40} {', '.join(sorted(revealing[module])) or '-'}")
    undetected = sum(mutant.status in UNDETECTED for mutant in weak.values())
    revealed = sum(bool(revealing[module]) for module in modules)
    print(f"{revealed} of {len(modules)} gaps revealed; {undetected} of {len(weak)} mutants undetected")


if __name__ == "__main__":
    main()
