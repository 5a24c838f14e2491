// Colours Rust.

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
      if (plain) fill(lines.at(-1), marked ? el("mark", {}, node) : node);
    }
  };
  for (const { start, end, kind } of tokens(text)) {
    add(start, Math.min(end, from), kind, false);
    add(Math.max(start, from), Math.min(end, to), kind, true);
    add(Math.max(start, to), end, kind, false);
  }
  return lines;
}
