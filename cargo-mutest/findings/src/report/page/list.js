// The filters, and the list of findings and other mutants.

const ENTRIES_PER_PAGE = 100;
/** The ids of the controls, which are also their keys in a link. */
const FILTERS = ["status", "operator", "file", "function", "text"];

const ownName = (/** @type {Fn} */ fn) => fn.name.replace(/ \(.*\)$/, "").split("::").at(-1).toLowerCase();
const ownNames = new Set(functions.map(ownName));

const printedNames = new Set(mutants.map((mutant) => mutant.functionName.toLowerCase()));

/**
 * The test for one word of the text filter. Names and places can be pasted as the terminal prints them.
 * A word that is a function's name finds that function, and not each name that holds it.
 * @type {(typed: string) => (mutant: Mutant) => boolean}
 */
function wordTest(typed) {
  const word = typed.replace(/^`(.+)`$/, "$1");
  const [, path, line, column] = word.match(/^(.+?):(\d+)(?::(\d+))?:?$/) ?? [];
  if (path) return (mutant) => isAt(mutant, path, Number(line), Number(column));
  if (ownNames.has(word)) return (mutant) => ownName(mutant.fn) === word;
  if (printedNames.has(word)) return (mutant) => mutant.functionName.toLowerCase() === word;
  return (mutant) => {
    const { id, fn, functionName, description, diagnosis } = mutant;
    return [id, place(mutant), fn.name, functionName, description, diagnosis].join(" ").toLowerCase().includes(word);
  };
}

/**
 * The terminal's path starts at the current folder, so it may be longer or shorter than the report's.
 * Its columns count characters, where the report's count UTF-16 units.
 * @type {(mutant: Mutant, path: string, line: number, column: number) => boolean}
 */
function isAt({ file, location: { start } }, path, line, column) {
  const ours = `/${file.path.toLowerCase()}`;
  const theirs = `/${path.replaceAll("\\", "/").replace(/^(\.\.?\/)+/, "")}`;
  if (start.line !== line || !(ours.endsWith(theirs) || theirs.endsWith(ours))) return false;
  const textBefore = file.source.split("\n")[line - 1].slice(0, start.column - 1);
  return !column || column === start.column || column === [...textBefore].length + 1;
}

function applyFilters() {
  const [status, operator, file, fn, text] = FILTERS.map((id) => byId(id).value);
  const statuses = status.split(" ");
  const tests = (text.toLowerCase().match(/\S+/g) ?? []).map(wordTest);
  const passes = (/** @type {Mutant} */ m) =>
    (!status || statuses.includes(m.status) || (status === "Stale" && m.stale)) &&
    (!operator || m.operator === operator) &&
    (!file || m.file.path === file) &&
    (!fn || m.fn.key === fn) &&
    tests.every((test) => test(m));
  view.entries = groups.map((group) => group.filter(passes)).filter((group) => group.length);
  view.matching = new Set(view.entries.flat());
  byId("matches").textContent = `${view.matching.size} of ${count(mutants.length, "mutant")}`;
  byId("clear").hidden = !(status || operator || file || fn || text);
  drawList(0);
}

/** Draws one page of the list. @param {number} first */
function drawList(first) {
  const list = byId("list");
  const found = view.entries.filter(([lead]) => inFindings.has(lead)).length;
  const end = Math.min(first + ENTRIES_PER_PAGE, view.entries.length);
  view.first = first;
  list.replaceChildren();
  if (end === 0) list.append(el("p.faint", {}, mutants.length > 0 ? "No mutant matches." : "This report has no mutants."));
  if (first > 0) list.append(pageButton("Previous page", first - ENTRIES_PER_PAGE));
  if (first < found) list.append(el("h2", {}, `${count(found, "finding")}, most harmful first`));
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
const pageButton = (label, first) =>
  button(label, () => {
    drawList(first);
    markCurrent();
    byId("list").querySelector(".entry").focus();
  });

/** @param {Mutant} mutant */
function verdict({ status }) {
  return el(`span.toned.${status}`, {}, `${STATUSES[status].sign} ${STATUSES[status].label}`);
}

const tag = (/** @type {any} */ text) => text && [" ", el("span.tag.faint", {}, text)];

/** @param {Mutant} mutant */
function caveats({ gap, stale, reused }) {
  return [tag(gap?.likelyEquivalent && "equivalent"), tag(stale && "stale"), tag(reused && "reused")];
}

/** @param {Mutant[]} group */
function entry([lead, ...others]) {
  return el(`a.entry.${lead.status}`, { href: mutantLink(lead), tabindex: -1 },
    el("span.row.faint", {}, verdict(lead), el("span", {}, place(lead))),
    el("span", {}, prose(lead.description)),
    lead.harm && el("span.faint", {}, `${lead.harm.level} harm: ${lead.harm.reason}`),
    el("span.faint", {}, "in ", el("code", {}, lead.fn.name),
      others.length > 0 && `, and ${others.length} more with this cause`, caveats(lead)));
}

const currentEntry = () => view.entries.findIndex(([lead]) => lead.group === view.cursor?.group);

/** Marks the reader's place in the source and in the list, and returns its entry. */
function markCurrent() {
  for (const link of document.querySelectorAll("[aria-current]")) link.removeAttribute("aria-current");
  const entries = byId("list").querySelectorAll(".entry");
  const entry = view.cursor && entries[currentEntry() - view.first];
  const mark = view.mutant && byId("main").querySelector(`.mark[href="${mutantLink(view.mutant)}"]`);
  for (const link of [entry, mark]) link?.setAttribute("aria-current", "true");
  // The list is one stop for Tab, and the arrows move within it.
  for (const other of entries) other.tabIndex = other === (entry ?? entries[0]) ? 0 : -1;
  return entry;
}

/** Brings the reader's place into the list's view, and scrolls nothing else. */
function revealCurrent() {
  const first = Math.floor(currentEntry() / ENTRIES_PER_PAGE) * ENTRIES_PER_PAGE;
  if (first >= 0 && first !== view.first) drawList(first);
  const [list, entry] = [byId("list"), markCurrent()];
  if (!entry) return;
  const least = entry.offsetTop + entry.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), entry.offsetTop);
}

/** @param {number} step */
function focusEntry(step) {
  const entries = [...byId("list").querySelectorAll(".entry")];
  entries[entries.indexOf(document.activeElement) + step]?.focus();
}
