// Times the page of a large report: `node timing.mjs REPORT_FOLDER`.

import fs from "node:fs";
import { launchChromium, launchFirefox, pageUrl } from "./support.mjs";

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("usage: node timing.mjs REPORT_FOLDER");
  process.exit(1);
}

/** Runs in the page: the milliseconds from an action to the frame that shows it. */
async function timeActions() {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  await painted();
  const times = { open: Math.round(performance.now()) };
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const type = (value) => Object.assign(document.getElementById("text"), { value })
    .dispatchEvent(new Event("input", { bubbles: true }));
  const actions = { "first finding": () => press("j"), next: () => press("j"), filter: () => type("replace") };
  for (const [name, act] of Object.entries(actions)) {
    const started = performance.now();
    act();
    await painted();
    times[name] = Math.round(performance.now() - started);
  }
  return { matches: document.getElementById("matches").textContent, ...times };
}

console.log(`${(fs.statSync(`${folder}/index.html`).size / 1e6).toFixed(1)} MB`);
for (const launch of [launchChromium, launchFirefox]) {
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.goto(pageUrl(folder));
    console.log(browser.browserType().name(), await page.evaluate(timeActions));
  } finally {
    await browser.close();
  }
}
