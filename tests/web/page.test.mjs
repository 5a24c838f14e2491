// index.html, as a person uses it.

import assert from "node:assert/strict";
import { HOSTILE, ODD_PATH, interruptedPage, pageTests, runMutest } from "./support.mjs";

/** @typedef {import("playwright-core").Page} Page */

const { folder, report, mutants } = runMutest();
const pageTest = await pageTests(folder);

const having = (/** @type {string[]} */ ...statuses) =>
  mutants.filter((mutant) => statuses.includes(mutant.status));
const boundary = having("Survived").find((mutant) => mutant.mutatorName === "comparison");
const find = (/** @type {string} */ name, /** @type {string} */ change) =>
  mutants.find((mutant) => mutant.function === name && mutant.description.includes(change));

const address = (/** @type {Page} */ page) => page.evaluate(() => location.href);
const back = (/** @type {Page} */ page) =>
  page.evaluate(() => new Promise((done) => (addEventListener("popstate", () => done()), history.back())));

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
  const shown = page.locator(":is([aria-label='By file'], [aria-label='By operator']) th[scope=row]");
  assert.deepEqual(new Set(await shown.allTextContents()), rows);
  assert.deepEqual(await page.locator(".banner").allTextContents(), ["failed: the score is below the minimum of 90%"]);
});

pageTest("findings come first, the most harmful on top and with its reason", "", async (page) => {
  const leads = (await links(page, ".entry")).map((link) => mutants.find((mutant) => `#${mutant.id}` === link));
  const ranks = leads.map((lead) => ["low", "medium", "high"].indexOf(lead.harm?.level));
  assert.equal(leads[0].harm.level, "high");
  await assertShows(page, ".entry >> nth=0", leads[0].harm.reason);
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

pageTest("markup in the source stays text", `#${find("untested", "").id}`, async (page) => {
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
  const command = ` test ${boundary.id}`;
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
  await back(page);
  await page.locator("#detail").waitFor({ state: "detached" });
});

pageTest("a link to nothing says so above the overview", "#gone%", async (page) => {
  await assertShows(page, "main .banner", "nothing at #gone%");
  await assertShows(page, ".overview", "By file");
});

pageTest("filters narrow the list and the marks", "#source=src/lib.rs", async (page) => {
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

const isDark = async (/** @type {Page} */ page) => {
  const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  return colour.match(/\d+/g).every((channel) => channel < 128);
};

pageTest("filters, theme and place survive a reload and travel in the link", "", async (page) => {
  assert.equal(await isDark(page), false);
  // Firefox cannot be told of a system's theme.
  if (page.context().browser().browserType().name() === "chromium") {
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await isDark(page), true);
    await page.emulateMedia({ colorScheme: "light" });
  }
  await page.getByRole("button", { name: "Theme" }).click();
  await page.selectOption("#status", "Survived");
  await page.fill("#text", "lib.rs ");
  await page.locator(`.entry[href="#${boundary.id}"]`).click();
  const [listed, link] = [await links(page, ".entry"), await address(page)];
  for (const reopen of [() => page.reload(), () => page.goto("about:blank").then(() => page.goto(link))]) {
    await reopen();
    await assertShows(page, "#detail", boundary.id);
    assert.deepEqual(await links(page, ".entry"), listed);
    assert.equal(await page.inputValue("#text"), "lib.rs ");
    assert.equal(await isDark(page), true);
  }
});

pageTest("Back undoes a series of keys or a filter, and stays in the report", "", async (page) => {
  const all = await links(page, ".entry");
  for (const act of [() => page.keyboard.type("jjj"), () => page.keyboard.type("/adult")]) {
    await act();
    await page.getByRole("button", { name: "Theme" }).click();
    const wasDark = await isDark(page);
    await back(page);
    await assertShows(page, ".overview", "By file");
    assert.deepEqual(await links(page, ".entry"), all);
    assert.equal(await isDark(page), wasDark);
  }
});

pageTest("after Esc the keys go on from the same finding", "", async (page) => {
  const third = (await links(page, ".entry"))[2];
  for (const key of ["j", "j", "Escape", "Escape"]) await page.keyboard.press(key);
  await page.reload();
  await page.keyboard.press("j");
  await assertShows(page, "#detail", third);
});

pageTest("the list is one stop for Tab, and arrows move within it", "", async (page) => {
  const focused = (selector) => page.evaluate((it) => document.activeElement.matches(it), selector);
  const second = (await links(page, ".entry"))[1];
  await page.focus("#function");
  for (const key of ["Tab", "Tab"]) await page.keyboard.press(key);
  assert.ok(await focused(".overview a"));
  for (const key of ["Shift+Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await assertShows(page, "#detail", second);
  assert.ok(await focused("#detail"));
});

pageTest("a function is chosen exactly, and namesakes are told apart", "", async (page) => {
  const inFunction = (name) => mutants.filter((mutant) => mutant.function === name).length;
  await page.fill("#text", "op");
  await assertShows(page, "#matches", `${inFunction("op")} of `);
  await page.getByLabel("By function").getByRole("link", { name: "<Version as std::fmt::Binary>::fmt" }).click();
  await assertShows(page, "#detail", "<Version as std::fmt::Binary>::fmt");
  await assertShows(page, "#matches", `${inFunction("Version::fmt") / 2} of `);
  await page.getByRole("button", { name: "Clear filters" }).click();
  await assertShows(page, "#matches", `${mutants.length} of `);
});

pageTest("a long change opens where it differs", `#${find("Version::long", "`&&` with `||`").id}`, async (page) => {
  assert.deepEqual(await page.locator(".change mark").allTextContents(), ["&&", "||"]);
  assert.ok((await page.locator(".change .line").count()) <= 6);
});

pageTest("backticks in the source stay in their quotation", `#${find("comparator", "`||` with `&&`").id}`, async (page) => {
  await page.fill("#text", "comparator");
  const quoted = await page.locator("#detail .quoted").allTextContents();
  assert.ok(quoted.includes("text.starts_with('`') || text == \"`a` or `b\""), quoted.join("\n"));
});

pageTest("right-to-left names leave an operator as written", `#${find("op", "`>=` with `>`").id}`, async (page) => {
  const lefts = await page.locator(".change .line").first().evaluate((line) => {
    const range = new Range();
    const sign = line.querySelector("mark").lastChild;
    const leftOf = (at) => (range.setStart(sign, at), range.setEnd(sign, at + 1), range.getBoundingClientRect().left);
    const [first, second] = [...line.querySelectorAll("bdi")].map((name) => name.getBoundingClientRect().left);
    return [first, leftOf(0), leftOf(1), second];
  });
  assert.deepEqual(lefts, lefts.toSorted((a, b) => a - b));
});

pageTest("at 390 pixels nothing is off the screen, and the list has room", "", async (page) => {
  await page.setViewportSize({ width: 390, height: 780 });
  const outside = () =>
    page.locator("body *").evaluateAll((all) =>
      all.filter((it) => it.getBoundingClientRect().right > 390.5).map((it) => it.outerHTML.slice(0, 80)));
  assert.deepEqual(await outside(), []);
  const [list, entry] = await Promise.all(["#list", ".entry"].map((it) => page.locator(it).first().boundingBox()));
  assert.ok(list.height > 5 * entry.height);
  await page.locator(".entry").first().click();
  assert.ok((await page.locator("#detail").boundingBox()).y < 390);
  assert.deepEqual(await outside(), []);
});

pageTest("names and places are found as the terminal prints them", "", async (page) => {
  await page.fill("#text", "`Version::fmt`");
  await assertShows(page, "#matches", `${mutants.filter((mutant) => mutant.function === "Version::fmt").length} of `);
  // Two emoji stand before it, and each is one character but two UTF-16 units.
  const { line, column } = boundary.location.start;
  await page.fill("#text", `crates/web/src/lib.rs:${line}:${column - 2}`);
  assert.ok((await links(page, ".entry")).includes(`#${boundary.id}`));
  await page.fill("#text", `src/lib.rs:${line}:1`);
  await assertShows(page, "#list", "No mutant matches");
});

pageTest("a link to a file narrows the list to it, whatever function was chosen", "", async (page) => {
  const inFile = `${mutants.filter((mutant) => mutant.path === ODD_PATH).length} of `;
  await page.selectOption("#function", { label: "is_adult" });
  await page.getByRole("link", { name: ODD_PATH, exact: true }).click();
  await assertShows(page, "#matches", inFile);
  await page.reload();
  await assertShows(page, "#matches", inFile);
  await assertShows(page, ".path", ODD_PATH);
  await page.getByRole("link", { name: "Overview" }).click();
  await assertShows(page, "#matches", `${mutants.length} of `);
});

pageTest("the command to accept covers the whole finding", `#${find("untested", "").id}`, async (page) => {
  const finding = mutants.filter((mutant) => mutant.function === "untested" && mutant.gap);
  assert.ok(finding.length > 1);
  for (const { id } of finding) await assertShows(page, "[aria-label=Accept]", id);
});

pageTest("the overview names what no test calls, and sorts by any column", "", async (page) => {
  const neverCalled = await page.getByLabel("Functions that no test calls").getByRole("link").allTextContents();
  assert.ok(neverCalled.includes("untested") && !neverCalled.includes("is_adult"));
  const table = page.getByLabel("By file");
  const files = () => table.locator("th[scope=row]").allTextContents();
  await table.getByRole("button", { name: "Score", exact: true }).click();
  assert.deepEqual(await files(), ["src/lib.rs", ODD_PATH]);
  await table.getByRole("button", { name: "Score", exact: true }).click();
  assert.deepEqual(await files(), [ODD_PATH, "src/lib.rs"]);
});

pageTest("on a phone held sideways the list has room", "", async (page) => {
  await page.setViewportSize({ width: 844, height: 390 });
  assert.ok((await page.locator("#list").boundingBox()).height > 250);
});

pageTest("an interrupted run is shown as unfinished", "", async (page) => {
  await page.goto(await interruptedPage());
  await assertShows(page, "#score", "Unfinished");
  await assertShows(page, "#unfinished", "--resume");
});
