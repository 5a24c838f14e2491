// The address holds all that the reader has chosen: `#ID` or `#source=PATH` or neither, then the
// filters, the theme, and as `at` the last mutant opened. With neither, the page shows the file that
// the filter `file` names, or else the overview. This script comes last, and starts the page.

const SETTINGS = [...FILTERS, "theme", "at"];
const root = document.documentElement;

/** The filters that the list was drawn with. */
let applied;

/** A link to a place, with today's settings where it has none of its own. @param {string} link */
function withSettings(link) {
  const own = new URLSearchParams(link.slice(1));
  const settings = Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
  settings.theme = root.dataset.theme;
  if (![...own.keys()].some((key) => mutantsById.has(key))) settings.at = view.cursor?.id;
  const kept = Object.entries(settings).filter(([key, value]) => value && !own.has(key));
  return `#${[link.slice(1), new URLSearchParams(kept).toString()].filter(Boolean).join("&")}`;
}

const hereLink = () => (view.mutant ? mutantLink(view.mutant) : view.file ? sourceLink(view.file) : "#");

/**
 * Routes at once, where an event would come too late for the next of several quick keys.
 * A series of steps of one kind is one entry of the history, so that Back undoes the series.
 * @param {string} link
 * @param {"step" | "filter"} [kind]
 */
function go(link, kind) {
  const address = withSettings(link);
  if (address === (location.hash || "#")) return;
  rememberScroll();
  history[kind && history.state?.kind === kind ? "replaceState" : "pushState"]({ kind }, "", address);
  route();
}

function rememberScroll() {
  history.replaceState({ ...history.state, scroll: byId("main").scrollTop }, "");
}

/** Shows what the address says. */
function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  const key = [...address.keys()].find((it) => !SETTINGS.includes(it));
  const mutant = mutantsById.get(key);
  const path = key ? address.get("source") : address.get("file");
  const file = mutant?.file ?? data.files.find((it) => it.path === path);
  const main = byId("main");
  const focusWasInMain = main.contains(document.activeElement);
  const isNewFile = file !== view.file || main.childElementCount === 0;
  const isNewMutant = mutant !== view.mutant;
  Object.assign(view, { file, mutant, cursor: mutant ?? mutantsById.get(address.get("at")) });
  document.body.className = file ? "reading" : "";

  const filters = readSettings(address);
  const isNewFilter = filters !== applied;
  if (isNewFilter) applyFilters();
  applied = filters;
  for (const old of main.querySelectorAll("#detail, #missing")) old.remove();
  if (isNewFile) {
    main.replaceChildren(file ? source(file) : overview());
    main.scrollTop = 0;
    scrollTo(0, 0);
  }
  if (isNewFile || isNewFilter) drawMarks();
  if ((key || path) && !file) main.prepend(el("p.banner", { id: "missing" }, `This report has nothing at ${location.hash}.`));
  if (mutant) {
    const [lines, { card, line }] = [sourceLines(), detail(mutant)];
    lines[Math.min(line, lines.length) - 1].after(card);
    scrollToChange(card);
    const isTall = card.offsetHeight > Math.min(main.clientHeight, innerHeight) * 0.7;
    if (isNewMutant) card.scrollIntoView({ block: isTall ? "start" : isNewFile ? "center" : "nearest" });
  } else if (history.state?.scroll) {
    main.scrollTop = history.state.scroll;
  }
  revealCurrent();
  if (focusWasInMain) (byId("detail") ?? main).focus({ preventScroll: true });
}

/** Sets the controls, and returns the filters as one string. @param {URLSearchParams} address */
function readSettings(address) {
  const theme = address.get("theme");
  if (theme === "dark" || theme === "light") root.dataset.theme = theme;
  for (const control of FILTERS.map(byId)) {
    const value = address.get(control.id) ?? "";
    if (control.value !== value) control.value = value;
    // A link from another report may name a function that this one lacks.
    if (control.selectedIndex === -1) control.value = "";
  }
  return FILTERS.map((id) => byId(id).value).join("\n");
}

/** Going back should not undo a change of theme. @param {PopStateEvent} event */
function onHistory(event) {
  const theme = root.dataset.theme;
  route();
  if (!event.state || !theme) return;
  root.dataset.theme = theme;
  history.replaceState(history.state, "", withSettings(hereLink()));
}

/** @param {number} index */
function openEntry(index) {
  if (!view.entries[index]) return;
  go(mutantLink(view.entries[index][0]), "step");
  byId("detail").focus({ preventScroll: true });
}

const step = (/** @type {number} */ by) => openEntry(Math.max(currentEntry() + by, 0));

/** Narrows the list to one function, and opens its first finding. @param {Fn} fn */
function openFunction(fn) {
  for (const id of FILTERS) byId(id).value = id === "function" ? fn.key : "";
  go(mutantLink(groups.flat().find((mutant) => mutant.fn === fn)));
}

/** Narrows the list to one file, and shows that file. @param {SourceFile} file */
function openFile(file) {
  // These two were chosen for other code, and would leave the list empty.
  byId("function").value = "";
  byId("text").value = "";
  go(fileLink(file));
}

/** The overview is about all files, so it ends a narrowing to one. */
function openOverview() {
  byId("file").value = "";
  go("#");
}

/** The filters of a file and of a function must never contradict each other. @param {Event} event */
function onFilter({ target }) {
  const file = data.files.find((it) => it.path === byId("file").value);
  if (target.id === "file" && file) return openFile(file);
  if (target.id === "function" && !file?.functions.some((fn) => fn.key === target.value)) byId("file").value = "";
  go(hereLink(), "filter");
}

/** @param {MouseEvent} event */
function onClick(event) {
  const link = event.target.closest("a")?.getAttribute("href");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const fn = functions.find((it) => functionLink(it) === link);
  const file = data.files.find((it) => fileLink(it) === link);
  if (fn) openFunction(fn);
  else if (file) openFile(file);
  else if (link === "#") openOverview();
  else go(link);
  // The next Tab should be in what the link opened.
  (byId("detail") ?? byId("main")).focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isInList = event.target.matches(".entry");
  const keys = event.target.matches("input, select")
    ? {
        Enter: event.target.id === "text" && (() => openEntry(0)),
        Escape: () => byId("main").focus(),
      }
    : {
        j: () => step(1),
        k: () => step(-1),
        o: () => (openOverview(), byId("main").focus()),
        "/": () => (isNarrow() && openOverview(), byId("text").focus()),
        Escape: () => (view.mutant ? go(sourceLink(view.file)) : openOverview()),
        ArrowDown: isInList && (() => focusEntry(1)),
        ArrowUp: isInList && (() => focusEntry(-1)),
      };
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
}

/** A narrow screen shows a file or the list, and not both. */
const isNarrow = () => byId("list").offsetParent === null;

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  history.replaceState(history.state, "", withSettings(hereLink()));
}

function clearFilters() {
  for (const id of FILTERS) byId(id).value = "";
  go(hereLink());
}

drawHeader();
route();
addEventListener("popstate", onHistory);
addEventListener("beforeunload", rememberScroll);
addEventListener("click", onClick);
addEventListener("keydown", onKey);
byId("theme").addEventListener("click", switchTheme);
byId("clear").addEventListener("click", clearFilters);
document.querySelector(".filters").addEventListener("input", onFilter);
