// Sounds as they spread. A few at a time follow the simulation's own routes, round corners and through doors.
/** @import { Link, Paint, Sound, SoundField } from "./types.js" */

import { COLOURS, fade } from "./theme.js";

/** How long a sound is shown, and the share of that in which its front reaches its range. */
const SECONDS = 1.2, SPREAD = 0.6;
const MOST_ROUTED = 6, MOST_KEPT = 64, UNHEARD = 255;

export class Sounds {
  /** @type {Map<string, SoundField | null>} */
  #fields = new Map();
  #canvas = document.createElement("canvas");

  /** @param {Link} link @param {() => void} redraw */
  constructor(link, redraw) {
    this.link = link;
    this.redraw = redraw;
  }

  forget() {
    this.#fields.clear();
  }

  /** @param {Sound} sound */
  #field(sound) {
    const key = `${sound.tick} ${sound.at} ${sound.range}`;
    if (!this.#fields.has(key)) {
      if (this.#fields.size >= MOST_KEPT) this.#fields.delete(this.#fields.keys().next().value ?? "");
      this.#fields.set(key, null);
      const keep = (/** @type {SoundField | null} */ field) => {
        this.#fields.set(key, field);
        this.redraw();
      };
      this.link.soundField(sound).then(keep, () => {});
    }
    return this.#fields.get(key);
  }

  /** @param {Paint} paint */
  draw({ context, camera, world, frame, shows }) {
    const sounds = frame.sounds.filter(({ at: [x, y, z], range }) => shows(x, y, z, range));
    for (const sound of sounds) {
      const age = Math.min(1, (frame.tick - sound.tick) / world.rate / SECONDS);
      const [front, strength] = [Math.min(1, Math.sqrt(age / SPREAD)), Math.min(1, (1 - age) / (1 - SPREAD))];
      const [x, z, radius] = [camera.across(sound.at[0]), camera.down(sound.at[2]), sound.range * camera.scale];
      const field = sounds.length <= MOST_ROUTED && radius > 30 ? this.#field(sound) : null;
      if (field) {
        context.drawImage(this.#wave(field, front, strength), x - radius, z - radius, 2 * radius, 2 * radius);
      } else {
        context.beginPath();
        context.arc(x, z, radius * front, 0, Math.PI * 2);
        [context.strokeStyle, context.lineWidth] = [fade(COLOURS.sound, 0.6 * strength), 1.25];
        context.stroke();
      }
    }
  }

  /** @param {SoundField} field @param {number} front As a share of the range. @param {number} strength */
  #wave({ side, lengths }, front, strength) {
    const image = new ImageData(side, side);
    lengths.forEach((length, cell) => {
      const behind = front - length / 250;
      const crest = Math.exp(-(((behind - 0.04) / 0.045) ** 2));
      const wake = behind > 0.04 ? 0.2 + 0.14 * Math.cos((behind - 0.04) * 30) : 0;
      image.data.set([125, 211, 252, length === UNHEARD ? 0 : 120 * strength * Math.max(crest, wake)], cell * 4);
    });
    [this.#canvas.width, this.#canvas.height] = [side, side];
    this.#canvas.getContext("2d")?.putImageData(image, 0, 0);
    return this.#canvas;
  }
}
