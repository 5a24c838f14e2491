"""cargo-mutants and cargo-gamma. Where a whole run of theirs would take hours, both try the same share of their mutants."""

import json
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from measure import measure, read
from works import Work

VERSIONS = {"cargo-mutants": "27.1.0", "cargo-gamma": "0.4.0"}
SCORED = {"Killed", "Survived", "Timeout"}
JOBS = ["--jobs", "2"]
LIMIT = 3600
# A share this small holds a mutant or two, and so shows what a run costs before its mutants.
TINY_SHARE = 40


@dataclass
class Result:
    seconds: float
    verdicts: int
    peak_mb: float
    stolen: float

    @property
    def rate(self) -> float:
        return self.verdicts / self.seconds


def one_share(name: str, work: Work, folder: Path, shares: int) -> Result:
    flags = (
        [word for file in work.files for word in ["--file", file]] + JOBS + ([] if work.version else ["--workspace"])
    )
    with tempfile.TemporaryDirectory() as scratch:
        if name == "cargo-mutants":
            flags += ["--shard", f"0/{shares}", "--sharding", "round-robin"]
            cost = measure(["cargo", "mutants", *flags], folder, LIMIT, {"TMPDIR": scratch})
            lists = [read(folder / f"mutants.out/{kind}.txt") for kind in ["caught", "missed", "timeout"]]
            verdicts = sum(len(text.splitlines()) for text in lists)
        else:
            shutil.rmtree(folder / "target/cargo-gamma", ignore_errors=True)
            flags += ["--memory", "off", "--shard-count", str(shares), "--shard-index", "0"]
            cost = measure(["cargo", "gamma", "run", *flags], folder, LIMIT, {"XDG_CACHE_HOME": scratch})
            files = json.loads(read(folder / "target/cargo-gamma/gamma-report.json") or '{"files": {}}')["files"]
            verdicts = sum(mutant["status"] in SCORED for file in files.values() for mutant in file["mutants"])
    if cost.stopped:
        raise SystemExit(f"{name} was stopped on {work.name}; give that work more shares\n{cost.output}")
    return Result(cost.seconds, verdicts, cost.peak_mb, cost.stolen)


def whole(name: str, work: Work, folder: Path) -> Result:
    """From a share, the whole run with its build counted once."""
    share = one_share(name, work, folder, work.shares)
    if work.shares == 1:
        return share
    start = one_share(name, work, folder, TINY_SHARE * work.shares)
    if share.verdicts <= start.verdicts:
        raise SystemExit(f"{name} has too few mutants in {work.name}; give that work fewer shares")
    each = max(0.0, share.seconds - start.seconds) / (share.verdicts - start.verdicts)
    verdicts = share.verdicts * work.shares
    return Result(share.seconds + each * (verdicts - share.verdicts), verdicts, share.peak_mb, share.stolen)


def result(name: str, work: Work, folder: Path, kept: Path, reuse: bool) -> Result:
    path = kept / f"{name}-{work.name}.json"
    if not (reuse and path.exists()):
        path.write_text(json.dumps(asdict(whole(name, work, folder))))
    return Result(**json.loads(path.read_text()))
