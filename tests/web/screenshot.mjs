// Makes the README's picture: a report with its first survivor open.

import { launchChromium, pageUrl } from "./support.mjs";

const [folder, picture] = process.argv.slice(2);
if (!picture) {
  console.error("usage: node screenshot.mjs REPORT_FOLDER OUT.png");
  process.exit(1);
}

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
  await page.goto(pageUrl(folder));
  const survivors = page.locator(".entry.Survived");
  if ((await survivors.count()) === 0) throw new Error(`the report in ${folder} shows no survivor`);
  await survivors.first().click();
  await page.locator("#detail").waitFor();
  await page.screenshot({ path: picture });
} finally {
  await browser.close();
}
