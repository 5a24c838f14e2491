// A report from the real binary, and a browser to read it in.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** Text that would run, or hide the rest of the page, if it were read as HTML. */
export const HOSTILE = "</script><img src=x onerror=alert(1)><!-- <script>";

/** A path that needs escaping both in HTML and in a link. */
export const ODD_PATH = "src/a&amp; #%+é.rs";

const LIBRARY = `//! ${HOSTILE}

#[path = "${path.posix.basename(ODD_PATH)}"]
pub mod odd;

/* outer /* inner */ still a comment \u2028 on one line */
pub fn is_adult(age: u32) -> bool {
    let _crabs = "🦀🦀"; age >= 18
}

pub fn untested(text: &str) -> bool {
    text == "${HOSTILE}"
}

#[test]
fn adults_and_children() {
    assert!(is_adult(25));
    assert!(!is_adult(16));
}

#[test]
fn sums() {
    assert_eq!(odd::sum(2, 3), 5);
}
`;

const PROJECT = {
  "Cargo.toml": '[package]\nname = "web"\nversion = "0.0.0"\nedition = "2021"\n\n[workspace]\n',
  "src/lib.rs": LIBRARY,
  [ODD_PATH]: "pub fn sum(a: u32, b: u32) -> u32 {\r\n    a + b\r\n}\r\n",
};

/**
 * Runs mutest on a small crate with killed, surviving and uncovered mutants.
 * @returns {{folder: string, report: any, mutants: any[]}} Each of `mutants` also has its `path`.
 */
export function runMutest() {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "mutest-web-"));
  process.on("exit", () => fs.rmSync(root, { recursive: true, force: true }));
  fs.mkdirSync(path.join(root, "src"));
  for (const [name, text] of Object.entries(PROJECT)) fs.writeFileSync(path.join(root, name), text);

  const built = fileURLToPath(new URL("../../target/debug/cargo-mutest", import.meta.url));
  const binary = process.env.MUTEST_BIN ?? built;
  const folder = path.join(root, "report");
  const manifest = path.join(root, "Cargo.toml");
  const args = ["mutest", "--manifest-path", manifest, "--file", "src/**/*.rs", "--output", folder];
  const run = spawnSync(binary, args, { encoding: "utf8" });
  assert.ok(!run.error, `cannot run ${binary} (${run.error?.code}); build it, or set MUTEST_BIN`);
  assert.equal(run.status, 2, `${binary} should find survivors:\n${run.stdout}${run.stderr}`);

  const report = JSON.parse(fs.readFileSync(path.join(folder, "report.json"), "utf8"));
  const mutants = Object.entries(report.files).flatMap(([path, file]) =>
    file.mutants.map((mutant) => ({ ...mutant, path })),
  );
  return { folder, report, mutants };
}

/** @type {(folder: string) => string} */
export const pageUrl = (folder) => pathToFileURL(path.resolve(folder, "index.html")).href;

/** @returns {Promise<import("playwright-core").Browser>} */
export function launchChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((file) => fs.existsSync(file));
  assert.ok(executablePath, "there is no chromium on PATH; install it, or set CHROMIUM to its path");
  return chromium.launch({ executablePath });
}
