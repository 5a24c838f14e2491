"""Measures of mutest alone. Each prints one or more rows."""

import json
import re
import statistics
from pathlib import Path

import works
from measure import measure, succeed
from runs import CARGO_TEST, MUTEST, mutants, named, ours, report
from tables import row
from works import WORKS


def cold(home: Path) -> None:
    folder = home / "cold"
    works.prepare(WORKS[0], folder)
    cost = measure(MUTEST + named(WORKS[0].files), folder, 600, {"XDG_CACHE_HOME": str(home / "empty-cache")})
    row("totp-rs, the first run after installing", f"{cost.seconds:.1f} s, {cost.processor_seconds:.1f} s of CPU")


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
    """The two alternate, so that a change in the machine's load meets both."""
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


EXTRAS = {extra.__name__: extra for extra in [cold, hot_loops, endless, scale, rebuild]}
