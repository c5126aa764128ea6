// One definition that has been opened, with its unsaved edits. It follows the file on disk, and touches nothing on the page.
/** @import { Conflict, Draft, Form, Inherited, Kind, Path, Verdict } from "./types.js" */

import { merge, withOrigin } from "./merge.js";
import { changes, copyOf, detached, draftOf, fieldOf, isSame, print } from "./ron.js";

/** A file that keeps changing is tried this many times. */
const TRIES = 4;

/**
 * What undo goes back to. `source` is the text that the draft's origin was read from.
 * @typedef {{ draft: Draft, source: string }} Snapshot
 */

/** @param {Error} error @returns {Verdict} */
const refusal = ({ message }) => ({
  is_conflict: false,
  is_saved: false,
  not_reloaded: null,
  source: null,
  problems: [{ is_error: true, message, help: null, place: null, field: null }],
});

/** @param {Partial<Form>} form */
const inheritanceOf = (form) => JSON.stringify([form.inherited, form.inherited_roles]);

export class EditSession {
  /** @type {Verdict | null} */
  verdict = null;
  /** The values that both sides have changed, and that wait for a choice. @type {Conflict[]} */
  conflicts = [];
  /** Whether the definition has been renamed or deleted on disk. */
  isGone = false;
  /** Whether the last change on disk was merged with unsaved edits. */
  wasMerged = false;
  /** Counts the changes to the definition on disk that were not saved from here. Undo does not go back past one. */
  outsideChanges = 0;
  /** Counts the times that the form must be laid out again. */
  shapes = 0;
  /** Whether each card is open, by its path. @type {Map<string, boolean>} */
  folds = new Map();
  /** @type {Map<string, "mine" | "theirs">} */
  #choices = new Map();
  #source;
  #ask;

  /** @param {(request: unknown) => Promise<any>} ask Sends a request to the editor. @param {Form} form */
  constructor(ask, form) {
    this.#ask = ask;
    /** The definition as it is on disk. */
    this.form = form;
    /** What the draft inherits, which differs from the form's once `extends` has been edited. */
    this.inheritance = { inherited: form.inherited, inherited_roles: form.inherited_roles };
    this.draft = draftOf(form.definition);
    this.#source = form.exact_source;
  }

  /** @param {(request: unknown) => Promise<any>} ask @param {Kind} kind @param {string} name */
  static async open(ask, kind, name) {
    return new EditSession(ask, await ask({ open_definition: [kind, name] }));
  }

  get isChanged() {
    return this.form.is_new || !isSame(this.draft, this.form.definition);
  }

  /** @returns {Snapshot} */
  snapshot() {
    return { draft: copyOf(this.draft), source: this.#source };
  }

  /** @param {Snapshot} snapshot */
  restore({ draft, source }) {
    [this.draft, this.#source, this.shapes] = [copyOf(draft), source, this.shapes + 1];
  }

  revert() {
    this.restore({ draft: draftOf(this.form.definition), source: this.form.exact_source });
  }

  /** @param {Conflict} conflict @param {"mine" | "theirs"} side */
  choose(conflict, side) {
    this.#choices.set(JSON.stringify(conflict), side);
  }

  /** Makes a definition that has gone from the disk into a new one, with all that the form holds. */
  async writeAgain() {
    const draft = this.draft;
    this.#take(await this.#read());
    [this.draft, this.outsideChanges] = [withOrigin(draft, this.form.definition), this.outsideChanges + 1];
  }

  /** @returns {Promise<Form>} */
  #read() {
    return this.#ask({ open_definition: [this.form.kind, this.form.name] });
  }

  /** @param {Form} form */
  #take(form) {
    [this.form, this.isGone, this.conflicts] = [form, false, []];
    this.inheritance = { inherited: form.inherited, inherited_roles: form.inherited_roles };
    this.#choices.clear();
    this.revert();
  }

  /** Reads the definition again, and moves the edits on to it. With a conflict, nothing changes until each has a choice. */
  async refresh() {
    const form = await this.#read();
    [this.isGone, this.conflicts] = [form.is_new && !this.form.is_new, []];
    if (this.isGone) return;
    if (form.exact_source === this.form.exact_source && inheritanceOf(form) === inheritanceOf(this.form)) {
      this.form = form;
      return;
    }
    const [hadEdits, draft] = [this.isChanged, this.#mergedWith(form)];
    if (this.conflicts.length > 0) return;
    this.#take(form);
    [this.draft, this.wasMerged, this.outsideChanges] = [draft, hadEdits, this.outsideChanges + 1];
  }

  /** @param {Form} form */
  #mergedWith(form) {
    /** @type {import("./merge.js").Choose} */
    const choose = (path, mine, theirs) => {
      const conflict = { path, mine: mine ? print(mine, 40) : null, theirs: theirs ? print(theirs, 40) : null };
      const side = this.#choices.get(JSON.stringify(conflict));
      if (!side) this.conflicts.push(conflict);
      return side ?? "mine";
    };
    const mine =
      this.#source === this.form.exact_source ? copyOf(this.draft) : withOrigin(this.draft, this.form.definition);
    const draft = merge(mine.origin, mine, form.definition, [], choose) ?? mine;

    /** A part of an inherited field has been edited, so the rest of it must follow the field. @param {Draft} owner @param {Inherited[]} inherited @param {Path} path */
    const followInherited = (owner, inherited, path) => {
      owner.children = owner.children.map((child) => {
        if (!child.seed) return child;
        const base = inherited.find((it) => it.value.key === child.key);
        const merged = base && merge(child.origin, child, base.value, [...path, child.key ?? ""], choose);
        return merged ? { ...merged, seed: base.ron } : detached(child);
      });
    };
    followInherited(draft, form.inherited, []);
    for (const change of fieldOf(draft, "role_changes")?.children ?? []) {
      const role = form.inherited_roles.findIndex(([name]) => name === fieldOf(change, "name")?.text);
      followInherited(change, form.inherited_roles[role]?.[1] ?? [], ["roles", role]);
    }
    return draft;
  }

  /** @param {"check" | "save"} verb @returns {Promise<Verdict | null>} */
  async #send(verb) {
    for (let tries = 0; tries < TRIES; tries++) {
      if (tries > 0 || this.isGone || this.conflicts.length > 0) await this.refresh();
      if (this.isGone || this.conflicts.length > 0) return null;
      const { kind, name, revision, exact_source: source } = this.form;
      const base = this.#source === source ? undefined : this.#source;
      /** @type {Verdict} */
      const verdict = await this.#ask({ [verb]: { kind, name, revision, base, edits: changes(this.draft) } });
      if (!verdict.is_conflict) return verdict;
    }
    throw new Error("the file keeps changing on disk, so nothing has been written");
  }

  async check() {
    this.verdict = await this.#send("check").catch(refusal);
    const { inherited, inherited_roles: roles } = this.verdict ?? {};
    if (
      !inherited ||
      !roles ||
      inheritanceOf({ inherited, inherited_roles: roles }) === inheritanceOf(this.inheritance)
    )
      return;
    [this.inheritance, this.shapes] = [{ inherited, inherited_roles: roles }, this.shapes + 1];
  }

  /** Returns whether the file was written. The draft must not be edited meanwhile. */
  async save() {
    this.verdict = await this.#send("save").catch(refusal);
    if (!this.verdict?.is_saved) return false;
    const [saved, form] = [this.verdict.source, await this.#read()];
    // Someone else may have written the file between the save and the reading.
    if (form.source !== saved) this.outsideChanges += 1;
    if (form.is_new) this.isGone = true;
    else this.#take(form);
    this.wasMerged = false;
    return true;
  }
}
