// The commands and the scope on the pages of a narrowed run and of the latest results.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { launchChromium, pageUrl, runMutest } from "./support.mjs";

const { binary, root, folder, mutants } = runMutest();
const boundary = mutants.find((it) => it.function === "is_adult" && it.description === "replace `>=` with `>`");
const browser = await launchChromium();
after(() => browser.close());
const page = await browser.newPage();

/** Runs a line in a shell, in a folder that is not the project's. @param {string} line */
function paste(line) {
  const env = { ...process.env, PATH: `${path.dirname(binary)}${path.delimiter}${process.env.PATH}` };
  const { status, stdout, stderr } = spawnSync("sh", ["-c", line], { cwd: os.tmpdir(), env, encoding: "utf8" });
  assert.ok(status === 0 || status === 2, `${line}\n${stdout}${stderr}`);
  return stdout;
}

const mutest = (/** @type {string} */ words) =>
  paste(`cargo mutest --manifest-path "${root}/Cargo.toml" --output "${folder}" ${words}`);
const offered = (/** @type {string} */ name) => page.getByRole("group", { name }).locator("> :is(code, pre)").textContent();

test("a narrowed run is not green, and names its scope and the overall score", async () => {
  mutest("--file src --function sum");
  await page.goto(pageUrl(folder));
  assert.equal(await page.locator("#score.unscored").textContent(), "100.0%of a part");
  assert.match(await page.locator("#context").textContent(), /narrowed by --function sum, on web.*overall: \d\d?\.\d%/);
});

test("a card offers its test, and commands that work from any folder", async () => {
  mutest(`--id ${boundary.id}`);
  mutest("suggest");
  mutest("report");
  await page.goto(`${pageUrl(folder).replace("index", "standing")}#${boundary.id}`);
  assert.match(await offered("Test"), /^assert!\(is_adult\(18\)\);$/m);
  assert.match(paste(await offered("Reproduce")), /test result: ok/);
  assert.match(paste(await offered("Accept")), new RegExp(`Accepted ${boundary.id}`));

  mutest("report");
  await page.reload();
  assert.match(await page.locator("#score").textContent(), /%.*% with \d+ accepted survivors?$/);
});
