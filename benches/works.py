"""The projects that the benchmark measures. Published crates are downloaded, the others are written."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import succeed

REPOSITORY = Path(__file__).resolve().parent.parent
RUNTIME = f'mutest-runtime = {{ path = "{REPOSITORY}/mutest-runtime" }}'
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]


@dataclass
class Work:
    name: str
    files: list[str]
    edit: tuple[str, str]
    """A change to one line of the first file, which alters no behaviour."""
    version: str | None = None
    shares: int = 1
    """A peer tries one share of this many."""
    source: Path | None = None
    """The folder of a project that is not published."""


WORKS = [
    Work(
        "totp-rs",
        ["src/lib.rs"],
        ("self.step - (system_time() % self.step)", "self.step - system_time() % self.step"),
        "6.0.0",
    ),
    Work("rusty-money", ["src/money.rs"], ("if shares.is_empty() {", "if shares.len() == 0 {"), "0.5.1", 6),
    Work("semver", ["src/eval.rs", "src/parse.rs"], ("ver.major != cmp.major", "cmp.major != ver.major"), "1.0.28", 10),
    Work("bcrypt", ["src/lib.rs"], ("raw_parts.len() != 3", "3 != raw_parts.len()"), "0.17.1", 3),
    Work("heavy", ["shop/src/auth.rs", "shop/src/pricing.rs"], ("age >= 18", "18 <= age")),
    Work("fastrand", ["src/lib.rs"], ("if base == 0 {", "if 0 == base {"), "2.3.0", 24),
    Work("async-channel", ["src/lib.rs"], ("|count| if count == 0 {", "|count| if 0 == count {"), "2.5.0", 16),
    Work("hexyl", ["src/lib.rs"], ("if self.0 == 0x00 {", "if 0x00 == self.0 {"), "0.16.0", 12),
]

# The peers would take hours on these.
LARGE_WORKS = [
    Work(
        "regex-syntax",
        ["src/utf8.rs", "src"],
        ("self.start <= b && b <= self.end", "b <= self.end && self.start <= b"),
        "0.8.8",
    ),
    Work(
        "ripgrep",
        ["crates/core/flags/hiargs.rs", "crates/core"],
        ("if self.threads == 1 {", "if 1 == self.threads {"),
        "15.2.0",
    ),
]


def billing(source: Path) -> Work:
    files = ["domain/src/auth.rs", "domain/src", "api/src"]
    return Work("billing", files, ("session.tenant != tenant", "tenant != session.tenant"), source=source)


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def manifest(name: str, rest: str) -> str:
    return f'[package]\nname = "{name}"\nedition = "2024"\n{rest}\n'


def download(name: str, version: str | None, folder: Path) -> str:
    """Unpacks that version of a published crate, or else its newest. Returns the version."""
    wanted = f"{name}@{version}" if version else name
    # Within a workspace, cargo would prefer the version that is locked there.
    with tempfile.TemporaryDirectory() as empty:
        described = subprocess.check_output(["cargo", "info", "-q", wanted], cwd=empty, text=True)
    found: str = re.findall(r"^version: (\S+)", described, re.MULTILINE)[0]
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    shutil.copytree(next(cargo_home.glob(f"registry/src/*/{name}-{found}")), folder)
    if "[workspace]" not in (folder / "Cargo.toml").read_text():
        with (folder / "Cargo.toml").open("a") as file:
            file.write("\n[workspace]\n")
    return found


def add_runtime(folder: Path) -> None:
    succeed(["cargo", "add", "mutest-runtime", "--path", str(REPOSITORY / "mutest-runtime")], folder)


def heavy(folder: Path) -> None:
    """The shop, as one member of a workspace with the dependencies of a web service."""
    shutil.copytree(REPOSITORY / "examples/shop/src", folder / "shop/src")
    service = 'tokio = { version = "1", features = ["full"] }\naxum = "0.8"\nregex = "1"\nserde_json = "1"'
    write(
        folder,
        {
            "Cargo.toml": '[workspace]\nmembers = ["shop", "service"]\nresolver = "3"\n',
            "shop/Cargo.toml": manifest("shop", f"[dependencies]\n{RUNTIME}\n{service}"),
            "service/Cargo.toml": manifest("service", f'[dependencies]\nshop.path = "../shop"\n{service}'),
            "service/src/lib.rs": "#[tokio::test]\nasync fn admits() { assert!(shop::auth::is_adult(30)); }\n",
        },
    )


def generated(folder: Path, modules: int, attribute: str = "") -> Path:
    """Modules of ten functions, each with its test, and about 250 mutants a module."""
    files = {"Cargo.toml": manifest("generated", f"[workspace]\n[dependencies]\n{RUNTIME}")}
    files["src/lib.rs"] = "".join(f"pub mod m{module};\n" for module in range(modules))
    function = """{attribute}
pub fn fee{n}(amount: i64, member: bool) -> i64 {{
    let rate = if member && amount >= {n}00 {{ 2 }} else {{ 5 }};
    (amount * rate / 100 + {n}).min(9000)
}}
#[test]
fn test{n}() {{
    assert_eq!([fee{n}({n}00, true), fee{n}({n}00, false), fee{n}(0, true)], [{n} * 3, {n} * 6, {n}]);
}}
"""
    for module in range(modules):
        numbers = range(10 * module + 1, 10 * module + 11)
        files[f"src/m{module}.rs"] = "".join(function.format(n=n, attribute=attribute) for n in numbers)
    return write(folder, files)


def copy_project(source: Path, folder: Path) -> None:
    """Its manifest may say `PROJECT` for the path of this repository."""
    shutil.copytree(source, folder, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("target", ".git"))
    path = folder / "Cargo.toml"
    path.write_text(path.read_text().replace("PROJECT", str(REPOSITORY)))


def create(work: Work, folder: Path) -> None:
    if work.source:
        copy_project(work.source, folder)
    elif work.version:
        download(work.name, work.version, folder)
    else:
        heavy(folder)
    write(folder, {".gitignore": "target\nmutants.out*\n"})
    succeed(["cargo", "fetch"], folder)
    for arguments in [["init", "-q"], ["add", "."], ["commit", "-qm", "start"], ["tag", "start"]]:
        succeed([*GIT, *arguments], folder)


def prepare(work: Work, folder: Path) -> None:
    """Leaves it committed, with its ordinary tests built, and with nothing that an earlier run of mutest made."""
    if (folder / "target/mutest").exists():
        shutil.rmtree(folder)
    if not folder.exists():
        create(work, folder)
    restore(folder)


def make_edit(work: Work, folder: Path) -> None:
    path = folder / work.files[0]
    old, new = work.edit
    text = path.read_text()
    if old not in text:
        raise SystemExit(f"{path} has no `{old}` to edit")
    path.write_text(text.replace(old, new, 1))


def reverse_edit(folder: Path) -> None:
    """Commits the edit and undoes it, which makes a second change to the same line."""
    succeed([*GIT, "commit", "-qam", "edit"], folder)
    succeed([*GIT, "checkout", "-q", "start", "--", "."], folder)


def restore(folder: Path) -> None:
    succeed([*GIT, "reset", "-q", "--hard", "start"], folder)
    succeed(["cargo", "test", "--no-run"], folder)
