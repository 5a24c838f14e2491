// Makes elements. The report's text enters the page only as text nodes and attribute values, never as HTML.

const byId = (/** @type {string} */ id) => document.getElementById(id);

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
  return fill(element, children);
}

/** Appends children as `el` takes them. @type {(element: HTMLElement, ...children: any[]) => HTMLElement} */
function fill(element, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child) element.append(...(typeof child === "string" ? inSourceOrder(child) : [child]));
  }
  return element;
}

/** The blocks that Unicode sets aside for scripts that run right to left. */
const RIGHT_TO_LEFT = "[\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}]";
const REORDERING = new RegExp(
  `([\\u061c\\u200e\\u200f\\u202a-\\u202e\\u2066-\\u2069]|(?!\\u061c)${RIGHT_TO_LEFT}` +
    `(?:[\\p{M}\\d_\\u200c]| *(?!\\u061c)${RIGHT_TO_LEFT})*)`,
  "u",
);

/**
 * Between two right-to-left names a browser would swap the operands and draw `>=` as `=<`. So each
 * such name is set apart, and each control of direction is shown by its number.
 * @type {(text: string) => (Node | string)[]}
 */
function inSourceOrder(text) {
  return text.split(REORDERING).map((part, index) => {
    if (index % 2 === 0) return part;
    const isControl = /^\p{Bidi_Control}$/u.test(part);
    const number = part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    const textContent = isControl ? `<U+${number}>` : part;
    return Object.assign(document.createElement("bdi"), { textContent, className: isControl ? "control" : "" });
  });
}

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** In quoted code: a literal, which may hold backticks and may be cut short, or the closing backtick. */
const LITERAL_OR_END = /r(#+)"[^]*?(?:"\1|…)|"(?:[^"\\…]|\\.)*(?:"|…)|'[^\\]'|`(?![^\s.,;:)?!])/g;

/** A sentence, with the parts in backticks set as code. @param {string} text */
function prose(text) {
  const opening = /(?<![^\s(])`/g;
  const parts = [];
  let done = 0;
  for (let start; (start = opening.exec(text)); ) {
    LITERAL_OR_END.lastIndex = opening.lastIndex;
    let end;
    do end = LITERAL_OR_END.exec(text);
    while (end && end[0] !== "`");
    if (!end) break;
    parts.push(text.slice(done, start.index), el("code.quoted", {}, text.slice(start.index + 1, end.index)));
    done = opening.lastIndex = end.index + 1;
  }
  return [...parts, text.slice(done)];
}

const bullets = (/** @type {any[]} */ items) => el("ul", {}, items.map((it) => el("li", {}, it)));

/** @type {(label: string, onclick: () => void) => HTMLElement} */
const button = (label, onclick) => Object.assign(el("button", { type: "button" }, label), { onclick });
