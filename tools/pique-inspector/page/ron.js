// Values as they are being edited, and the fewest changes that turn what is written into them.
/** @import { Draft, Edit, Path, Schema, Syntax } from "./types.js" */

/** A longer value than this is written over several lines. */
const WIDTH = 84;

/** @param {Syntax} syntax @returns {Draft} */
export const draftOf = (syntax) => ({ ...syntax, children: syntax.children.map(draftOf), origin: syntax });

/** @param {Syntax["shape"]} shape @param {Draft[]} children @returns {Draft} */
export const value = (shape, text = "", children = []) => ({ shape, text, key: null, children });

/** The same value as something new, which has no place in the file. @param {Syntax} syntax @returns {Draft} */
export const detached = ({ shape, text, key, children }) => ({ shape, text, key, children: children.map(detached) });

/** A copy that later edits leave alone. @param {Draft} draft @returns {Draft} */
export const copyOf = (draft) => ({ ...draft, children: draft.children.map(copyOf) });

/** @template {Syntax} Group @param {Group | undefined} group @param {string} key @returns {Group | undefined} */
export const fieldOf = (group, key) => /** @type {Group | undefined} */ (group?.children.find((it) => it.key === key));

/** Whether two values are the same, whatever the order of their fields. @param {Syntax} [first] @param {Syntax} [second] @returns {boolean} */
export function isSame(first, second) {
  if (!first || !second) return first === second;
  // A value that was typed as RON is one word, whatever it holds.
  if (first.shape !== second.shape) return print(first, Infinity) === print(second, Infinity);
  return (
    first.text === second.text &&
    first.children.length === second.children.length &&
    first.children.every((child, at) =>
      isSame(child, child.key === null ? second.children[at] : fieldOf(second, child.key)),
    )
  );
}

/** What a new value starts as. @param {Schema} schema @param {string} [name] Of the variant. @returns {Draft} */
export function blank(schema, name = schema.defaultValue ?? "") {
  const fields = Object.entries(schema.fields ?? {});
  switch (schema.type) {
    case "number":
    case "bool":
    case "raw":
      return value("word", schema.defaultValue ?? "1");
    case "record":
      return value(
        "group",
        "",
        fields.filter(([, field]) => field.isRequired).map(([key, field]) => ({ ...blank(field), key })),
      );
    case "tuple":
      return value(
        "group",
        "",
        fields.map(([, field]) => blank(field)),
      );
    case "variant": {
      const body = schema.variants?.[name];
      return body ? { ...blank(body), text: name } : value("word", name);
    }
    default:
      return value(schema.type);
  }
}

/** @param {string} text */
function quoted(text) {
  /** @type {Record<string, string>} */
  const escapes = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r" };
  return `"${text.toWellFormed().replace(/["\\\p{Cc}]/gu, (letter) => escapes[letter] ?? `\\u{${letter.charCodeAt(0).toString(16)}}`)}"`;
}

/** @param {Syntax} syntax @returns {string} */
export function print({ shape, text, children }, width = WIDTH) {
  if (shape === "word") return text;
  if (shape === "text") return quoted(text);
  const [open, close] = { list: "[]", table: "{}", group: "()" }[shape];
  const label = (/** @type {Syntax} */ { key }) => (key === null ? "" : `${shape === "table" ? quoted(key) : key}: `);
  const entries = children.map((child) => label(child) + print(child, width - 4));
  const line = `${text}${open}${entries.join(", ")}${close}`;
  if (children.length === 0 || (line.length <= width && !line.includes("\n"))) return line;
  return `${text}${open}\n${entries.map((entry) => `    ${entry.replaceAll("\n", "\n    ")},\n`).join("")}${close}`;
}

/** The edits that make a draft of its origin. What has not changed is not touched, so its comments stay. @param {Draft} draft @param {Path} path @returns {Edit[]} */
export function changes(draft, path = []) {
  const { origin, children } = draft;
  if (!origin) return [];
  const isSameForm = origin.shape === draft.shape && origin.text === draft.text;
  if (!isSameForm) return isSame(origin, draft) ? [] : [[path, { set: print(draft) }]];
  const heirs = origin.children.map((old) => children.find((child) => child.origin === old));
  /** @type {Edit[]} */
  const edits = origin.children
    .flatMap((old, index) => (heirs[index] ? [] : [/** @type {Edit} */ ([[...path, old.key ?? index], "remove"])]))
    .reverse();
  const placed = heirs.filter((heir) => heir !== undefined);
  for (const child of children.filter((it) => !placed.includes(it))) {
    edits.push([[...path, child.key ?? placed.length], { set: child.seed ?? print(child) }]);
    placed.push(child);
  }
  children.forEach((child, wanted) => {
    for (let at = placed.indexOf(child); child.key === null && at > wanted; at--) {
      edits.push([[...path, at - 1], "swap"]);
      [placed[at - 1], placed[at]] = [placed[at], placed[at - 1]];
    }
  });
  return [...edits, ...children.flatMap((child, index) => changes(child, [...path, child.key ?? index]))];
}
