// The header and the overview.

const ROWS_AT_FIRST = 12;

/** The large figure of the header. Only a run that tried all its mutants has a score to show there. */
function headline() {
  const { counts, detected, scored, percent } = tally(mutants);
  if (data.run.interrupted) {
    const tried = `${mutants.length - counts.Pending} of ${count(mutants.length, "mutant")} done`;
    return { figure: "Unfinished", caption: mutants.length > 0 ? tried : "" };
  }
  if (data.isRetry) return { figure: `${detected} of ${scored}`, caption: "survivors now detected" };
  return { figure: percent, caption: data.isPartial ? "of a part" : "" };
}

function drawHeader() {
  const { counts, detected, scored, grade, withAccepted } = tally(mutants);
  const labelled = (tag, [label, text]) => el(tag, {}, el("b", {}, `${label}: `), prose(text));
  const { figure, caption } = headline();
  const untried = data.run.untried.filter((it) => it.isChanged).length;
  const captions = [caption, withAccepted, untried > 0 && `${count(untried, "changed place")} not tried`].filter(Boolean);
  document.title = `${figure} ${captions.join(", ")} · ${data.project} · mutest`;
  fill(byId("banners"), data.warnings.map((it) => labelled("p.banner", it)));
  fill(byId("context"), data.context.map((it) => labelled("p", it)));
  fill(byId("score"), figure, captions.map((it) => el("small", {}, it)));
  byId("score").className = data.warnings.some(([label]) => label === "failed") ? "low" : grade;
  if (data.isRetry || data.run.interrupted) byId("score").className = "unscored";
  if (mutants.length > 0) byId("counts").append(el("b", {}, `${detected} of ${count(scored, "mutant")} detected`));
  for (const [status, { label, sign }] of Object.entries(STATUSES)) {
    if (!counts[status]) continue;
    const text = ` ${counts[status]} ${label.toLowerCase()}`;
    byId("counts").append(el("span", {}, el(`span.toned.${status}`, {}, sign), text));
    byId("status").append(new Option(label, status));
  }
  if (mutants.some((mutant) => mutant.stale)) byId("status").append(new Option("Stale", "Stale"));
  for (const name of byOperator.keys()) byId("operator").append(new Option(name));
  for (const file of data.files) {
    byId("file").append(new Option(file.path));
    const options = file.functions.map((fn) => new Option(fn.name, fn.key));
    byId("function").append(el("optgroup", { label: file.path }, options));
  }
}

/**
 * @typedef {ReturnType<tally> & {name: string, link: any, found: number, unscored: number}} Row
 * @typedef {{title: string, value: (row: Row) => number | string, isWide?: boolean}} Column
 */

/** The columns after the name and the score. Only a wide screen has room for all. @type {Column[]} */
const COUNT_COLUMNS = [
  { title: "Findings", value: (row) => row.found },
  { title: "Detected", value: (row) => row.detected, isWide: true },
  { title: "Survived", value: (row) => row.counts.Survived, isWide: true },
  { title: "Not covered", value: (row) => row.counts.NoCoverage, isWide: true },
  { title: "Unscored", value: (row) => row.unscored, isWide: true },
];

/** @type {(name: string, link: any, some: Mutant[]) => Row} */
function scoreRow(name, link, some) {
  const found = new Set(some.filter((mutant) => inFindings.has(mutant)).map((mutant) => mutant.group));
  const tallied = tally(some);
  return { ...tallied, name, link, found: found.size, unscored: some.length - tallied.scored };
}

/** @param {Row} row */
function drawRow(row) {
  const countCell = (/** @type {Column} */ { value, isWide }) =>
    el(`td${isWide ? ".wide" : ""}${value(row) ? "" : ".faint"}`, {}, String(value(row)));
  return el("tr", {},
    el("th", { scope: "row" }, row.link),
    el(`td.${row.grade}`, {}, row.percent, el("span.bar", { style: `--share: ${row.score}%` }),
      row.withAccepted && el("div.faint", {}, row.withAccepted)),
    COUNT_COLUMNS.map(countCell));
}

/**
 * A table of scores, with the most findings first. A click on a heading sorts by that column.
 * @type {(heading: string, rows: Row[]) => HTMLElement | false}
 */
function scoreTable(heading, rows) {
  /** @type {Column[]} A row without a score sorts after all that have one. */
  const columns = [
    { title: heading, value: (row) => row.name },
    { title: "Score", value: (row) => (row.scored ? row.score : 101) },
    ...COUNT_COLUMNS,
  ];
  const body = el("tbody");
  let shown = ROWS_AT_FIRST;
  const draw = () => body.replaceChildren(...rows.slice(0, shown).map(drawRow));
  const headings = columns.map((column, index) =>
    el(column.isWide ? "th.wide" : "th", { scope: "col" }, button(column.title, () => sortBy(index))));

  /** The first click puts the worst rows first, and the next reverses that. @param {number} index */
  function sortBy(index) {
    const { value } = columns[index];
    const current = headings[index].ariaSort;
    const isAscending = current ? current === "descending" : !COUNT_COLUMNS.includes(columns[index]);
    const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b);
    rows.sort((a, b) => compare(value(a), value(b)) * (isAscending ? 1 : -1));
    for (const other of headings) other.ariaSort = null;
    headings[index].ariaSort = isAscending ? "ascending" : "descending";
    draw();
  }

  const more = button(`Show all ${rows.length}`, () => {
    shown = rows.length;
    draw();
    body.rows[ROWS_AT_FIRST].querySelector("a").focus();
    more.remove();
  });
  // Sorting is stable, so this decides among rows with equally many findings.
  rows.sort((a, b) => b.scored - b.detected - (a.scored - a.detected));
  sortBy(columns.indexOf(COUNT_COLUMNS[0]));
  const title = `By ${heading.toLowerCase()}`;
  const table = el("table", {}, el("thead", {}, el("tr.faint", {}, headings)), body);
  const section = el("section", { "aria-label": title }, el("h2", {}, title), table, rows.length > shown && more);
  return rows.length > 0 && section;
}

/** @param {Fn} fn */
function functionLabel(fn) {
  return [el("a", { href: functionLink(fn) }, el("code", {}, fn.name)), " ", el("span.faint", {}, fn.file.path)];
}

/** Whether no test reaches any mutant of the function. @param {Fn} fn */
function isNeverCalled(fn) {
  const { counts, scored } = tally(fn.mutants);
  return scored > 0 && counts.NoCoverage === scored && counts.Pending === 0;
}

/** Says what an interrupted run has left undone, and how to go on. */
function unfinished() {
  const left = tally(mutants).counts.Pending;
  const state = mutants.length > 0
    ? `It was stopped with ${count(left, "mutant")} still to try. The verdicts on this page hold.`
    : "It was stopped before it had built any mutant, so there are no results yet.";
  return el("section", { id: "unfinished" },
    el("h2", {}, "This run did not finish"),
    el("p", {}, state, " ", prose("To go on, repeat its command with `--resume`.")));
}

/** @type {(heading: string, hint: string, items: any[]) => HTMLElement | false} */
const remarks = (heading, hint, items) =>
  items.length > 0 &&
  el("section", { "aria-label": heading }, el("h2", {}, heading), el("p.faint", {}, prose(hint)), bullets(items));

function overview() {
  const { notes, untried, staleAccepted, seconds, operators } = data.run;
  const names = (tests) => tests.map((name) => el("code", {}, name));
  const stale = staleAccepted.map((it) => [el("code", {}, it.id), ` in ${it.file} is ${it.why}`]);
  const functionRows = functions.map((fn) => scoreRow(fn.name, functionLabel(fn), fn.mutants));
  const fileRows = data.files.map((file) =>
    scoreRow(file.path, el("a", { href: fileLink(file) }, file.path), file.mutants));
  const operatorRows = [...byOperator].map(([name, some]) =>
    scoreRow(name, el("a", { href: `#operator=${encodeURIComponent(name)}` }, name), some));
  return el("div.overview", {},
    data.run.interrupted && unfinished(),
    remarks("Functions that no test calls", "", functions.filter(isNeverCalled).map(functionLabel)),
    scoreTable("Function", functionRows),
    scoreTable("File", fileRows),
    scoreTable("Operator", operatorRows),
    remarks("Not tried", "This code holds logic and had no mutant to try, so the score says nothing of it.",
      untried.map((it) => [el("code", {}, it.function), ` at ${it.file}:${it.line}`])),
    remarks("Notes", "", notes.concat(data.rejectedReverts ?? []).map(prose)),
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
