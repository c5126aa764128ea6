// Sounds as they spread. A few at a time follow the simulation's own routes, round corners and through doors.
/** @import { Link, Paint, Sound, SoundField } from "./types.js" */

import { COLOURS, fade } from "./theme.js";

/** How long a sound is shown, and the share of that in which its front reaches its range. */
const SECONDS = 1.2,
  SPREAD = 0.6;
const MOST_ROUTED = 4,
  MOST_KEPT = 64,
  UNHEARD = 255;

/** The picture has this many pixels along a cell of the field. */
const FINENESS = 4;
/** How far each is behind the front, in 250ths of the range, and how strong it is. */
const RIPPLES = [
  [6, 0.6],
  [34, 0.24],
  [62, 0.1],
];

/**
 * The length of the route to a point between cells, from those round it that the sound reaches.
 * @param {number} side @param {number[]} lengths @param {number} x In cells. @param {number} z
 */
function lengthAt(side, lengths, x, z) {
  const own = lengths[Math.floor(z) * side + Math.floor(x)];
  let sum = 0,
    weights = 0;
  for (let corner = 0; corner < 4; corner++) {
    const column = Math.floor(x - 0.5) + (corner & 1),
      row = Math.floor(z - 0.5) + (corner >> 1);
    const length = column >= 0 && column < side ? (lengths[row * side + column] ?? UNHEARD) : UNHEARD;
    // A large jump in length means that the cell is on the far side of a wall.
    if (length === UNHEARD || (own !== UNHEARD && Math.abs(length - own) > 1500 / side)) continue;
    const weight = (1 - Math.abs(x - 0.5 - column)) * (1 - Math.abs(z - 0.5 - row));
    sum += length * weight;
    weights += weight;
  }
  return weights > 0.25 ? sum / weights : Infinity;
}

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

  /** Says whether it drew any by its routes, which spill a little into walls. @param {Paint} paint @param {boolean} mayRoute */
  draw({ context, camera, world, frame, shows }, mayRoute) {
    const sounds = frame.sounds.filter(({ at: [x, y, z], range }) => shows(x, y, z, range));
    let isRouted = false;
    const [left, top, right, bottom] = world.bounds ?? camera.box();
    context.save();
    context.beginPath();
    context.rect(camera.across(left), camera.down(top), (right - left) * camera.scale, (bottom - top) * camera.scale);
    context.clip();
    for (const sound of sounds) {
      const age = Math.min(1, (frame.tick - sound.tick) / world.rate / SECONDS);
      const [front, strength] = [Math.min(1, Math.sqrt(age / SPREAD)), Math.min(1, (1 - age) / (1 - SPREAD))];
      const [x, z, radius] = [camera.across(sound.at[0]), camera.down(sound.at[2]), sound.range * camera.scale];
      const field = mayRoute && sounds.length <= MOST_ROUTED && radius > 30 ? this.#field(sound) : null;
      if (field) {
        isRouted = true;
        context.drawImage(this.#wave(field, front, strength), x - radius, z - radius, 2 * radius, 2 * radius);
      } else {
        context.beginPath();
        context.arc(x, z, radius * front, 0, Math.PI * 2);
        [context.strokeStyle, context.lineWidth] = [fade(COLOURS.sound, 0.6 * strength), 1.25];
        context.stroke();
      }
    }
    context.restore();
    return isRouted;
  }

  /** @param {SoundField} field @param {number} front As a share of the range. @param {number} strength */
  #wave({ side, lengths }, front, strength) {
    const size = side * FINENESS;
    const image = new ImageData(size, size);
    /** By how many 250ths of the range the front is past. */
    const shades = Array.from({ length: UNHEARD + 1 }, (_, behind) => {
      const ripples = RIPPLES.map(([lag, weight]) => weight * Math.exp(-(((behind - lag) / 3) ** 2)));
      return 255 * strength * Math.max(behind > 5 ? 0.045 : 0, ...ripples);
    });
    for (let pixel = 0; pixel < size * size; pixel++) {
      const length = lengthAt(
        side,
        lengths,
        ((pixel % size) + 0.5) / FINENESS,
        (Math.floor(pixel / size) + 0.5) / FINENESS,
      );
      if (length > front * 250) continue;
      const at = pixel * 4;
      image.data[at] = 125;
      image.data[at + 1] = 211;
      image.data[at + 2] = 252;
      image.data[at + 3] = shades[Math.round(front * 250 - length)];
    }
    [this.#canvas.width, this.#canvas.height] = [size, size];
    this.#canvas.getContext("2d")?.putImageData(image, 0, 0);
    return this.#canvas;
  }
}
