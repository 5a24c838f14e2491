"""Runs mutest, and reads its report."""

import json
from pathlib import Path
from typing import Any

from measure import Cost, succeed
from peers import JOBS, SCORED, Result

CARGO_TEST = ["cargo", "test"]
MUTEST = ["cargo-mutest", *JOBS]


def named(files: list[str]) -> list[str]:
    return [word for file in files for word in ["--file", file]]


def report(folder: Path) -> Any:
    return json.loads((folder / "target/mutest/report/report.json").read_text())


def mutants(stryker: Any) -> list[Any]:
    return [mutant for file in stryker["files"].values() for mutant in file["mutants"]]


def run(folder: Path, flags: list[str]) -> Cost:
    """Survivors end a run with 2, which is no failure here."""
    return succeed(MUTEST + flags, folder, (0, 2))


def ours(folder: Path, flags: list[str]) -> Result:
    cost = run(folder, flags)
    verdicts = sum(mutant["status"] in SCORED for mutant in mutants(report(folder)))
    return Result(cost.seconds, verdicts, cost.peak_mb, cost.stolen)
