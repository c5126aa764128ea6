// Lines and rings on the map, placed in metres and sized in pixels.
/** @import { Paint } from "./types.js" */

/** @param {Paint} paint @param {number[][]} points In X and Z. @param {string} colour @param {number} width @param {number[]} dashes */
export function line({ context, camera }, points, colour, width, dashes = []) {
  context.beginPath();
  points.forEach(([x, z]) => context.lineTo(camera.across(x), camera.down(z)));
  [context.strokeStyle, context.lineWidth] = [colour, width];
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

/** @param {Paint} paint @param {number} x @param {number} z @param {number} pixels @param {string} colour @param {number[]} dashes */
export function ring({ context, camera }, x, z, pixels, colour, width = 1, dashes = []) {
  context.beginPath();
  context.arc(camera.across(x), camera.down(z), pixels, 0, 2 * Math.PI);
  [context.strokeStyle, context.lineWidth] = [colour, width];
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}
