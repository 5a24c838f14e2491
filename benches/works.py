"""The projects that the benchmark measures. Published crates are downloaded, the others are written."""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import succeed

REPOSITORY = Path(__file__).resolve().parent.parent
RUNTIME = f'mutest-runtime = {{ path = "{REPOSITORY}/mutest-runtime" }}'


@dataclass
class Work:
    name: str
    files: list[str]
    edit: tuple[str, str]
    """A change to one line of the first file, which alters no behaviour."""
    version: str | None = None
    shares: int = 1
    """A peer tries one share of this many."""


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


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def manifest(name: str, rest: str) -> str:
    return f'[package]\nname = "{name}"\nedition = "2024"\n{rest}\n'


def download(name: str, version: str | None, folder: Path) -> str:
    """Cargo fetches it, or else its newest, as the dependency of an empty package. Returns the version."""
    wanted = f"={version}" if version else "*"
    with tempfile.TemporaryDirectory() as empty:
        needs = f'[workspace]\n[dependencies]\n{name} = "{wanted}"'
        write(Path(empty), {"Cargo.toml": manifest("empty", needs), "src/lib.rs": ""})
        listed = subprocess.run(
            ["cargo", "metadata", "-q", "--format-version=1"], cwd=empty, stdout=subprocess.PIPE, check=True
        )
    metadata = json.loads(listed.stdout)
    root = next(node for node in metadata["resolve"]["nodes"] if node["id"] == metadata["resolve"]["root"])
    package = next(package for package in metadata["packages"] if package["id"] in root["dependencies"])
    shutil.copytree(Path(package["manifest_path"]).parent, folder)
    if "[workspace]" not in (folder / "Cargo.toml").read_text():
        with (folder / "Cargo.toml").open("a") as file:
            file.write("\n[workspace]\n")
    return str(package["version"])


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


def prepare(work: Work, folder: Path) -> None:
    """Leaves it committed, with its ordinary tests built."""
    if work.version:
        download(work.name, work.version, folder)
    else:
        heavy(folder)
    write(folder, {".gitignore": "target\nmutants.out*\n"})
    succeed(["cargo", "test"], folder)
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for arguments in [["init", "-q"], ["add", "."], ["commit", "-qm", "start"]]:
        succeed(["git", *identity, *arguments], folder)
