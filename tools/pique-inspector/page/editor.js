// The editor of interests: opening, checking as you type, and saving.
/** @import { App } from "./app.js" */
/** @import { Draft, Form, Path, Verdict } from "./types.js" */

import { h, onClick, part, patch, prose, showTab } from "./dom.js";
import { problemRow } from "./events.js";
import { record } from "./form.js";
import { askEditor } from "./link.js";
import { changes, draftOf } from "./ron.js";
import { INTEREST } from "./schema.js";
import { icon } from "./theme.js";

/**
 * One interest that has been opened. It lasts while others are looked at, so that no edit is lost.
 * @typedef {{ form: Form, draft: Draft, verdict: Verdict | null }} Sitting
 */

const TYPING_MILLISECONDS = 180;

/** @param {Sitting} sitting */
const isChanged = ({ form, draft }) => form.is_new || changes(draft).length > 0;

/** @param {Sitting} sitting */
const requestOf = ({ form, draft }) => ({ name: form.name, revision: form.revision, edits: changes(draft) });

/** @returns {Path} */
const focusedPath = () => JSON.parse(document.activeElement?.closest("[data-path]")?.getAttribute("data-path") ?? "[]");

/** @param {App} app */
export function startEditor(app) {
  /** @type {Map<string, Sitting>} */
  const sittings = new Map();
  /** @type {Sitting | undefined} */
  let current;
  let [timer, checks, loads, isChecking, isSaving, savedName] = [0, 0, app.frame.status.loads, false, false, ""];

  const [choice, newName] = [
    h("select", { "aria-label": "Interest to edit" }),
    h("input", { placeholder: "New interest…", "aria-label": "Name of a new interest" }),
  ];
  const [notes, body, source, faults, status, names] = [
    h("div"),
    h("div", { id: "form" }),
    h("pre"),
    h("div", { id: "faults" }),
    h("span", { id: "edit-status", role: "status" }),
    h("div"),
  ];
  const [revert, save] = [
    h("button", {}, "Revert"),
    h("button", { class: "primary", title: "Write the file and reload the world (Ctrl+S)" }, "Save"),
  ];
  const text = h("details", { class: "source", open: true }, h("summary", {}, "As it is written"), source);
  part("editor").append(
    h("header", {}, choice, newName),
    h("div", { class: "scroll" }, notes, body, text),
    faults,
    h("footer", {}, status, revert, save),
    names,
  );

  /** @param {string} name @param {boolean} isFresh Whether to give up what has been typed. */
  async function open(name, isFresh = false) {
    try {
      const kept = sittings.get(name);
      if (isFresh || !kept || !isChanged(kept)) {
        /** @type {Form} */
        const form = await askEditor({ open: name });
        // Typing may have begun meanwhile.
        const isSame = kept && !isFresh && (isChanged(kept) || JSON.stringify(form) === JSON.stringify(kept.form));
        if (isSame && kept === current) return;
        if (!isSame) sittings.set(name, { form, draft: draftOf(form.definition), verdict: null });
      }
      current = sittings.get(name);
      layOut();
      check();
    } catch (error) {
      app.toast(error);
    }
  }

  /** @param {Path} [focus] */
  function layOut(focus) {
    const all = [...new Set([...app.scene.world.interests.map((it) => it.name), ...sittings.keys()])];
    patch(
      choice,
      h("option", { value: "", disabled: true }, "Choose an interest"),
      all.map((name) => h("option", { value: name }, name)),
    );
    choice.value = current?.form.name ?? "";
    text.hidden = !current;
    if (current) {
      const { form, draft } = current;
      const slot = { path: [], name: form.name, draft, isOptional: false, put() {}, tell: changed };
      // An interest extends its own name to keep what a used pack wrote, so that field is not offered for editing.
      const isRetuning = form.definition.children.some(({ key, text }) => key === "extends" && text === form.name);
      const hidden = ["name", "replaces", ...(isRetuning ? ["extends"] : [])];
      body.replaceChildren(record(INTEREST, slot, draft, form.inherited, hidden));
      body.inert = form.locked !== null;
      if (focus) focusOn(focus);
    } else {
      body.replaceChildren(
        h(
          "div",
          { class: "empty" },
          icon("edit"),
          h("h2", {}, "No interest is open"),
          h("p", {}, "Choose one, or name a new one. Saving changes the running world."),
        ),
      );
    }
    show();
  }

  /** The nearest part of the form at or above a path. @param {Path} path */
  function fieldAt(path) {
    const fields = new Map(
      [...body.querySelectorAll("[data-path]")].map((field) => [field.getAttribute("data-path"), field]),
    );
    return path.map((_, cut) => fields.get(JSON.stringify(path.slice(0, path.length - cut)))).find(Boolean);
  }

  /** @param {Path} path */
  function focusOn(path) {
    const control = fieldAt(path)?.querySelector("input, select");
    if (control instanceof HTMLElement) control.focus();
  }

  /** @param {Path} [focus] */
  function changed(focus) {
    [isChecking, savedName] = [true, ""];
    checks += 1;
    if (focus) layOut(focus);
    else showStatus();
    clearTimeout(timer);
    timer = setTimeout(check, TYPING_MILLISECONDS);
  }

  async function check() {
    const [sitting, number] = [current, (checks += 1)];
    if (!sitting) return;
    /** @type {Verdict} */
    const verdict = await askEditor({ check: requestOf(sitting) }).catch(refusal);
    if (number !== checks) return;
    [sitting.verdict, isChecking] = [verdict, false];
    const isRebased = verdict.inherited && JSON.stringify(verdict.inherited) !== JSON.stringify(sitting.form.inherited);
    sitting.form.inherited = verdict.inherited ?? sitting.form.inherited;
    if (isRebased) layOut(focusedPath());
    else show();
  }

  /** @param {Error} error @returns {Verdict} */
  const refusal = ({ message }) => ({
    is_conflict: false,
    is_saved: false,
    source: null,
    inherited: null,
    problems: [{ is_error: true, message, help: null, place: null, field: null }],
  });

  async function write() {
    const sitting = current;
    if (!sitting || save.disabled) return;
    clearTimeout(timer);
    const focus = focusedPath();
    [isSaving, isChecking, body.inert] = [true, false, true];
    checks += 1;
    showStatus();
    /** @type {Verdict} */
    const verdict = await askEditor({ save: requestOf(sitting) }).catch(refusal);
    sitting.verdict = verdict;
    if (verdict.is_saved) {
      savedName = sitting.form.name;
      await open(savedName, true);
    }
    [isSaving, body.inert] = [false, false];
    if (document.activeElement === document.body) focusOn(focus);
    show();
  }

  /** Carries the edits over to the file as it now is, which is safe only if this definition is still the same. */
  async function carryOver() {
    const sitting = current;
    /** @type {Form | undefined} */
    const form = sitting && (await askEditor({ open: sitting.form.name }).catch((error) => app.toast(error)));
    if (!sitting || !form) return;
    if (form.source !== sitting.form.source)
      return app.toast("This very interest was changed on disk, so the edits cannot be carried over.");
    sitting.form.revision = form.revision;
    check();
  }

  function showStatus() {
    const errors = current?.verdict?.problems.filter((it) => it.is_error).length ?? 0;
    const [hasEdits, isConflict] = [Boolean(current && isChanged(current)), Boolean(current?.verdict?.is_conflict)];
    /** @type {[unknown, string, string][]} */
    const states = [
      [!current, "", ""],
      [isSaving, "Saving…", ""],
      [isChecking, "Checking…", ""],
      [isConflict, "Changed on disk", "bad"],
      [errors > 0, errors === 1 ? "1 error" : `${errors} errors`, "bad"],
      [hasEdits, "Ready to save", "good"],
      [savedName === current?.form.name, "Saved and reloaded", "good"],
      [true, "No changes", ""],
    ];
    [, status.textContent, status.className] = states.find(([holds]) => holds) ?? states[0];
    save.disabled =
      !hasEdits || isSaving || current?.form.locked !== null || (!isChecking && (isConflict || errors > 0));
    revert.disabled = !hasEdits;
  }

  function show() {
    const { form, verdict } = current ?? {};
    body.querySelectorAll(".fault").forEach((fault) => fault.remove());
    body.querySelectorAll(".faulty").forEach((field) => field.classList.remove("faulty"));
    const unplaced = (verdict?.problems ?? []).filter(({ field, is_error: isError, message, help }) => {
      const place = field && fieldAt(field);
      place?.classList.toggle("faulty", isError);
      (place?.closest(".field, .item, .role") ?? place)?.append(
        h("p", { class: `fault ${isError ? "bad" : "warn"}` }, prose(message), help && h("em", {}, prose(help))),
      );
      place?.closest("details")?.toggleAttribute("open", true);
      // The pack's other warnings are under Problems.
      return !place && (isError || field);
    });
    patch(
      faults,
      verdict?.is_conflict &&
        h(
          "div",
          { class: "conflict", role: "alert" },
          h("p", {}, h("b", {}, form?.file), " has changed on disk since it was opened. Nothing has been written."),
          h("button", { "data-conflict": "drop" }, "Load it, and drop my edits"),
          h("button", { "data-conflict": "keep" }, "Carry my edits over"),
        ),
      unplaced.map(problemRow),
    );
    patch(
      notes,
      form && h("p", { class: "file" }, h("code", {}, form.file)),
      form?.locked && h("p", { class: "note bad" }, form.locked),
      form?.borrowed_from &&
        h(
          "p",
          { class: "note" },
          "It belongs to a pack that this one uses, in ",
          h("code", {}, form.borrowed_from),
          ". That file is left alone: only your changes are saved, in this pack.",
        ),
    );
    patch(source, verdict?.source ?? form?.source);
    showStatus();
  }

  async function readNames() {
    /** @type {Record<string, string[]>} */
    const known = await askEditor("names").catch(() => ({}));
    patch(
      names,
      Object.entries(known).map(([kind, all]) =>
        h(
          "datalist",
          { id: `names-${kind}` },
          all.map((name) => h("option", { value: name })),
        ),
      ),
    );
  }

  choice.addEventListener("change", () => open(choice.value));
  newName.addEventListener("keydown", async ({ key }) => {
    if (key !== "Enter" || newName.value.trim() === "") return;
    await open(newName.value.trim());
    newName.value = "";
  });
  save.addEventListener("click", write);
  revert.addEventListener("click", () => {
    if (!current?.form.is_new) return current && open(current.form.name, true);
    sittings.delete(current.form.name);
    current = undefined;
    return layOut();
  });
  onClick("conflict", (way) => (way === "keep" ? carryOver() : current && open(current.form.name, true)));
  onClick("edit", (name) => {
    showTab("editor");
    open(name);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || !current) return;
    event.preventDefault();
    write();
  });
  window.addEventListener("beforeunload", (event) => [...sittings.values()].some(isChanged) && event.preventDefault());
  app.on("scene", () => {
    if (!app.scene.can_edit) return;
    readNames();
    if (!current) layOut();
  });
  app.on("frame", () => {
    if (loads === (loads = app.frame.status.loads) || !current || isSaving) return;
    if (isChanged(current)) check();
    else open(current.form.name);
  });
}
