// A file, with a mark for each mutant.

const LINES_PER_BLOCK = 100;

/** @param {SourceFile} file */
function source(file) {
  const codes = highlight(file.source.replace(/\n$/, ""));
  const lines = codes.map((code, index) => el("div.line", { "data-label": index + 1 }, code));
  const blocks = [];
  for (let start = 0; start < lines.length; start += LINES_PER_BLOCK) {
    const some = lines.slice(start, start + LINES_PER_BLOCK);
    blocks.push(el("div.block", { style: `--lines: ${some.length}` }, some));
  }
  const { detected, scored, grade, percent, withAccepted } = tally(file.mutants);
  return el("div", {},
    el("div.path.row", {},
      el("h2", {}, file.path),
      el(`span.toned.${grade}`, {}, percent),
      withAccepted && el("span.faint", {}, withAccepted),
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

/** Tab passes over the marks, since the list leads to every mutant. @param {Mutant} mutant */
function mark(mutant) {
  const { label, sign } = STATUSES[mutant.status];
  const title = `${label}: ${mutant.description}`;
  const attributes = { href: mutantLink(mutant), title, "aria-label": title, tabindex: -1 };
  return el(`a.mark.${mutant.status}`, attributes, sign);
}
