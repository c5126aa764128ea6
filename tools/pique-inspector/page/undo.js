// The list of steps that can be undone and redone. A step is an edit in the form, or a change that was written to files.

const MOST_STEPS = 200;
/** Typing in one box is one step, until it pauses for this long. */
const TYPING_MILLISECONDS = 1500;

/**
 * @typedef {object} Step
 * @property {() => unknown} undo
 * @property {() => unknown} redo
 * @property {() => boolean} [isStale] Whether something else has since changed what the step is about.
 * @property {unknown} [box] The box that was typed in.
 */

export class UndoHistory {
  /** @type {Step[]} */
  #done = [];
  /** @type {Step[]} */
  #undone = [];
  #lastAdded = -Infinity;

  /** @param {Step} step */
  add(step) {
    const last = this.#done.at(-1);
    const isTypingOn = step.box && last?.box === step.box && performance.now() - this.#lastAdded < TYPING_MILLISECONDS;
    if (isTypingOn && last) last.redo = step.redo;
    else this.#done = [...this.#done.slice(1 - MOST_STEPS), step];
    [this.#undone, this.#lastAdded] = [[], performance.now()];
  }

  /** @param {"undo" | "redo"} way */
  can(way) {
    [this.#done, this.#undone] = [this.#done, this.#undone].map((steps) => steps.filter((step) => !step.isStale?.()));
    return (way === "undo" ? this.#done : this.#undone).length > 0;
  }

  /** A step that fails is dropped, so that it does not block those before it. @param {"undo" | "redo"} way */
  async go(way) {
    const step = this.can(way) && (way === "undo" ? this.#done : this.#undone).pop();
    if (!step) return;
    this.#lastAdded = -Infinity;
    await step[way]();
    (way === "undo" ? this.#undone : this.#done).push(step);
  }
}
