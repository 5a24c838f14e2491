"""What the build and `--since` cost on projects that are too large for the peers."""

import json
from pathlib import Path

import works
from measure import succeed
from runs import CARGO_TEST, MUTEST, mutants, named, run
from tables import row, table
from works import Work


def plain_build(folder: Path) -> float:
    """The processor time for the workspace's own crates. mutest's build finds the dependencies compiled too."""
    succeed(["cargo", "clean", "--workspace"], folder)
    return succeed([*CARGO_TEST, "--no-run"], folder).processor_seconds


def measure_large(chosen: list[Work], home: Path) -> None:
    table(
        "Work",
        "Mutants",
        "CPU of a plain build",
        "CPU of ours",
        "`cargo test` after an edit",
        "`--since HEAD` after that edit",
    )
    for work in chosen:
        folder = home / work.name
        files = named(work.files)
        works.prepare(work, folder)
        plain = plain_build(folder)
        listed = succeed([*MUTEST, "list", "--json", *files], folder)
        build = listed.processor_seconds
        count = len(mutants(json.loads(listed.output.splitlines()[-1])))

        # A user who runs `--since` has done so before, so the build of another small change is there.
        works.make_edit(work, folder)
        run(folder, [*files, "--since", "HEAD"])
        succeed([*CARGO_TEST, "--no-run"], folder)
        works.reverse_edit(folder)
        tested = succeed(CARGO_TEST, folder).seconds
        since = run(folder, [*files, "--since", "HEAD"]).seconds
        works.restore(folder)
        row(
            work.name,
            count,
            f"{plain:.1f} s",
            f"{build:.1f} s, {build / plain:.1f}×",
            f"{tested:.1f} s",
            f"{since:.1f} s, {since / tested:.1f}×",
        )
