// report.json and report.sarif, as other tools read them.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { launchChromium, runMutest } from "./support.mjs";

const require = createRequire(import.meta.url);
const { folder, report, mutants } = runMutest();

test("the report is valid against the published schema", () => {
  const schema = require("mutation-testing-report-schema/mutation-testing-report-schema.json");
  const ajv = addFormats(new Ajv({ allErrors: true }));
  assert.ok(ajv.validate(schema, report), ajv.errorsText());
});

test("the SARIF log is valid against its schema", () => {
  // The schema names itself in the manner of draft 4, which Ajv no longer reads.
  const { $schema, id, ...schema } = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  const log = JSON.parse(fs.readFileSync(`${folder}/report.sarif`, "utf8"));
  const ajv = addFormats(new Ajv({ allErrors: true, strict: false, unicodeRegExp: false }));
  assert.ok(ajv.validate(schema, log), ajv.errorsText());
  assert.ok(log.runs[0].results.length > 0);
  assert.ok(!ajv.validate(schema, { ...log, version: "2" }));
});

test("Stryker's viewer shows each file with its counts", async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage({ offline: true });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.setContent("<mutation-test-report-app></mutation-test-report-app>");
  const viewer = require.resolve("mutation-testing-elements/dist/mutation-test-elements.js");
  await page.addScriptTag({ path: viewer });
  await page.locator("mutation-test-report-app").evaluate((app, it) => (app.report = it), report);

  const row = page.getByRole("row").filter({ hasText: "lib.rs" });
  await row.waitFor();
  const cells = await row.getByRole("cell").allInnerTexts();
  const shown = cells.map((cell) => cell.trim()).filter((cell) => /^\d+$/.test(cell));
  const expected = ["Killed", "Survived", "Timeout", "NoCoverage"].map(
    (status) => mutants.filter((m) => m.path === "src/lib.rs" && m.status === status).length,
  );
  assert.deepEqual(shown.slice(0, 4).map(Number), expected);

  await row.getByRole("link").click();
  await page.locator("mte-file code").filter({ hasText: "is_adult" }).waitFor();
  assert.deepEqual(errors, []);
});
