// Filters and finds in a shared page, by the rules that `src/filter.rs` and `src/find.rs` have for a server.
/** @import { Columns, Filter, Listing, Matches, Row } from "./types.js" */

const LISTED_BEFORE = 150,
  LISTED_AFTER = 30,
  MOST_MARKS = 4000,
  MOST_FOUND = 60;

/** @param {string} sentence @param {string} name */
function hasWhole(sentence, name) {
  const escaped = name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\p{N}_#])${escaped}(?![\\p{L}\\p{N}_#])`, "u").test(sentence);
}

/** @param {Filter} filter @param {Set<string>} names In lower case. */
export function matcher({ kinds, text, agent, interest }, names) {
  const whole = text.trim().toLowerCase();
  const words = names.has(whole) ? [whole] : whole.split(/\s+/);
  return (/** @type {Row} */ row) => {
    const sentence = `${row.kind} ${row.text} ${row.label ?? ""}`.toLowerCase();
    return (
      (kinds.length === 0 || kinds.includes(row.kind)) &&
      (agent === null || row.agent === agent || row.target === agent) &&
      (interest === null || row.interest === interest) &&
      words.every((word) => sentence.includes(word) && (!names.has(word) || hasWhole(sentence, word)))
    );
  };
}

/** @param {Row[]} rows @param {number} tick @param {number | undefined} from @param {number} dropped @returns {Listing} */
export function listing(rows, tick, from, dropped) {
  const present = rows.findLastIndex((row) => row.tick < tick) + 1;
  const first = Math.max(0, Math.min(from ?? present - LISTED_BEFORE, rows.length - 1));
  const marked = rows.filter((_, at) => at % Math.ceil(rows.length / MOST_MARKS) === 0);
  return {
    total: rows.length,
    first,
    dropped,
    rows: rows.slice(first, (from === undefined ? present : first + LISTED_BEFORE) + LISTED_AFTER),
    marks: marked.map((row) => [row.tick, row.kind]),
  };
}

/** @param {Columns} present @param {Record<number, [string, string | null]>} names @param {string} sought @returns {Matches} */
export function matches(present, names, sought) {
  const text = sought.toLowerCase();
  const ranked = [...present.id].flatMap((id) => {
    const [name, label] = names[id];
    const words = [name, label ?? "", `${name} #${id}`, `#${id}`, `${id}`].map((word) => word.toLowerCase());
    const entry = /** @type {Matches["best"][number]} */ ([id, name, label]);
    return words.some((word) => word.includes(text)) ? [{ entry, rank: words.includes(text) ? 0 : 1 }] : [];
  });
  ranked.sort((first, second) => first.rank - second.rank);
  return { total: ranked.length, best: ranked.slice(0, MOST_FOUND).map((it) => it.entry) };
}
