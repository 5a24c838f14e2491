// Reads the report, and holds what the reader has chosen.

/**
 * @typedef {{line: number, column: number}} Position 1-based, with columns in UTF-16 units.
 * @typedef {{path: string, source: string, functions: Fn[], mutants: Mutant[]}} SourceFile
 *
 * @typedef {object} Fn
 * @property {string} name No other function of its file has it.
 * @property {string} key Added on loading, as are `file` and `mutants`.
 * @property {SourceFile} file
 * @property {Mutant[]} mutants
 *
 * @typedef {object} Mutant
 * @property {string} id
 * @property {string} operator
 * @property {string} description
 * @property {number} function An index into its file's `functions`.
 * @property {string} functionName As the terminal prints it.
 * @property {{start: Position, end: Position}} location
 * @property {string} replacement
 * @property {keyof STATUSES} status
 * @property {?string} reason
 * @property {?string} diagnosis
 * @property {?{advice: string, likelyEquivalent: boolean}} gap
 * @property {?{level: string, reason: string}} harm
 * @property {?keyof STATUSES} accepted
 * @property {?string} stale Why the verdict may no longer hold.
 * @property {boolean} reused Whether `--incremental` took the verdict from an earlier run.
 * @property {?{code: string, question: string}} suggestion
 * @property {number} killedBy An index into `testLists`, as is `coveredBy`.
 * @property {number} coveredBy
 * @property {SourceFile} file Added on loading, as are `fn` and `group`.
 * @property {Fn} fn
 * @property {Mutant[]} group Its finding, or itself alone.
 *
 * @typedef {object} Data What `html.rs` writes.
 * @property {string} version
 * @property {{high: number, low: number}} thresholds
 * @property {{seconds: number, interrupted: boolean, operators: string[], notes: string[],
 *   untried: {file: string, function: string, line: number, isChanged: boolean}[],
 *   staleAccepted: {id: string, file: string, why: string}[]}} run
 * @property {string} project
 * @property {boolean} isPartial The score is that of a part of the project.
 * @property {boolean} isRetry Only earlier survivors were tried, so there is no score.
 * @property {?string} rejectedReverts Says which changes could not be undone.
 * @property {[string, string][]} context Labelled sentences that belong beside the score.
 * @property {[string, string][]} warnings Likewise, for a gate that failed or a run that did not end.
 * @property {string} command `cargo mutest`, with the flags that lead it to this project.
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

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);
for (const file of data.files) {
  for (const fn of file.functions) Object.assign(fn, { key: `${file.path}:${fn.name}`, file, mutants: [] });
  for (const mutant of file.mutants) {
    Object.assign(mutant, { file, fn: file.functions[mutant.function], group: [mutant] });
    mutant.fn.mutants.push(mutant);
  }
}
const functions = data.files.flatMap((file) => file.functions);
const mutants = data.files.flatMap((file) => file.mutants);
const mutantsById = new Map(mutants.map((mutant) => [mutant.id, mutant]));
const byOperator = Map.groupBy(mutants, (mutant) => mutant.operator);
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
  /** @type {Mutant | undefined} The one whose card is open. */
  mutant: undefined,
  /** @type {Mutant | undefined} The last one opened, from which the keys go on. */
  cursor: undefined,
};

const mutantLink = (/** @type {Mutant} */ mutant) => `#${encodeURIComponent(mutant.id)}`;
/** Shows a file, and narrows the list to it. */
const fileLink = (/** @type {SourceFile} */ file) => `#file=${encodeURIComponent(file.path)}`;
/** Shows a file, and leaves the list as it is. */
const sourceLink = (/** @type {SourceFile} */ file) => `#source=${encodeURIComponent(file.path)}`;
const functionLink = (/** @type {Fn} */ fn) => `#function=${encodeURIComponent(fn.key)}`;
const place = (/** @type {Mutant} */ mutant) => `${mutant.file.path}:${mutant.location.start.line}`;

const isUndetected = (/** @type {Mutant} */ { status }) => status === "Survived" || status === "NoCoverage";

/** The counts and the score of some mutants. @param {Mutant[]} some */
function tally(some) {
  const counts = Object.fromEntries(Object.keys(STATUSES).map((status) => [status, 0]));
  for (const { status } of some) counts[status] += 1;
  const detected = counts.Killed + counts.Timeout;
  const scored = detected + counts.Survived + counts.NoCoverage;
  // Rounding down keeps 100% for runs that detect everything.
  const share = (all) => (all ? Math.floor((1000 * detected) / all) / 10 : 0);
  const score = share(scored);
  const accepted = some.filter((mutant) => ["Survived", "NoCoverage"].includes(mutant.accepted)).length;
  const withAccepted = accepted
    ? `${share(scored + accepted).toFixed(1)}% with ${count(accepted, "accepted survivor")}`
    : "";
  const { high, low } = data.thresholds;
  // A part that does well says nothing of the whole, so it is never green.
  const best = data.isPartial ? "unscored" : "high";
  const grade = !scored ? "unscored" : score >= high ? best : score >= low ? "middle" : "low";
  const percent = scored ? `${score.toFixed(1)}%` : "–";
  return { counts, detected, scored, score, grade, percent, withAccepted };
}
