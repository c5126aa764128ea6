// Renaming and deleting a definition with its uses, and declaring a tag or a fact. The server writes these at once.
/** @import { Editor } from "./editor.js" */
/** @import { Problem } from "./types.js" */

import { KINDS } from "./definitions.js";
import { ask, labelled } from "./dialog.js";
import { h, nothing } from "./dom.js";
import { askEditor } from "./link.js";

/** The list that declares each kind of name that the loader can miss. @type {Record<string, string>} */
const LISTS = { tag: "Tags", fact: "Facts", "world fact": "WorldFacts", opinion: "Opinions" };
const MOST_USES_SHOWN = 40;

/** The kind and the name of what a problem says is not declared. @param {Problem} problem */
export function undeclared({ message }) {
  const [, kind, name] = message.match(/^unknown ([a-z ]+) `(.+)`$/) ?? [];
  return Object.hasOwn(LISTS, kind) ? { kind, name } : null;
}

/** Has the server write a change, and makes that a step of undo. @param {Editor} editor @param {unknown} refactor */
async function write(editor, refactor, afterUndo = async () => {}, afterRedo = async () => {}) {
  /** @param {unknown} request @param {() => Promise<void>} then */
  const send = async (request, then) => {
    /** @type {{ step: number, not_reloaded: string | null }} */
    const { step, not_reloaded: cause } = await askEditor(request);
    if (cause) editor.app.toast(`Saved, but not reloaded: ${cause}`);
    await then();
    await editor.followDisk();
    return step;
  };
  const step = await send({ refactor }, afterRedo);
  editor.history.add({ undo: () => send({ undo: step }, afterUndo), redo: () => send({ redo: step }, afterRedo) });
}

/** @param {Editor} editor @param {{ kind: string, name: string }} missing */
export function declare(editor, { kind, name }) {
  const send = (/** @type {string | undefined} */ value) =>
    editor.inTurn(() => write(editor, { declare: { list: LISTS[kind], name, value } }));
  if (kind === "tag") return void send(undefined).catch((error) => editor.app.toast(error));
  const start = h("input", { value: "0", class: "code", required: true });
  const help = nothing('The value gives its type: a number, true or false, "text", Nobody, Nothing or Nowhere.');
  ask(`Declare the ${kind} ${name}`, [labelled("Starting value", start), help], "Declare", () => send(start.value));
  start.select();
}

/** @param {Editor} editor */
export function rename(editor) {
  if (!editor.current) return;
  const { kind, name } = editor.current.form;
  const box = h("input", { value: name, required: true });
  const help = nothing(
    "Every use of it in this pack is changed too, and the files are written at once. A scenario starts again.",
  );
  ask(`Rename the ${KINDS[kind].noun} ${name}`, [labelled("New name", box), help], "Rename", () => {
    const to = box.value.trim();
    /** A running world takes a renamed definition for a removed one, so a scenario starts again. @param {string} old @param {string} next */
    const move = (old, next) => async () => {
      const { mode, title } = await editor.app.link.scene();
      if (mode === "scenario") await editor.app.command({ restart: title });
      await editor.replace(kind, old, next);
    };
    const moves = [move(to, name), move(name, to)];
    return editor.inTurn(() => write(editor, { rename: { kind, name, to } }, ...moves));
  });
  box.select();
}

/** @param {Editor} editor */
export async function remove(editor) {
  if (!editor.current) return;
  const { kind, name } = editor.current.form;
  const refactor = { delete: { kind, name } };
  /** @type {[string, string][]} */
  const uses = await editor.inTurn(() => askEditor({ preview: refactor }));
  const rows = uses
    .slice(0, MOST_USES_SHOWN)
    .map(([file, text]) => h("li", {}, h("small", {}, file), h("code", {}, text)));
  const contents = [
    h("p", {}, uses.length > 0 ? "These uses of it are deleted too:" : "Nothing else needs to change."),
    h("ul", {}, rows, uses.length > rows.length && h("li", {}, `and ${uses.length - rows.length} more`)),
  ];
  const moves = [() => editor.replace(kind, null, name), () => editor.replace(kind, name, null)];
  ask(`Delete the ${KINDS[kind].noun} ${name}`, contents, "Delete", () =>
    editor.inTurn(() => write(editor, refactor, ...moves)),
  );
}
