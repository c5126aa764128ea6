// What the editor says about the open definition: where it is, its errors, and its conflicts with the disk.
/** @import { EditSession } from "./edit-session.js" */
/** @import { Conflict, Path, Problem } from "./types.js" */

import { h, prose } from "./dom.js";
import { problemRow } from "./events.js";
import { shownPath } from "./inherited-roles.js";
import { undeclared } from "./refactor.js";

/** The nearest part of the form at or above a path. @param {HTMLElement} form @param {Path} path */
export function fieldAt(form, path) {
  const fields = new Map(
    [...form.querySelectorAll("[data-path]")].map((field) => [field.getAttribute("data-path"), field]),
  );
  return path.map((_, cut) => fields.get(JSON.stringify(path.slice(0, path.length - cut)))).find(Boolean);
}

/** @param {Problem} problem */
function errorNote(problem) {
  const missing = undeclared(problem);
  return h(
    "p",
    { class: `error-note ${problem.is_error ? "bad" : "warn"}` },
    prose(problem.message),
    problem.help && h("em", {}, prose(problem.help)),
    missing && h("button", { "data-declare": JSON.stringify(missing) }, `Declare the ${missing.kind} ${missing.name}`),
  );
}

/** Puts each problem at its field, and returns the rows of those that have none. @param {HTMLElement} form @param {EditSession | undefined} session */
export function placeProblems(form, session) {
  form.querySelectorAll(".error-note").forEach((old) => old.remove());
  form.querySelectorAll(".invalid").forEach((field) => field.classList.remove("invalid"));
  const unplaced = (session?.verdict?.problems ?? []).filter((problem) => {
    const path =
      session && problem.field && shownPath(problem.field, session.draft, session.inheritance.inherited_roles);
    const place = path && fieldAt(form, path);
    place?.classList.toggle("invalid", problem.is_error);
    (place?.closest(".field, .item, .role") ?? place)?.append(errorNote(problem));
    place?.closest("details")?.toggleAttribute("open", true);
    // The pack's other warnings are under Problems.
    return !place && (problem.is_error || problem.field);
  });
  return unplaced.map(problemRow);
}

/** @param {Conflict} conflict @param {number} index */
function conflictRow({ path, mine, theirs }, index) {
  /** @param {string} title @param {string | null} ron @param {string} side @param {string} verb */
  const column = (title, ron, side, verb) =>
    h(
      "div",
      {},
      h("small", {}, title),
      h("pre", {}, ron ?? "(removed)"),
      h("button", { "data-choose": `${side} ${index}` }, verb),
    );
  return h(
    "div",
    { class: "sides" },
    h("code", {}, path.join(" › ")),
    column("Yours", mine, "mine", "Keep mine"),
    column("On disk", theirs, "theirs", "Take the file's"),
  );
}

/** What stands between the edits and the disk, if anything does. @param {EditSession} session */
export function obstacles({ form, isGone, conflicts, verdict }) {
  const box = (/** @type {import("./dom.js").Child[]} */ ...children) =>
    h("div", { class: "conflict", role: "alert" }, ...children);
  if (isGone) {
    return box(
      h("p", {}, h("b", {}, form.name), " is gone: it has been renamed or deleted on disk. Nothing has been written."),
      h("button", { "data-gone": "close" }, "Close it"),
      h("button", { "data-gone": "again" }, "Make it again from this form"),
    );
  }
  if (conflicts.length > 0) {
    return box(
      h("p", {}, "You and the file have both changed this. Nothing has been written."),
      conflicts.map(conflictRow),
    );
  }
  return verdict?.not_reloaded
    ? box(h("p", {}, "The world is not running what was saved: ", prose(verdict.not_reloaded)))
    : null;
}

/** @param {EditSession} session */
export const fileNotes = ({ form, wasMerged }) => [
  h("p", { class: "file" }, h("code", {}, form.file)),
  form.locked && h("p", { class: "note bad" }, form.locked),
  wasMerged && h("p", { class: "note" }, "It has changed on disk. The form has that change, and your edits too."),
  form.borrowed_from &&
    h(
      "p",
      { class: "note" },
      "It belongs to a pack that this one uses, in ",
      h("code", {}, form.borrowed_from),
      ". That file is left alone: ",
      ["Interest", "Archetype"].includes(form.kind)
        ? "only your changes are saved, in this pack."
        : "a changed copy is saved in this pack.",
    ),
];
