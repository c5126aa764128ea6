// The editor: choosing a definition, checking it as you type, saving, and undo.
/** @import { App } from "./app.js" */
/** @import { Snapshot } from "./edit-session.js" */
/** @import { Kind, Path } from "./types.js" */

import { KINDS } from "./definitions.js";
import { h, onClick, part, patch, showTab } from "./dom.js";
import { fieldAt, fileNotes, obstacles, placeProblems } from "./editor-notes.js";
import { record } from "./form.js";
import { inheritedRoles, inheritsRoles, showsEveryChange } from "./inherited-roles.js";
import { askEditor } from "./link.js";
import { declare, remove, rename } from "./refactor.js";
import { blank, fieldOf, value } from "./ron.js";
import { EditSession } from "./edit-session.js";
import { icon } from "./theme.js";
import { UndoHistory } from "./undo.js";

const TYPING_MILLISECONDS = 180;

/** @returns {Path} */
const focusedPath = () => JSON.parse(document.activeElement?.closest("[data-path]")?.getAttribute("data-path") ?? "[]");
/** @param {Kind} kind @param {string} name */
const keyOf = (kind, name) => `${kind} ${name}`;
/** @param {string} name Of its icon. @param {string} title */
const quiet = (name, title) => h("button", { class: "quiet", title }, icon(name));

export class Editor extends EventTarget {
  history = new UndoHistory();
  /** The definition that the form shows. @type {EditSession | undefined} */
  current;
  /** While this is above 0, a definition is being opened or saved, and the draft must not be edited. */
  busy = 0;

  /** Each lasts while others are looked at, so that no edit is lost. @type {Map<string, EditSession>} */
  #sessions = new Map();
  /** Each session as it was after its last step of undo. @type {WeakMap<EditSession, Snapshot>} */
  #snapshots = new WeakMap();
  /** The names of the definitions on disk, by kind. @type {Record<string, string[]>} */
  #names = {};
  /** What the choosers name. It runs ahead of `current` while that is being opened. @type {[Kind, string]} */
  #chosen = ["Interest", ""];
  /** @type {Promise<unknown>} */
  #lastJob = Promise.resolve();
  /** @type {[EditSession | undefined, number | undefined]} */
  #laidOut = [undefined, -1];
  #timer = 0;
  #edits = 0;
  #checkedEdits = 0;
  #isSaving = false;
  /** What the last save did, until the next edit. @type {[EditSession, string] | null} */
  #outcome = null;

  #ui = {
    kind: h(
      "select",
      { "aria-label": "Kind of definition" },
      Object.keys(KINDS).map((kind) => h("option", {}, kind)),
    ),
    choice: h("select"),
    newName: h("input"),
    notes: h("div"),
    form: h("div", { id: "form" }),
    source: h("pre"),
    text: h("details", { class: "source", open: true }, h("summary", {}, "As it is written")),
    errors: h("div", { id: "errors" }),
    status: h("span", { id: "edit-status", role: "status" }),
    lists: h("div"),
    undo: quiet("undo", "Undo (Ctrl+Z)"),
    redo: quiet("redo", "Redo (Ctrl+Shift+Z)"),
    rename: h("button", { class: "link" }, "Rename"),
    remove: h("button", { class: "link" }, "Delete"),
    revert: h("button", {}, "Revert"),
    save: h("button", { class: "primary", title: "Write the file and reload the world (Ctrl+S)" }, "Save"),
  };

  /** @param {App} app */
  constructor(app) {
    super();
    this.app = app;
    const ui = this.#ui;
    ui.text.append(ui.source);
    part("editor").append(
      h("header", {}, ui.kind, ui.choice, ui.newName),
      h("div", { class: "scroll" }, h("div", { class: "whole" }, ui.rename, ui.remove), ui.notes, ui.form, ui.text),
      ui.errors,
      h("footer", {}, ui.status, ui.undo, ui.redo, ui.revert, ui.save),
      ui.lists,
    );
    this.#listen();
    let loads = -1;
    app.on("frame", () => {
      if (app.scene.can_edit && loads !== (loads = app.frame.status.loads)) this.#run(() => this.followDisk());
    });
  }

  /** Runs a job after those before it, so that no answer from the server overtakes another. @template Result @param {() => Promise<Result>} job */
  inTurn(job) {
    const result = this.#lastJob.then(job).finally(() => this.#show());
    this.#lastJob = result.catch(() => {});
    return result;
  }

  /** The same, with any error shown as a toast. @param {() => Promise<unknown>} job */
  #run(job) {
    return this.inTurn(job).catch((error) => this.app.toast(error));
  }

  /** The same, with the form locked meanwhile, so that nothing is typed into the wrong definition. @param {() => Promise<unknown>} job */
  async #runLocked(job) {
    const focus = focusedPath();
    this.busy += 1;
    this.#show();
    await this.#run(job);
    this.busy -= 1;
    this.#show();
    if (document.activeElement === document.body) this.#focusOn(focus);
  }

  /** @param {Kind} kind @param {string} name */
  isUnsaved(kind, name) {
    return this.#sessions.get(keyOf(kind, name))?.isChanged ?? false;
  }

  /** @param {Kind} kind */
  namesOf(kind) {
    return this.#names[kind] ?? [];
  }

  /** Opens a definition. Unless `mayBeNew`, it must be in the pack. @param {Kind} kind @param {string} name */
  open(kind, name, mayBeNew = false) {
    const chosen = (this.#chosen = [kind, name]);
    return this.#runLocked(async () => {
      try {
        await this.#open(kind, name, mayBeNew);
      } finally {
        // If it was refused, the choosers go back to the definition that the form shows.
        if (this.#chosen === chosen) this.#chosen = [this.current?.form.kind ?? kind, this.current?.form.name ?? ""];
      }
    });
  }

  /** @param {Kind} kind @param {string} name @param {boolean} mayBeNew */
  async #open(kind, name, mayBeNew) {
    if (name === "") return void (this.current = undefined);
    const kept = this.#sessions.get(keyOf(kind, name));
    if (kept) await kept.refresh();
    const session = kept && (kept.isChanged || !kept.isGone) ? kept : await EditSession.open(askEditor, kind, name);
    if (session !== kept && session.form.is_new && !mayBeNew)
      throw new Error(`${name} is gone: the pack no longer has it.`);
    if (session !== kept && session.form.is_new && kind === "Scenario") {
      const level = blank(KINDS.Scenario.schema.fields?.level ?? { type: "raw" });
      session.draft.children.push({ ...value("word", "30"), key: "seconds" }, { ...level, key: "level" });
    }
    this.#sessions.set(keyOf(kind, name), (this.current = session));
    await this.#check();
  }

  /** Closes a definition that has been renamed or deleted, and opens what takes its place. @param {Kind} kind @param {string | null} old @param {string | null} name */
  async replace(kind, old, name) {
    if (old !== null && !this.isUnsaved(kind, old)) this.#sessions.delete(keyOf(kind, old));
    this.#chosen = [kind, name ?? ""];
    await this.#open(kind, name ?? "", false);
  }

  /** Reads the names, and the open definition, after the pack's files have changed. */
  async followDisk() {
    /** @type {Record<string, string[]>[]} */
    const [names, vocabulary] = [await askEditor("definitions"), await askEditor("names")];
    this.#names = names;
    const lists = Object.entries({ ...vocabulary, rules: names.Rules, scenario: names.Scenario });
    patch(
      this.#ui.lists,
      lists.map(([kind, all]) =>
        h(
          "datalist",
          { id: `names-${kind}` },
          all.map((name) => h("option", { value: name })),
        ),
      ),
    );
    // If its file is broken, the check says so.
    await this.current?.refresh().catch(() => {});
    if (this.#outcome?.[0] !== this.current || this.current?.isChanged) await this.#check();
    else if (this.current?.verdict && !this.app.frame.status.is_pack_broken && !this.app.frame.status.refusal) {
      if (this.current.verdict.not_reloaded) [this.current.verdict.not_reloaded, this.#outcome] = [null, null];
    }
  }

  async #check() {
    const edits = this.#edits;
    await this.current?.check();
    this.#checkedEdits = edits;
  }

  /** Says that the open draft has been edited. With a path, its shape has changed, and that field gets the focus. @param {Path} [focus] */
  changed(focus) {
    const session = this.current;
    if (!session) return;
    const [before, after, outsideChanges] = [this.#snapshots.get(session), session.snapshot(), session.outsideChanges];
    const { kind, name } = session.form;
    const goTo = (/** @type {Snapshot | undefined} */ snapshot) => async () => {
      if (snapshot) session.restore(snapshot);
      [this.current, this.#chosen, this.#outcome] = [session, [kind, name], null];
      showTab("editor");
      await this.#check();
    };
    const isStale = () =>
      session.outsideChanges !== outsideChanges || this.#sessions.get(keyOf(kind, name)) !== session;
    this.history.add({ undo: goTo(before), redo: goTo(after), isStale, box: !focus && document.activeElement });
    this.#snapshots.set(session, after);
    [this.#edits, this.#outcome] = [this.#edits + 1, null];
    if (focus) session.shapes += 1;
    this.#show();
    if (focus) this.#focusOn(focus);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#run(() => this.#check()), TYPING_MILLISECONDS);
  }

  /** Saves the open definition. A scenario is then started, since what it places comes only with a start. */
  save(startsScenario = true) {
    const session = this.current;
    if (!session || this.#ui.save.disabled) return Promise.resolve();
    clearTimeout(this.#timer);
    this.#isSaving = true;
    return this.#runLocked(async () => {
      const { kind, name, is_new: isNew } = session.form;
      const isSaved = await session.save().finally(() => ([this.#isSaving, this.#checkedEdits] = [false, this.#edits]));
      if (!isSaved || !session.verdict) return;
      const isToStart =
        startsScenario &&
        kind === "Scenario" &&
        this.app.scene.mode === "scenario" &&
        (isNew || name === this.app.scene.title);
      const hasStarted =
        isToStart &&
        !(await this.app.link.frame({})).status.is_pack_broken &&
        (await this.app.command({ restart: name }));
      if (hasStarted) session.verdict.not_reloaded = null;
      this.#outcome = [
        session,
        session.verdict.not_reloaded
          ? "Saved, but not reloaded"
          : hasStarted
            ? "Saved and restarted"
            : "Saved and reloaded",
      ];
    });
  }

  /** Opens the card of an entry, folds the others away, and scrolls to it. @param {Path} path */
  reveal(path) {
    if (!this.current) return;
    this.current.folds.clear();
    this.current.folds.set(JSON.stringify(path), true);
    this.current.shapes += 1;
    this.#show();
    fieldAt(this.#ui.form, path)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Path} path */
  #focusOn(path) {
    const control = fieldAt(this.#ui.form, path)?.querySelector("input, select");
    if (control instanceof HTMLElement) control.focus();
  }

  /** @param {EditSession} session */
  #formOf(session) {
    const {
      form,
      draft,
      folds,
      inheritance: { inherited, inherited_roles: roles },
    } = session;
    const slot = {
      path: [],
      name: form.name,
      draft,
      folds,
      isOptional: false,
      put() {},
      onChange: this.changed.bind(this),
    };
    // A definition extends its own name to keep what a used pack wrote, so that field is not offered for editing.
    const hidden = [
      "name",
      "replaces",
      ...(fieldOf(form.definition, "extends")?.text === form.name ? ["extends"] : []),
    ];
    if (!inheritsRoles(draft, roles)) return record(KINDS[form.kind].schema, slot, draft, inherited, hidden);
    const from = inherited.find((it) => it.value.key === "roles")?.from ?? "";
    if (showsEveryChange(draft, roles)) hidden.push("role_changes");
    return record(KINDS[form.kind].schema, slot, draft, inherited, hidden, {
      roles: inheritedRoles(slot, draft, roles, from),
    });
  }

  #layOut() {
    const [{ current }, { form }, focus, { activeElement }] = [this, this.#ui, focusedPath(), document];
    const caret = activeElement instanceof HTMLInputElement ? activeElement.selectionStart : null;
    const { noun } = KINDS[this.#chosen[0]];
    const empty = () =>
      h(
        "div",
        { class: "empty" },
        icon("edit"),
        h("h2", {}, `No ${noun} is open`),
        h("p", {}, "Choose one, or name a new one. Saving changes the running world."),
      );
    form.replaceChildren(current ? this.#formOf(current) : empty());
    if (current) this.#snapshots.set(current, current.snapshot());
    this.#laidOut = [current, current?.shapes];
    this.#focusOn(focus);
    const box = document.activeElement;
    if (caret !== null && box instanceof HTMLInputElement && box.type === "text" && form.contains(box))
      box.setSelectionRange(caret, caret);
  }

  #showChoosers() {
    const [ui, [kind, name], sessions] = [this.#ui, this.#chosen, [...this.#sessions.values()]];
    const opened = sessions
      .filter((it) => it.form.kind === kind && (it.isChanged || it === this.current))
      .map((it) => it.form.name);
    const { noun } = KINDS[kind];
    patch(
      ui.choice,
      h("option", { value: "", disabled: true }, "Choose…"),
      [...new Set([...this.namesOf(kind), ...opened])].map((it) =>
        h("option", { value: it }, it, this.isUnsaved(kind, it) && " ●"),
      ),
    );
    const unsaved = sessions.filter((it) => it.isChanged);
    patch(
      ui.kind,
      Object.keys(KINDS).map((it) =>
        h("option", { value: it }, it, it !== kind && unsaved.some(({ form }) => form.kind === it) && " ●"),
      ),
    );
    [ui.kind.value, ui.choice.value, ui.newName.placeholder] = [kind, name, "New…"];
    ui.choice.setAttribute("aria-label", `${kind} to edit`);
    ui.newName.setAttribute("aria-label", `Name of a new ${noun}`);
    patch(part("unsaved-count"), unsaved.length > 0 && `${unsaved.length} unsaved`);
  }

  #show() {
    const [{ current }, ui] = [this, this.#ui];
    if (!current || this.#laidOut[0] !== current || this.#laidOut[1] !== current.shapes) this.#layOut();
    this.#showChoosers();
    [ui.form.inert, ui.text.hidden] = [this.busy > 0 || Boolean(current?.form.locked), !current];
    patch(ui.errors, current && obstacles(current), placeProblems(ui.form, current));
    patch(ui.notes, current && fileNotes(current));
    patch(ui.source, current?.isChanged ? (current.verdict?.source ?? current.form.source) : current?.form.source);

    const errors = current?.verdict?.problems.filter((it) => it.is_error).length ?? 0;
    const [hasEdits, isChecking] = [Boolean(current?.isChanged), this.#checkedEdits !== this.#edits];
    const outcome = this.#outcome?.[0] === current && !hasEdits && this.#outcome?.[1];
    /** @type {[unknown, string, string][]} */
    const states = [
      [!current, "", ""],
      [this.#isSaving, "Saving…", ""],
      [this.busy > 0, "Opening…", ""],
      [current?.isGone, "Gone from the disk", "bad"],
      [current?.conflicts.length, "Changed on disk", "bad"],
      [isChecking, "Checking…", ""],
      [errors > 0, errors === 1 ? "1 error" : `${errors} errors`, "bad"],
      [hasEdits, "Ready to save", "good"],
      [outcome, String(outcome), current?.verdict?.not_reloaded ? "warn" : "good"],
      [true, "No changes", ""],
    ];
    [, ui.status.textContent, ui.status.className] = states.find(([holds]) => holds) ?? states[0];
    const isBlocked = current?.isGone || Boolean(current?.conflicts.length) || (!isChecking && errors > 0);
    ui.save.disabled = !hasEdits || this.busy > 0 || current?.form.locked !== null || isBlocked;
    ui.revert.disabled = !hasEdits || this.busy > 0;
    [ui.undo.disabled, ui.redo.disabled] = [!this.history.can("undo"), !this.history.can("redo")];
    for (const button of [ui.rename, ui.remove]) {
      button.hidden = !current || current.form.is_new || current.isGone || current.form.borrowed_from !== null;
      [button.disabled, button.title] = [hasEdits, hasEdits ? "Save or revert your edits first" : ""];
    }
    this.dispatchEvent(new Event("change"));
  }

  #close() {
    if (this.current) this.#sessions.delete(keyOf(this.current.form.kind, this.current.form.name));
    this.open(this.#chosen[0], "");
  }

  #listen() {
    const ui = this.#ui;
    const go = (/** @type {"undo" | "redo"} */ way) => this.#runLocked(() => this.history.go(way));
    ui.kind.addEventListener("change", () => this.open(/** @type {Kind} */ (ui.kind.value), ""));
    ui.choice.addEventListener("change", () => this.open(this.#chosen[0], ui.choice.value));
    ui.newName.addEventListener("keydown", ({ key }) => {
      if (key !== "Enter" || ui.newName.value.trim() === "") return;
      this.open(this.#chosen[0], ui.newName.value.trim(), true);
      ui.newName.value = "";
    });
    ui.save.addEventListener("click", () => this.save());
    ui.revert.addEventListener("click", () => {
      if (this.current?.form.is_new || this.current?.isGone) return this.#close();
      this.current?.revert();
      this.changed([]);
    });
    ui.undo.addEventListener("click", () => go("undo"));
    ui.redo.addEventListener("click", () => go("redo"));
    ui.rename.addEventListener("click", () => rename(this));
    ui.remove.addEventListener("click", () => remove(this).catch((error) => this.app.toast(error)));
    onClick("declare", (missing) => declare(this, JSON.parse(missing)));
    onClick("choose", (words) => {
      const [side, index] = words.split(" ");
      const conflict = this.current?.conflicts[Number(index)];
      if (conflict) this.current?.choose(conflict, side === "mine" ? "mine" : "theirs");
      this.#runLocked(() => this.#check());
    });
    onClick("gone", (way) =>
      way === "close"
        ? this.#close()
        : this.#runLocked(async () => this.current?.writeAgain().then(() => this.#check())),
    );
    onClick("edit", (name, button) => {
      showTab("editor");
      this.open(/** @type {Kind} */ (button.getAttribute("data-kind") ?? "Interest"), name);
    });
    document.addEventListener("keydown", (event) => {
      const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
      const isOtherBox = event.target instanceof HTMLInputElement && !ui.form.contains(event.target);
      if (key === "s" && this.current) {
        // A form that is hidden is shown first, so that nothing is saved unseen.
        if (part("editor").hidden) showTab("editor");
        else this.save();
      } else if (["z", "y"].includes(key) && !isOtherBox && !part("editor").hidden) {
        go(key === "y" || event.shiftKey ? "redo" : "undo");
      } else {
        return;
      }
      event.preventDefault();
    });
    window.addEventListener(
      "beforeunload",
      (event) => [...this.#sessions.values()].some((it) => it.isChanged) && event.preventDefault(),
    );
  }
}
