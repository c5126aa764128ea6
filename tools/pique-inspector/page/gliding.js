// Moves the agents smoothly between two frames, since a screen shows more frames a second than a world has ticks.
/** @import { Frame } from "./types.js" */

/** An agent who moves further than this between two frames, in metres, has jumped. */
const LONGEST_GLIDE = 3;
/** Frames that are further apart than this, in milliseconds, are not from one stretch of play. */
const LONGEST_GAP = 500;

export class Gliding {
  /** The positions that the glide starts from. @type {Pick<Frame["agents"], "id" | "x" | "z"> | null} */
  #from = null;
  /** @type {Frame | null} */
  #target = null;
  /** @type {Frame | null} */
  #shown = null;
  #arrivedAt = 0;
  /** The usual time between frames. */
  #gap = 33;

  /**
   * Returns the frame to draw now. While the world is paused that is the frame itself, so a still picture is exact.
   * @param {Frame} frame @param {boolean} isWanted
   */
  frameNow(frame, isWanted) {
    const now = performance.now();
    if (frame.tick !== this.#target?.tick) {
      const isNext = this.#target !== null && frame.tick > this.#target.tick && now - this.#arrivedAt < LONGEST_GAP;
      if (isNext) this.#gap += (now - this.#arrivedAt - this.#gap) / 4;
      [this.#from, this.#arrivedAt] = [isNext && this.#shown ? this.#shown.agents : null, now];
    }
    this.#target = frame;
    // The glide is a little slower than the frames come, so that it does not stop when one is late.
    const [from, { agents }, share] = [this.#from, frame, (now - this.#arrivedAt + 16) / (this.#gap * 1.25 + 16)];
    if (!from || !isWanted || !frame.status.is_playing || share >= 1) return (this.#shown = frame);
    const [x, z] = [agents.x.slice(), agents.z.slice()];
    for (let at = 0; at < agents.count; at++) {
      const across = x[at] - from.x[at],
        down = z[at] - from.z[at];
      if (from.id[at] !== agents.id[at] || Math.abs(across) + Math.abs(down) > LONGEST_GLIDE) continue;
      x[at] = from.x[at] + across * share;
      z[at] = from.z[at] + down * share;
    }
    return (this.#shown = { ...frame, agents: { ...agents, x, z } });
  }
}
