// Draws the report. Its text enters the page only as text nodes and attribute values, never as HTML.

/**
 * @typedef {{line: number, column: number}} Position 1-based, with columns in UTF-16 units.
 * @typedef {{path: string, source: string, mutants: Mutant[]}} SourceFile
 *
 * @typedef {object} Mutant
 * @property {string} id
 * @property {string} operator
 * @property {string} description
 * @property {string} function
 * @property {{start: Position, end: Position}} location
 * @property {string} replacement
 * @property {keyof STATUSES} status
 * @property {?string} reason
 * @property {?string} diagnosis
 * @property {?{advice: string, likelyEquivalent: boolean}} gap
 * @property {?keyof STATUSES} accepted
 * @property {number} killedBy An index into `testLists`, as is `coveredBy`.
 * @property {number} coveredBy
 * @property {SourceFile} file Added on loading, as is `group`.
 * @property {Mutant[]} group Its finding, or itself alone.
 *
 * @typedef {object} Data What `html.rs` writes.
 * @property {string} version
 * @property {{high: number, low: number}} thresholds
 * @property {{interrupted: boolean, seconds: number, operators: string[], notes: string[],
 *   shard: ?{index: number, count: number},
 *   staleAccepted: {id: string, file: string, why: string}[]}} run
 * @property {SourceFile[]} files
 * @property {string[][]} findings
 * @property {string[]} flakyTests
 * @property {string[]} idleTests
 * @property {string[]} tests
 * @property {string[]} testLists Steps from one index into `tests` to the next, starting at 0.
 */

/** Each status has a sign of its own, so that colour is never the only cue. */
const STATUSES = {
  Killed: { label: "Killed", sign: "✓" },
  Timeout: { label: "Timed out", sign: "∞" },
  Survived: { label: "Survived", sign: "●" },
  NoCoverage: { label: "Not covered", sign: "○" },
  CompileError: { label: "Not compilable", sign: "×" },
  Ignored: { label: "Ignored", sign: "–" },
  RuntimeError: { label: "Failed to run", sign: "!" },
  Pending: { label: "Pending", sign: "…" },
};
const ENTRIES_PER_PAGE = 100;
const LINES_PER_BLOCK = 100;

const byId = (/** @type {string} */ id) => document.getElementById(id);

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);
for (const file of data.files) {
  for (const mutant of file.mutants) Object.assign(mutant, { file, group: [mutant] });
}
const mutants = data.files.flatMap((file) => file.mutants);
const mutantsById = new Map(mutants.map((mutant) => [mutant.id, mutant]));
const findings = data.findings.map((ids) => ids.map((id) => mutantsById.get(id)));
for (const group of findings) for (const mutant of group) mutant.group = group;
const inFindings = new Set(findings.flat());
const groups = findings.concat(mutants.filter((m) => !inFindings.has(m)).map((m) => m.group));

const view = {
  /** @type {Mutant[][]} The groups, less the mutants that the filters hide. */
  entries: [],
  /** @type {Set<Mutant>} */
  matching: new Set(),
  /** The index of the first entry on the list's page. */
  first: 0,
  /** @type {SourceFile | undefined} */
  file: undefined,
  /** @type {Mutant | undefined} */
  mutant: undefined,
};

// Small pieces

/**
 * @param {string} name A tag and its classes, such as `p.faint`.
 * @param {Record<string, string | number>} attributes
 * @param {...any} children Nodes, strings or arrays of them. Falsy ones are left out.
 */
function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** A sentence, with the parts in backticks set as code. @param {string} text */
const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code.quoted", {}, part) : part));

const mutantLink = (/** @type {Mutant} */ mutant) => `#${encodeURIComponent(mutant.id)}`;
const fileLink = (/** @type {SourceFile} */ file) => `#file=${encodeURIComponent(file.path)}`;
const place = (/** @type {Mutant} */ mutant) => `${mutant.file.path}:${mutant.location.start.line}`;
const bullets = (/** @type {any[]} */ items) => el("ul", {}, items.map((it) => el("li", {}, it)));

/** @param {Mutant} mutant */
function verdict({ status }) {
  return el(`span.toned.${status}`, {}, `${STATUSES[status].sign} ${STATUSES[status].label}`);
}

/** @param {Mutant} mutant */
function equivalenceTag({ gap }) {
  return gap?.likelyEquivalent && el("span.tag.faint", {}, "likely equivalent");
}

/** The counts and the score of some mutants. @param {Mutant[]} some */
function tally(some) {
  const counts = Object.fromEntries(Object.keys(STATUSES).map((status) => [status, 0]));
  for (const { status } of some) counts[status] += 1;
  const detected = counts.Killed + counts.Timeout;
  const scored = detected + counts.Survived + counts.NoCoverage;
  // Rounding down keeps 100% for runs that detect everything.
  const score = scored ? Math.floor((1000 * detected) / scored) / 10 : 0;
  const { high, low } = data.thresholds;
  const grade = !scored ? "unscored" : score >= high ? "high" : score >= low ? "middle" : "low";
  return { counts, detected, scored, score, grade, percent: scored ? `${score.toFixed(1)}%` : "–" };
}

// Highlighting

const KEYWORDS = `as async await break const continue crate dyn else enum extern false fn for if
  impl in let loop match mod move mut pub ref return self static struct super trait true type
  unsafe use where while`.split(/\s+/);

/** The group that matches names the token's class. A plain `word` has no colour. */
const TOKEN = new RegExp(
  [
    /(?<comment>\/\/[^\n]*|\/\*)/,
    /(?<string>[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>|[bc]?"[^"\\]*(?:\\[^][^"\\]*)*")/,
    /(?<character>b?'(?:[^'\\\n]|\\u\{\w+\}|\\x\w\w|\\.)')/u,
    /(?<number>\d\w*(?:\.\d\w*)?)/,
    new RegExp(`(?<keyword>(?:${KEYWORDS.join("|")})(?!\\p{XIDC})|'\\p{XIDC}+)`, "u"),
    /(?<type>\p{Lu}\p{XIDC}*|(?:[iu](?:8|16|32|64|128|size)|f32|f64|bool|char|str)\b)/u,
    /(?<call>\p{XIDC}+(?:!(?!=)|(?=\()))/u,
    /(?<word>\p{XIDC}+)/u,
  ].map((pattern) => pattern.source).join("|"),
  "gu",
);

/**
 * Block comments nest, so no one pattern finds the end.
 * @type {(text: string, start: number) => number}
 */
function endOfComment(text, start) {
  const delimiter = /\/\*|\*\//g;
  delimiter.lastIndex = start;
  for (let depth = 0, match; (match = delimiter.exec(text)); ) {
    depth += match[0] === "/*" ? 1 : -1;
    if (depth === 0) return delimiter.lastIndex;
  }
  return text.length;
}

/** Cuts all of `text` into tokens and what lies between them. @param {string} text */
function* tokens(text) {
  let done = 0;
  TOKEN.lastIndex = 0;
  for (let match; (match = TOKEN.exec(text)); ) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    if (kind === "word") continue;
    if (match[0] === "/*") TOKEN.lastIndex = endOfComment(text, match.index);
    yield { start: done, end: match.index, kind: "" };
    done = TOKEN.lastIndex;
    yield { start: match.index, end: done, kind: kind === "character" ? "string" : kind };
  }
  yield { start: done, end: text.length, kind: "" };
}

/**
 * One `code` element for each line of Rust, with the offsets `from..to` marked.
 * @param {string} text
 */
function highlight(text, from = 0, to = 0) {
  const lines = [el("code")];
  const add = (start, end, kind, marked) => {
    if (start >= end) return;
    for (const [index, part] of text.slice(start, end).split("\n").entries()) {
      if (index > 0) lines.push(el("code"));
      const plain = part.replace(/\r$/, "");
      const node = kind ? el(`span.${kind}`, {}, plain) : plain;
      if (plain) lines.at(-1).append(marked ? el("mark", {}, node) : node);
    }
  };
  for (const { start, end, kind } of tokens(text)) {
    add(start, Math.min(end, from), kind, false);
    add(Math.max(start, from), Math.min(end, to), kind, true);
    add(Math.max(start, to), end, kind, false);
  }
  return lines;
}

// The header and the overview

function drawHeader() {
  const { counts, detected, scored, grade, percent } = tally(mutants);
  document.title = `${percent} · mutest report`;
  byId("interrupted").hidden = !data.run.interrupted;
  byId("score").textContent = percent;
  byId("score").className = grade;
  byId("counts").append(el("b", {}, `${detected} of ${count(scored, "mutant")} detected`));
  for (const [status, { label, sign }] of Object.entries(STATUSES)) {
    if (!counts[status]) continue;
    const text = ` ${counts[status]} ${label.toLowerCase()}`;
    byId("counts").append(el("span", {}, el(`span.toned.${status}`, {}, sign), text));
    byId("status").append(new Option(label, status));
  }
  byId("operators").textContent = `Operators: ${data.run.operators.join(", ")}`;
  for (const name of byOperator(mutants).keys()) byId("operator").append(new Option(name));
}

/** @type {(some: Mutant[]) => Map<string, Mutant[]>} */
const byOperator = (some) => Map.groupBy(some, (mutant) => mutant.operator);

/**
 * Scores, those with the most undetected mutants first.
 * @param {string} heading
 * @param {[Node | string, Mutant[]][]} rows
 */
function scoreTable(heading, rows) {
  const tallies = rows.map(([name, some]) => ({ name, total: some.length, ...tally(some) }));
  tallies.sort((a, b) => b.scored - b.detected - (a.scored - a.detected));
  const columns = [heading, "Score", "Detected", "Survived", "Not covered", "Unscored"];
  const body = tallies.map(({ name, total, counts, detected, scored, score, grade, percent }) => {
    const numbers = [detected, counts.Survived, counts.NoCoverage, total - scored];
    return el("tr", {},
      el("th", { scope: "row" }, name),
      el(`td.${grade}`, {}, percent, el("span.bar", { style: `--share: ${score}%` })),
      numbers.map((number) => el(number ? "td" : "td.faint", {}, String(number))));
  });
  return el("section", {},
    el("h2", {}, `By ${heading.toLowerCase()}`),
    el("table", {}, el("tr.faint", {}, columns.map((name) => el("th", {}, name))), body));
}

/** @type {(heading: string, hint: string, items: any[]) => HTMLElement | false} */
const remarks = (heading, hint, items) =>
  items.length > 0 &&
  el("section", {}, el("h2", {}, heading), el("p.faint", {}, prose(hint)), bullets(items));

function overview() {
  const { notes, staleAccepted, seconds, shard } = data.run;
  const names = (tests) => tests.map((name) => el("code", {}, name));
  const files = data.files.map((f) => [el("a", { href: fileLink(f) }, f.path), f.mutants]);
  const stale = staleAccepted.map((it) => [el("code", {}, it.id), ` in ${it.file} is ${it.why}`]);
  return el("div.overview", {},
    remarks("Notes", "", notes.map(prose)),
    scoreTable("File", files),
    scoreTable("Operator", [...byOperator(mutants)]),
    remarks("Flaky tests", "They passed and failed with no mutant on, so they kill nothing.",
      names(data.flakyTests)),
    remarks("Idle tests", "They ran with every mutant that they could have killed, and killed none.",
      names(data.idleTests)),
    remarks("Stale accepted entries", "`cargo mutest accept --prune` removes them.", stale),
    el("p.faint", {},
      "The score is the killed and timed-out mutants, as a share of those, the survivors and ",
      `the mutants not covered. mutest ${data.version} took ${seconds.toFixed(1)} s`,
      shard ? ` for shard ${shard.index}/${shard.count}.` : "."));
}

// The list

function applyFilters() {
  const [status, operator, text] = ["status", "operator", "text"].map((id) => byId(id).value);
  const statuses = status.split(" ");
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  const passes = (/** @type {Mutant} */ m) => {
    if ((status && !statuses.includes(m.status)) || (operator && m.operator !== operator)) return false;
    const known = [m.id, place(m), m.function, m.description, m.diagnosis].join(" ").toLowerCase();
    return words.every((word) => known.includes(word));
  };
  view.entries = groups.map((group) => group.filter(passes)).filter((group) => group.length);
  view.matching = new Set(view.entries.flat());
  byId("matches").textContent = `${view.matching.size} of ${count(mutants.length, "mutant")}`;
  drawList(0);
}

/** Draws one page of the list. @param {number} first */
function drawList(first) {
  const list = byId("list");
  const found = view.entries.filter(([lead]) => inFindings.has(lead)).length;
  const end = Math.min(first + ENTRIES_PER_PAGE, view.entries.length);
  view.first = first;
  list.replaceChildren();
  if (end === 0) list.append(el("p.faint", {}, "No mutant matches."));
  if (first > 0) list.append(pageButton("Previous page", first - ENTRIES_PER_PAGE));
  if (first < found) list.append(el("h2", {}, `${count(found, "finding")}, surest first`));
  for (let index = first; index < end; index += 1) {
    const startsRest = index === Math.max(found, first);
    if (startsRest) list.append(el("h2", {}, found ? "Other mutants" : "Mutants"));
    list.append(entry(view.entries[index]));
  }
  const left = view.entries.length - end;
  if (left > 0) list.append(pageButton(`Next page (${left} more)`, end));
  list.scrollTop = 0;
}

/** @type {(label: string, first: number) => HTMLElement} */
function pageButton(label, first) {
  const button = el("button", {}, label);
  button.onclick = () => {
    drawList(first);
    markCurrent();
    byId("list").querySelector(".entry").focus();
  };
  return button;
}

/** @param {Mutant[]} group */
function entry([lead, ...others]) {
  return el(`a.entry.${lead.status}`, { href: mutantLink(lead) },
    el("span.row.faint", {}, verdict(lead), el("span", {}, place(lead))),
    el("span", {}, prose(lead.description)),
    el("span.faint", {}, "in ", el("code", {}, lead.function),
      others.length > 0 && `, and ${others.length} more with this cause`, " ", equivalenceTag(lead)));
}

const currentEntry = () => view.entries.findIndex(([lead]) => lead.group === view.mutant?.group);

// The source, and one mutant in it

/** @param {SourceFile} file */
function source(file) {
  const codes = highlight(file.source.replace(/\n$/, ""));
  const lines = codes.map((code, index) => el("div.line", { "data-label": index + 1 }, code));
  const blocks = [];
  for (let start = 0; start < lines.length; start += LINES_PER_BLOCK) {
    const some = lines.slice(start, start + LINES_PER_BLOCK);
    blocks.push(el("div.block", { style: `--lines: ${some.length}` }, some));
  }
  const { detected, scored, grade, percent } = tally(file.mutants);
  return el("div", {},
    el("div.path.row", {},
      el("h2", {}, file.path),
      el(`span.toned.${grade}`, {}, percent),
      el("span.faint", {}, `${detected} of ${scored} detected`)),
    blocks);
}

const sourceLines = () => byId("main").querySelectorAll(".block > .line");

/** Marks the open file's mutants that pass the filters. */
function drawMarks() {
  if (!view.file) return;
  for (const marks of byId("main").querySelectorAll(".marks")) {
    marks.parentElement.className = "line";
    marks.remove();
  }
  const lines = sourceLines();
  const shown = view.file.mutants.filter((mutant) => view.matching.has(mutant));
  for (const [number, some] of Map.groupBy(shown, (mutant) => mutant.location.start.line)) {
    const worst = ["Survived", "NoCoverage"].find((status) => some.some((m) => m.status === status));
    if (worst) lines[number - 1]?.classList.add(worst);
    lines[number - 1]?.append(el("span.marks", {}, some.map(mark)));
  }
}

/** @param {Mutant} mutant */
function mark(mutant) {
  const { label, sign } = STATUSES[mutant.status];
  const title = `${label}: ${mutant.description}`;
  const attributes = { href: mutantLink(mutant), title, "aria-label": title };
  return el(`a.mark.${mutant.status}`, attributes, sign);
}

/** The mutant's lines, before and after. @param {Mutant} mutant */
function change({ file, location: { start, end }, replacement }) {
  const lines = file.source.split("\n").slice(start.line - 1, end.line);
  const text = lines.join("\n");
  const from = start.column - 1;
  const to = text.lastIndexOf("\n") + end.column;
  const changed = text.slice(0, from) + replacement + text.slice(to);
  const side = (tone, sign, codes) =>
    el("div", {}, codes.map((code) => el(`div.line.${tone}`, { "data-label": sign }, code)));
  return el("div.change", {},
    side("low", "−", highlight(text, from, to)),
    side("high", "+", highlight(changed, from, from + replacement.length)));
}

/**
 * A list that starts open if it is short.
 * @type {(summary: string, items: any[]) => HTMLElement | false}
 */
const folded = (summary, items) =>
  items.length > 0 &&
  el("details", items.length <= 3 ? { open: "" } : {}, el("summary", {}, summary), bullets(items));

/** @type {(verb: string, list: number) => HTMLElement | false} */
function testList(verb, list) {
  const steps = data.testLists[list].match(/\S+/g) ?? [];
  let index = 0;
  const names = steps.map((step) => el("code", {}, data.tests[(index += Number(step))]));
  return folded(`${verb} by ${count(names.length, "test")}`, names);
}

/** @param {string} text */
function command(text) {
  const code = el("code", {}, text);
  const copy = el("button", {}, "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // Pages served over plain HTTP have no clipboard.
      getSelection().selectAllChildren(code);
    }
  };
  return el("div.command", {}, code, copy);
}

/** @param {Mutant} mutant */
function detail(mutant) {
  const { id, status, diagnosis, reason, gap, accepted } = mutant;
  const others = mutant.group.filter((other) => other !== mutant).map((other) => [
    el("a", { href: mutantLink(other) }, prose(other.description)),
    el("span.faint", {}, ` line ${other.location.start.line}`),
  ]);
  const tags = [diagnosis, accepted && `accepted: ${STATUSES[accepted].label.toLowerCase()}`];
  return el(`section.${status}`, { id: "detail", tabindex: -1, "aria-label": `Mutant ${id}` },
    el("div", {},
      el("div.row", {},
        verdict(mutant),
        el("h3", {}, prose(mutant.description)),
        tags.map((tag) => tag && el("span.tag.faint", {}, tag)),
        equivalenceTag(mutant)),
      el("p.faint", {},
        `${mutant.operator} in `, el("code", {}, mutant.function), " · ",
        el("a", { href: mutantLink(mutant) }, `#${id}`))),
    change(mutant),
    reason && el("p", {}, prose(reason)),
    gap && el("p", {}, el("b", {}, "What to do: "), prose(gap.advice)),
    testList("Killed", mutant.killedBy),
    testList("Covered", mutant.coveredBy),
    folded(`${count(others.length, "other mutant")} with this cause`, others),
    command(`cargo mutest test ${id}`));
}

// Moving about

/** Shows what the address names: `#ID`, `#file=PATH`, or else the overview. */
function route() {
  const [[key, path] = []] = new URLSearchParams(location.hash.slice(1));
  const mutant = mutantsById.get(key);
  const file = mutant?.file ?? data.files.find((it) => key === "file" && it.path === path);
  const main = byId("main");
  const focusWasInMain = main.contains(document.activeElement);
  const redraw = !file || file !== view.file;
  Object.assign(view, { file, mutant });
  byId("detail")?.remove();
  if (redraw) {
    main.replaceChildren(file ? source(file) : overview());
    main.scrollTop = 0;
    drawMarks();
  }
  if (key && !file) main.prepend(el("p.banner", {}, `This report has nothing at ${location.hash}.`));
  if (mutant) {
    const lines = sourceLines();
    const card = detail(mutant);
    lines[Math.min(mutant.location.start.line, lines.length) - 1].after(card);
    card.scrollIntoView({ block: redraw ? "center" : "nearest" });
    const first = Math.floor(currentEntry() / ENTRIES_PER_PAGE) * ENTRIES_PER_PAGE;
    if (first >= 0 && first !== view.first) drawList(first);
  }
  markCurrent()?.scrollIntoView({ block: "nearest" });
  if (focusWasInMain) (byId("detail") ?? main).focus({ preventScroll: true });
}

/** Marks the open mutant in the source and in the list, and returns its entry. */
function markCurrent() {
  for (const link of document.querySelectorAll("[aria-current]")) link.ariaCurrent = null;
  if (!view.mutant) return undefined;
  const entry = byId("list").querySelectorAll(".entry")[currentEntry() - view.first];
  const mark = byId("main").querySelector(`.mark[href="${mutantLink(view.mutant)}"]`);
  for (const link of [entry, mark]) link?.setAttribute("aria-current", "true");
  return entry;
}

/**
 * Routes at once, where `hashchange` would come too late for the next of several quick keys.
 * @param {string} link
 */
function go(link) {
  history.replaceState(null, "", link);
  route();
}

/** @param {number} index */
function openEntry(index) {
  if (!view.entries[index]) return;
  go(mutantLink(view.entries[index][0]));
  byId("detail").focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const keys = event.target.matches("input, select")
    ? {
        Enter: event.target.id === "text" && (() => openEntry(0)),
        Escape: () => byId("main").focus(),
      }
    : {
        j: () => openEntry(currentEntry() + 1),
        k: () => openEntry(currentEntry() - 1),
        "/": () => byId("text").focus(),
        Escape: () => go(view.mutant ? fileLink(view.file) : "#"),
      };
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.theme = (root.theme ?? preferred) === "dark" ? "light" : "dark";
}

drawHeader();
applyFilters();
route();
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
byId("theme").addEventListener("click", switchTheme);
document.querySelector(".filters").addEventListener("input", () => {
  applyFilters();
  drawMarks();
  markCurrent();
});
