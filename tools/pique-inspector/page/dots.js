// Draws a crowd as dots, or as stamps of small pictures. They are written straight into a copy of the ground's pixels, which
// is what keeps a crowd quick even with no graphics card.
/** @import { Columns, Paint } from "./types.js" */

import { channels } from "./theme.js";

/** The pixel for each colour. @type {Map<string, number>} */
const palette = new Map();

/** @param {string} colour */
function pixelOf(colour) {
  const known = palette.get(colour) ?? new Uint32Array(Uint8Array.from([...channels(colour), 255]).buffer)[0];
  palette.set(colour, known);
  return known;
}

const MOST_STAMPS = 4000;

/**
 * The pixels of a small picture that are not clear, as runs of five numbers: the offsets across and down, the colour's
 * first and third channels, its second, and its opacity out of 256.
 * @param {number} reach From its middle to its edge, in the page's pixels. @param {(context: CanvasRenderingContext2D) => void} draw
 */
function makeStamp(reach, draw) {
  const half = Math.ceil(reach * devicePixelRatio);
  const context = scratch.getContext("2d", { willReadFrequently: true });
  if (!context) return new Int32Array();
  scratch.width = scratch.height = 2 * half;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, half, half);
  draw(context);
  const pixels = new Uint32Array(context.getImageData(0, 0, 2 * half, 2 * half).data.buffer);
  const runs = [...pixels].flatMap((pixel, at) =>
    pixel >>> 24 === 0
      ? []
      : [
          (at % (2 * half)) - half,
          Math.floor(at / (2 * half)) - half,
          pixel & 0xff00ff,
          pixel & 0xff00,
          (pixel >>> 24) + 1,
        ],
  );
  return Int32Array.from(runs);
}
const scratch = document.createElement("canvas");

export class Dots {
  /** @type {Map<string, Int32Array>} */
  #stamps = new Map();
  /** @type {ImageData | null} */
  #ground = null;
  #image = new ImageData(1, 1);
  #pixels = new Uint32Array(1);

  forgetGround() {
    this.#ground = null;
  }

  /** Starts a picture. @param {HTMLCanvasElement} ground */
  begin(ground) {
    const { width, height } = ground;
    this.#ground ??= ground.getContext("2d")?.getImageData(0, 0, width, height) ?? new ImageData(width, height);
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      this.#pixels = new Uint32Array(this.#image.data.buffer);
    }
    this.#image.data.set(this.#ground.data);
  }

  /** @param {Paint} paint @param {Columns} columns @param {number[]} shown @param {(index: number) => string} colourOf @param {number} size */
  add({ camera }, { x, z }, shown, colourOf, size) {
    const [{ width, height }, pixels] = [this.#image, this.#pixels];
    const [side, scale] = [Math.round(size * devicePixelRatio), camera.scale * devicePixelRatio];
    const [across, down] = [camera.across(0), camera.down(0)].map((origin) => origin * devicePixelRatio - side / 2);
    let [colour, pixel] = ["", 0];
    for (const at of shown) {
      const left = Math.round(across + x[at] * scale),
        top = Math.round(down + z[at] * scale);
      if (left < 0 || top < 0 || left + side > width || top + side > height) continue;
      if (colour !== (colour = colourOf(at))) pixel = pixelOf(colour);
      for (let row = top; row < top + side; row++) {
        for (let column = left; column < left + side; column++) pixels[row * width + column] = pixel;
      }
    }
  }

  /**
   * Adds a small picture at a point of the page. `draw` draws it round the origin, and is called only for a new `key`.
   * @param {number} x @param {number} z @param {string} key @param {number} reach @param {(context: CanvasRenderingContext2D) => void} draw
   */
  stamp(x, z, key, reach, draw) {
    if (this.#stamps.size > MOST_STAMPS) this.#stamps.clear();
    const runs = this.#stamps.get(key) ?? makeStamp(reach, draw);
    this.#stamps.set(key, runs);
    const [{ width, height }, pixels] = [this.#image, this.#pixels];
    const [left, top] = [Math.round(x * devicePixelRatio), Math.round(z * devicePixelRatio)];
    for (let at = 0; at < runs.length; at += 5) {
      const column = left + runs[at],
        row = top + runs[at + 1];
      if (column < 0 || row < 0 || column >= width || row >= height) continue;
      const under = pixels[row * width + column],
        opacity = runs[at + 4];
      const outer = ((runs[at + 2] * opacity + (under & 0xff00ff) * (256 - opacity)) >>> 8) & 0xff00ff;
      const middle = ((runs[at + 3] * opacity + (under & 0xff00) * (256 - opacity)) >>> 8) & 0xff00;
      pixels[row * width + column] = 0xff000000 | outer | middle;
    }
  }

  /** @param {Paint} paint */
  show({ context }) {
    context.putImageData(this.#image, 0, 0);
  }
}
