// index.html, as a person uses it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { HOSTILE, ODD_PATH, launchChromium, pageUrl, runMutest } from "./support.mjs";

/** @typedef {import("playwright-core").Page} Page */

const { folder, report, mutants } = runMutest();
const browser = await launchChromium();
after(() => browser.close());

const having = (/** @type {string[]} */ ...statuses) =>
  mutants.filter((mutant) => statuses.includes(mutant.status));
const boundary = having("Survived").find((mutant) => mutant.mutatorName === "comparison");

/**
 * A test of the page, which also fails on any request, console error or dialog.
 * @param {string} name
 * @param {string} hash
 * @param {(page: Page) => Promise<void>} check
 */
function pageTest(name, hash, check) {
  test(name, async (t) => {
    const page = await browser.newPage({ offline: true });
    t.after(() => page.close());
    const url = pageUrl(folder);
    const trouble = [];
    page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()));
    page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("dialog", (dialog) => {
      trouble.push(`dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    await page.goto(url + hash);
    await check(page);
    assert.deepEqual(trouble, []);
  });
}

/** The `#ID` of each link that matches. @type {(page: Page, selector: string) => Promise<string[]>} */
const links = (page, selector) =>
  page.locator(selector).evaluateAll((all) => all.map((link) => link.hash));

/** @type {(page: Page, selector: string, wanted: string) => Promise<void>} */
async function assertShows(page, selector, wanted) {
  const text = await page.locator(selector).textContent();
  assert.ok(text.includes(wanted), `${selector} should show "${wanted}" in: ${text}`);
}

pageTest("the overview gives the score with its counts and operators", "", async (page) => {
  const detected = having("Killed", "Timeout").length;
  const scored = detected + having("Survived", "NoCoverage").length;
  const score = parseFloat(await page.locator("#score").textContent());
  assert.ok(Math.abs(score - (100 * detected) / scored) < 0.1);
  await assertShows(page, "#counts", `${detected} of ${scored} mutants detected`);
  await assertShows(page, "#operators", report.mutest.operators.join(", "));
  const rows = new Set(mutants.flatMap((mutant) => [mutant.path, mutant.mutatorName]));
  assert.deepEqual(new Set(await page.locator("th[scope=row]").allTextContents()), rows);
  assert.ok(await page.locator("#interrupted").isHidden());
});

pageTest("findings come first, the surest on top", "", async (page) => {
  const ranks = (await links(page, ".entry")).map(
    (link) => mutants.find((mutant) => `#${mutant.id}` === link).gap?.rank ?? -1,
  );
  assert.ok(ranks[0] >= 0);
  assert.deepEqual(ranks, ranks.toSorted((a, b) => b - a));
});

for (const [path, file] of Object.entries(report.files)) {
  pageTest(`${path} is shown as written, with its mutants on their lines`, "", async (page) => {
    await page.getByRole("link", { name: path, exact: true }).click();
    await page.getByRole("heading", { name: path }).waitFor();
    const lines = await page.locator(".line > code").allTextContents();
    assert.deepEqual(lines, file.source.trimEnd().split(/\r?\n/));
    for (const { id, location } of file.mutants) {
      const marks = await links(page, `.line[data-label="${location.start.line}"] .mark`);
      assert.ok(marks.includes(`#${id}`));
    }
  });
}

pageTest("markup in the source stays text", `#${having("NoCoverage")[0].id}`, async (page) => {
  await assertShows(page, ".line[data-label='1']", HOSTILE);
  await assertShows(page, ".change", HOSTILE);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
});

pageTest("a nested comment is coloured to its end", "#file=src/lib.rs", async (page) => {
  await assertShows(page, ".line[data-label='6'] .comment", "still a comment");
  await assertShows(page, ".line[data-label='7'] .call", "is_adult");
});

pageTest("a link opens a survivor and explains it", `#${boundary.id}`, async (page) => {
  const sentences = [boundary.statusReason, boundary.gap.advice].map((s) => s.replaceAll("`", ""));
  const command = `cargo mutest test ${boundary.id}`;
  for (const text of ["Survived", boundary.diagnosis, ...sentences, ...boundary.coveredBy, command]) {
    await assertShows(page, "#detail", text);
  }
});

pageTest("a change after emoji lands on its operator", `#${boundary.id}`, async (page) => {
  assert.deepEqual(await page.locator(".change code").allTextContents(), [
    '    let _crabs = "🦀🦀"; age >= 18',
    '    let _crabs = "🦀🦀"; age > 18',
  ]);
});

pageTest("a mark opens a killed mutant and names its killer", "", async (page) => {
  const killed = having("Killed").find((mutant) => mutant.path === ODD_PATH);
  await page.getByRole("link", { name: ODD_PATH, exact: true }).click();
  await page.locator(`.mark[href="#${killed.id}"]`).click();
  await assertShows(page, "#detail details:has-text('Killed by')", killed.killedBy[0]);
  await page.goBack();
  await page.locator("#detail").waitFor({ state: "detached" });
});

pageTest("a link to nothing says so above the overview", "#gone%", async (page) => {
  await assertShows(page, "main .banner", "nothing at #gone%");
  await assertShows(page, ".overview", "By file");
});

pageTest("filters narrow the list and the marks", "#file=src/lib.rs", async (page) => {
  const assertLeaves = async (/** @type {any[]} */ some) => {
    await assertShows(page, "#matches", `${some.length} of ${mutants.length} `);
    const here = some.filter((mutant) => mutant.path === "src/lib.rs");
    assert.deepEqual(new Set(await links(page, ".mark")), new Set(here.map(({ id }) => `#${id}`)));
  };
  await page.selectOption("#status", { label: "Undetected" });
  const undetected = having("Survived", "NoCoverage");
  await assertLeaves(undetected);
  await page.selectOption("#operator", "comparison");
  await assertLeaves(undetected.filter((mutant) => mutant.mutatorName === "comparison"));
  await page.fill("#text", `IS_ADULT ${boundary.id}`);
  await assertLeaves([boundary]);
  assert.deepEqual(await links(page, ".entry"), [`#${boundary.id}`]);
  await page.fill("#text", HOSTILE + HOSTILE);
  await assertShows(page, "#list", "No mutant matches");
});

pageTest("keys move through the list, filter, and go back", "", async (page) => {
  const [first, second] = await links(page, ".entry");
  for (const [key, link] of [["j", first], ["j", second], ["k", first], ["k", first]]) {
    await page.keyboard.press(key);
    await assertShows(page, "#detail", link);
    assert.deepEqual(await links(page, ".entry[aria-current]"), [link]);
  }
  await page.keyboard.press("Escape");
  assert.equal(await page.locator("#detail").count(), 0);
  await page.keyboard.press("Escape");
  await assertShows(page, ".overview", "By file");
  await page.keyboard.type(`/${boundary.id}\n`);
  await assertShows(page, "#detail", `#${boundary.id}`);
});

pageTest("the theme follows the system until it is switched", "", async (page) => {
  const isDark = async () => {
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return colour.match(/\d+/g).every((channel) => channel < 128);
  };
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await page.getByRole("button", { name: "Theme" }).click();
  assert.equal(await isDark(), false);
});
