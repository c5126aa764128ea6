// Converts between metres and the pixels of a canvas. X runs to the right, and Z down.
/** @import { Box } from "./types.js" */

const LEAST_SCALE = 1e-4,
  MOST_SCALE = 240;

export class Camera {
  /** The point in the middle. */
  x = 0;
  z = 0;
  /** Pixels to a metre. */
  scale = 20;
  width = 1;
  height = 1;

  /** @param {number} x */
  across(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} z */
  down(z) {
    return (z - this.z) * this.scale + this.height / 2;
  }

  /** @param {number} across @param {number} down @returns {[number, number]} */
  point(across, down) {
    return [(across - this.width / 2) / this.scale + this.x, (down - this.height / 2) / this.scale + this.z];
  }

  /** @returns {Box} */
  box() {
    return [...this.point(0, 0), ...this.point(this.width, this.height)];
  }

  /** @param {Box} box */
  fit([left, top, right, bottom]) {
    const scale = Math.min((this.width - 40) / (right - left), (this.height - 84) / (bottom - top), 60);
    this.scale = Math.max(LEAST_SCALE, scale);
    [this.x, this.z] = [(left + right) / 2, (top + bottom) / 2 - 8 / this.scale];
  }

  /** Leaves little in view beyond a box, and room for what is shown over the map. @param {Box} box */
  keepWithin([left, top, right, bottom]) {
    /** @param {number} middle @param {number} low @param {number} high @param {number} pixels */
    const kept = (middle, low, high, pixels) => {
      const half = Math.min(pixels / 2 / this.scale, (high - low) / 2);
      return Math.max(low + half, Math.min(high - half, middle));
    };
    [this.x, this.z] = [kept(this.x, left, right, this.width - 40), kept(this.z, top, bottom, this.height - 160)];
  }

  /** The point under the pixel given stays where it is. @param {number} factor */
  zoom(factor, across = this.width / 2, down = this.height / 2) {
    const before = this.point(across, down);
    this.scale = Math.max(LEAST_SCALE, Math.min(MOST_SCALE, this.scale * factor));
    const after = this.point(across, down);
    this.x += before[0] - after[0];
    this.z += before[1] - after[1];
  }

  /** Runs `draw` with the context in metres. @param {CanvasRenderingContext2D} context @param {() => void} draw */
  inMetres(context, draw) {
    context.save();
    context.transform(this.scale, 0, 0, this.scale, this.across(0), this.down(0));
    draw();
    context.restore();
  }
}

/** Sizes a canvas to its box on the page, and gives its context in the page's pixels. @param {HTMLCanvasElement} canvas */
export function prepare(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const [across, down] = [width, height].map((length) => Math.max(1, Math.round(length * devicePixelRatio)));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  // The map covers all of its canvas, and the browser is quicker if it knows that.
  const context = canvas.getContext("2d", { alpha: canvas.id === "timeline" });
  if (!context) throw new Error("this browser cannot draw on a canvas");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return context;
}

/** The smallest of 1, 2, 5, 10, 20 and so on that is at least `least`. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((step) => step * power >= least) ?? 10);
}
