// The header and the overview.

const ROWS_AT_FIRST = 12;

function drawHeader() {
  const { counts, detected, scored, grade, percent } = tally(mutants);
  const labelled = (tag, [label, text]) => el(tag, {}, el("b", {}, `${label}: `), prose(text));
  const [figure, caption] = data.isRetry
    ? [`${detected} of ${scored}`, "survivors now detected"]
    : [percent, data.isPartial ? "of a part" : ""];
  document.title = `${figure} ${caption} · ${data.project} · mutest`;
  fill(byId("banners"), data.warnings.map((it) => labelled("p.banner", it)));
  fill(byId("context"), data.context.map((it) => labelled("p", it)));
  fill(byId("score"), figure, caption && el("small", {}, caption));
  byId("score").className = data.warnings.some(([label]) => label === "failed") ? "low" : grade;
  if (data.isRetry) byId("score").className = "unscored";
  byId("counts").append(el("b", {}, `${detected} of ${count(scored, "mutant")} detected`));
  for (const [status, { label, sign }] of Object.entries(STATUSES)) {
    if (!counts[status]) continue;
    const text = ` ${counts[status]} ${label.toLowerCase()}`;
    byId("counts").append(el("span", {}, el(`span.toned.${status}`, {}, sign), text));
    byId("status").append(new Option(label, status));
  }
  if (mutants.some((mutant) => mutant.stale)) byId("status").append(new Option("Stale", "Stale"));
  for (const name of byOperator.keys()) byId("operator").append(new Option(name));
  for (const file of data.files) {
    const options = file.functions.map((fn) => new Option(fn.name, fn.key));
    byId("function").append(el("optgroup", { label: file.path }, options));
  }
}

/**
 * Scores, those with the most findings first.
 * @template {{mutants: Mutant[]}} Row
 * @param {string} heading
 * @param {Row[]} rows
 * @param {(row: Row) => any} name
 */
function scoreTable(heading, rows, name) {
  const tallies = rows.map((row) => {
    const found = new Set(row.mutants.filter((mutant) => inFindings.has(mutant)).map((mutant) => mutant.group));
    return { row, found: found.size, ...tally(row.mutants) };
  });
  tallies.sort((a, b) => b.found - a.found || b.scored - b.detected - (a.scored - a.detected));
  const cell = (tag, number) => el(number ? tag : `${tag}.faint`, {}, String(number));
  const line = ({ row, found, counts, detected, scored, score, grade, percent }) =>
    el("tr", {},
      el("th", { scope: "row" }, name(row)),
      el(`td.${grade}`, {}, percent, el("span.bar", { style: `--share: ${score}%` })),
      cell("td", found),
      [detected, counts.Survived, counts.NoCoverage, row.mutants.length - scored].map((n) => cell("td.wide", n)));
  const table = el("table", {},
    el("tr.faint", {},
      [heading, "Score", "Findings"].map((column) => el("th", {}, column)),
      ["Detected", "Survived", "Not covered", "Unscored"].map((column) => el("th.wide", {}, column))),
    tallies.slice(0, ROWS_AT_FIRST).map(line));
  const more = button(`Show all ${tallies.length}`, () => {
    fill(table, tallies.slice(ROWS_AT_FIRST).map(line));
    table.rows[ROWS_AT_FIRST + 1].querySelector("a").focus();
    more.remove();
  });
  const title = `By ${heading.toLowerCase()}`;
  return el("section", { "aria-label": title }, el("h2", {}, title), table, tallies.length > ROWS_AT_FIRST && more);
}

/** @type {(heading: string, hint: string, items: any[]) => HTMLElement | false} */
const remarks = (heading, hint, items) =>
  items.length > 0 &&
  el("section", {}, el("h2", {}, heading), el("p.faint", {}, prose(hint)), bullets(items));

function overview() {
  const { notes, untried, staleAccepted, seconds, operators } = data.run;
  const names = (tests) => tests.map((name) => el("code", {}, name));
  const stale = staleAccepted.map((it) => [el("code", {}, it.id), ` in ${it.file} is ${it.why}`]);
  const families = [...byOperator].map(([name, mutants]) => ({ name, mutants }));
  return el("div.overview", {},
    scoreTable("Function", functions, (fn) => [
      el("a", { href: functionLink(fn) }, el("code", {}, fn.name)), " ", el("span.faint", {}, fn.file.path),
    ]),
    scoreTable("File", data.files, (file) => el("a", { href: fileLink(file) }, file.path)),
    scoreTable("Operator", families, ({ name }) => el("a", { href: `#operator=${encodeURIComponent(name)}` }, name)),
    remarks("Not tried", "This code holds logic and had no mutant to try, so the score says nothing of it.",
      untried.map((it) => [el("code", {}, it.function), ` at ${it.file}:${it.line}`])),
    remarks("Notes", "", notes.map(prose)),
    remarks("Flaky tests", "They passed and failed with no mutant on, so they kill nothing.",
      names(data.flakyTests)),
    remarks("Idle tests", "They ran with every mutant that they could have killed, and killed none.",
      names(data.idleTests)),
    remarks("Stale accepted entries", `\`${data.command} accept --prune\` removes them.`, stale),
    el("p.faint", { id: "operators" },
      "The score is the killed and timed-out mutants, as a share of those, the survivors and the mutants not ",
      `covered. Operators: ${operators.join(", ")}. mutest ${data.version}`,
      seconds > 0 ? ` took ${seconds.toFixed(1)} s.` : "."));
}
