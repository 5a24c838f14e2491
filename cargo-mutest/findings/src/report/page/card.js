// One mutant: its change, its explanation, and what to do next.

/** Unchanged lines that are shown on each side of a change. */
const CONTEXT = 1;
/** A replacement of more characters is marked only where it differs. */
const SHORT = 60;

/**
 * The mutant's lines before and after, the offset at which they start to differ, and the lengths that differ.
 * @param {Mutant} mutant
 */
function difference({ file, location: { start, end }, replacement }) {
  const before = file.source.split("\n").slice(start.line - 1, end.line).join("\n");
  const [head, tail] = [before.slice(0, start.column - 1), before.slice(before.lastIndexOf("\n") + end.column)];
  const original = before.slice(head.length, before.length - tail.length);
  const words = (text) => text.match(/\p{XIDC}+|\s+|[-+*/%^!&|<>=]+|[^]/gu) ?? [];
  const [old, changed] = [words(original), words(replacement)];
  let from = head.length;
  if (original.length > SHORT || original.includes("\n")) {
    const shared = () => old.length > 0 && changed.length > 0;
    for (; shared() && old[0] === changed[0]; changed.shift()) from += old.shift().length;
    for (; shared() && old.at(-1) === changed.at(-1); changed.pop()) old.pop();
  }
  const line = start.line + before.slice(0, from).split("\n").length - 1;
  const lengths = [old, changed].map((side) => side.join("").length);
  return { texts: [before, head + replacement + tail], from, lengths, line };
}

/** @param {ReturnType<difference>} difference */
function change({ texts, from, lengths }) {
  const side = (index, tone, sign) => {
    const [text, to] = [texts[index], from + lengths[index]];
    const lineAt = (offset) => text.slice(0, offset).split("\n").length - 1;
    const codes = highlight(text, from, to);
    const [first, end] = [Math.max(lineAt(from) - CONTEXT, 0), lineAt(to) + CONTEXT + 1];
    const omitted = (lines) => lines > 0 && el("div.omitted.faint", {}, `${count(lines, "unchanged line")}`);
    return el("div", {},
      omitted(first),
      codes.slice(first, end).map((code) => el(`div.line.${tone}`, { "data-label": sign }, code)),
      omitted(codes.length - end));
  };
  return el("div.change", {}, side(0, "low", "−"), side(1, "high", "+"));
}

/** One line can wrap to more than the height of its side. @param {HTMLElement} card */
function scrollToChange(card) {
  const sides = [...card.querySelectorAll(".change > div")];
  for (const side of sides) {
    const mark = side.querySelector("mark") ?? card.querySelector("mark");
    side.scrollTop = (mark?.offsetTop ?? 0) - side.clientHeight / 2;
  }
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

/** @type {(label: string, text: string, shown: HTMLElement) => HTMLElement} */
function copyable(label, text, shown = el("code", {}, text)) {
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // Pages served over plain HTTP have no clipboard.
      getSelection().selectAllChildren(shown);
    }
  });
  return el("div.command", { role: "group", "aria-label": label }, el("span.faint", {}, label), shown, copy);
}

/** @param {Mutant} mutant */
function actions({ id, group, suggestion }) {
  const undetectedIds = group.filter(isUndetected).map((mutant) => mutant.id);
  const command = (label, words) => copyable(label, `${data.command} ${words}`);
  const lines = suggestion && highlight(suggestion.code.trimEnd()).map((code) => el("div", {}, code, "\n"));
  return [
    suggestion && [
      el("p", {}, el("b", {}, "A test that kills it. "), prose(suggestion.question)),
      copyable("Test", suggestion.code, el("pre", {}, lines)),
      command("Add it", `review --id ${id}`),
    ],
    command("Reproduce", `test ${id}`),
    undetectedIds.length > 0 && command("Accept", `accept ${undetectedIds.join(" ")} --reason "not yet reviewed"`),
  ];
}

/** The card, and the line that it belongs under. @param {Mutant} mutant */
function detail(mutant) {
  const { id, status, diagnosis, reason, gap, harm, accepted, stale } = mutant;
  const others = mutant.group.filter((other) => other !== mutant).map((other) => [
    el("a", { href: mutantLink(other) }, prose(other.description)),
    el("span.faint", {}, other.file === mutant.file ? ` line ${other.location.start.line}` : ` ${place(other)}`),
  ]);
  const differs = difference(mutant);
  const stepButton = (label, by) =>
    Object.assign(button(label, () => step(by)), { disabled: !view.entries[currentEntry() + by] });
  const card = el(`section.${status}`, { id: "detail", tabindex: -1, "aria-label": `Mutant ${id}` },
    el("div", {},
      el("div.row", {},
        verdict(mutant),
        el("h3", {}, prose(mutant.description)),
        tag(diagnosis),
        tag(accepted && `accepted: ${STATUSES[accepted].label.toLowerCase()}`),
        caveats(mutant)),
      el("p.faint", {},
        `${mutant.operator} in `, el("a", { href: functionLink(mutant.fn) }, el("code", {}, mutant.fn.name)), " · ",
        el("a", { href: mutantLink(mutant) }, `#${id}`))),
    stale && el("p.banner", {}, `This verdict is stale: ${stale}.`),
    change(differs),
    reason && el("p", {}, prose(reason)),
    harm && el("p", {}, el("b", {}, `Harm, ${harm.level}: `), `it ${harm.reason}.`),
    gap && el("p", {}, el("b", {}, "What to do: "), prose(gap.advice)),
    testList("Killed", mutant.killedBy),
    testList("Covered", mutant.coveredBy),
    folded(`${count(others.length, "other mutant")} with this cause`, others),
    actions(mutant),
    el("div.row", {}, stepButton("Previous", -1), stepButton("Next", 1)));
  return { card, line: differs.line };
}
