// A report from the real binary, and a browser to read it in.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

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

pub fn op(אורך: u32, רוחב: u32) -> bool {
    אורך >= רוחב
}

pub fn comparator(text: &str) -> bool {
    text.starts_with('\`') || text == "\`a\` or \`b"
}

pub struct Version(pub u8);

impl Version {
    pub fn long(&self) -> bool {
        self.0 != 200
${"            // This line is the same in the mutant.\n".repeat(40)}            && self.0 != 201
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if self.0 > 0 { "stable" } else { "new" })
    }
}

impl std::fmt::Binary for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if self.0 > 0 { "1" } else { "0" })
    }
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

const binary = process.env.MUTEST_BIN ?? fileURLToPath(new URL("../../target/debug/cargo-mutest", import.meta.url));

/** Writes a project to a temporary folder, and returns its root. @param {Record<string, string>} files */
function writeProject(files) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "mutest web's "));
  process.on("exit", () => fs.rmSync(root, { recursive: true, force: true }));
  fs.mkdirSync(path.join(root, "src"));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(root, name), text);
  return root;
}

/** Interrupts a run while its only test waits, and gives the address of its page. */
export async function interruptedPage() {
  const library = `pub fn is_adult(age: u32) -> bool { age >= 18 }
    #[test] fn waits() { is_adult(1); std::thread::sleep(std::time::Duration::from_secs(20)); }`;
  const root = writeProject({ "Cargo.toml": PROJECT["Cargo.toml"], "src/lib.rs": library });
  const run = spawn(binary, ["mutest", "--file", "src/lib.rs", "--lib", "--output", "report"], { cwd: root });
  run.stderr.on("data", (text) => text.includes("Running") && run.kill("SIGINT"));
  const [code] = await once(run, "exit");
  assert.equal(code, 130);
  return pageUrl(path.join(root, "report"));
}

/**
 * Runs mutest on a small crate with killed, surviving and uncovered mutants.
 * @returns {{binary: string, root: string, folder: string, report: any, mutants: any[]}} Each of `mutants` also has its `path`.
 */
export function runMutest() {
  const root = writeProject(PROJECT);
  const folder = path.join(root, "report");
  const manifest = path.join(root, "Cargo.toml");
  const args = ["mutest", "--manifest-path", manifest, "--file", "src/**/*.rs", "--output", folder];
  args.push("--min-score", "90");
  const run = spawnSync(binary, args, { encoding: "utf8" });
  assert.ok(!run.error, `cannot run ${binary} (${run.error?.code}); build it, or set MUTEST_BIN`);
  assert.equal(run.status, 2, `${binary} should find survivors:\n${run.stdout}${run.stderr}`);

  const report = JSON.parse(fs.readFileSync(path.join(folder, "report.json"), "utf8"));
  const mutants = Object.entries(report.files).flatMap(([path, file]) =>
    file.mutants.map((mutant) => ({ ...mutant, path })),
  );
  return { binary, root, folder, report, mutants };
}

/** @type {(folder: string) => string} */
export const pageUrl = (folder) => pathToFileURL(path.resolve(folder, "index.html")).href;

/** @type {(variable: string, names: string[]) => string} */
function findBrowser(variable, names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = process.env[variable] ?? candidates.find((file) => fs.existsSync(file));
  assert.ok(found, `there is no ${names[0]} on PATH; install it, or set ${variable} to its path`);
  return found;
}

export const launchChromium = () =>
  chromium.launch({ executablePath: findBrowser("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]) });

// This channel drives an ordinary Firefox. The version of Playwright is pinned, since later ones
// send commands that Firefox ESR lacks.
export const launchFirefox = () =>
  firefox.launch({ channel: "moz-firefox", executablePath: findBrowser("FIREFOX", ["firefox", "firefox-esr"]) });

/** @typedef {import("playwright-core").Page} Page */

/**
 * Starts both browsers, and gives a function that declares a test of the page in each.
 * Such a test also fails on any request, console error or dialog.
 * @param {string} folder
 * @returns {Promise<(name: string, hash: string, check: (page: Page) => Promise<void>) => void>}
 */
export async function pageTests(folder) {
  const browsers = { Chromium: await launchChromium(), Firefox: await launchFirefox() };
  after(() => Promise.all(Object.values(browsers).map((browser) => browser.close())));
  const url = pageUrl(folder);
  const pages = new Map();
  const trouble = [];
  for (const [brand, browser] of Object.entries(browsers)) {
    const page = await browser.newPage();
    page.on("request", (request) => /^(file|data):/.test(request.url()) || trouble.push(request.url()));
    page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("dialog", (dialog) => {
      trouble.push(`dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    pages.set(brand, page);
  }
  return (name, hash, check) => {
    for (const [brand, page] of pages) {
      test(`${name} (${brand})`, async () => {
        await page.goto("about:blank");
        await page.setViewportSize({ width: 1280, height: 720 });
        await page.goto(url + hash);
        await check(page);
        assert.deepEqual(trouble.splice(0), []);
      });
    }
  };
}
