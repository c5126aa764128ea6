// Links, the obstacles and lights of instances, and the selected agent's last place query and `unseen` map.
/** @import { Paint } from "./types.js" */

import { line, ring } from "./strokes.js";
import { COLOURS, fade, mix } from "./theme.js";

/** A cell that was seen this many seconds ago, or longer, is drawn at its faintest. */
const FADE_SECONDS = 60;
/** @type {Record<string, [string, string]>} */
const OBSTACLE_COLOURS = {
  cover: [COLOURS.cover, COLOURS.coverEdge],
  wall: [COLOURS.wall, COLOURS.wall],
  window: [COLOURS.lit, COLOURS.window],
};

/** @param {Paint} paint @param {boolean} showsLight */
export function drawObstaclesAndLights(paint, showsLight) {
  const { context, camera, frame, world, shadows, shows } = paint;
  camera.inMetres(context, () => {
    for (const [[x, y, z], range, [alongX, alongZ], cosine] of showsLight ? frame.places.lamps : []) {
      if (!shows(x, y - 1, z, range)) continue;
      const [heading, half] = [Math.atan2(alongZ, alongX), Math.acos(cosine)];
      const glow = context.createRadialGradient(x, z, 0, x, z, range);
      for (const share of [0, 0.5, 1]) glow.addColorStop(share, fade(COLOURS.lamp, 0.2 * (1 - share * share)));
      context.save();
      context.beginPath();
      context.moveTo(x, z);
      context.arc(x, z, range, heading - half, heading + half);
      context.clip();
      context.fillStyle = glow;
      context.fill(shadows.view(x, z, range));
      context.restore();
    }
    for (const [kind, base, corners] of frame.places.obstacles) {
      if (!shows(corners[0][0], base, corners[0][1], Infinity)) continue;
      context.beginPath();
      corners.forEach(([x, z]) => context.lineTo(x, z));
      context.closePath();
      [context.fillStyle, context.strokeStyle] = OBSTACLE_COLOURS[kind];
      context.lineWidth = 1.5 / camera.scale;
      context.fill();
      context.stroke();
    }
  });
  for (const [from, to, isOneWay] of world.links) {
    if (![from, to].some((end) => shows(...end, Infinity))) continue;
    const ends = [from, to].map(([x, , z]) => [x, z]);
    line(paint, ends, COLOURS.door, 2, [2, 3]);
    for (const [x, z] of ends.slice(0, isOneWay ? 1 : 2)) ring(paint, x, z, 4, COLOURS.door, 1.5);
  }
}

/** The freshly seen floor is brightest, and so are the points with the highest scores. @param {Paint} paint */
export function drawPlaces(paint) {
  const { context, camera, frame, shows } = paint;
  const { seen, points } = frame.places;
  const scores = points.flatMap(([, , score]) => score ?? []);
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  camera.inMetres(context, () => {
    for (const [[x, z], seconds] of seen) {
      context.fillStyle = fade(COLOURS.player, 0.03 + 0.17 * Math.max(0, 1 - seconds / FADE_SECONDS));
      context.fillRect(x, z, 1, 1);
    }
    for (const [[x, y, z], outcome, score] of points) {
      if (!shows(x, y, z, 1)) continue;
      const unscored = outcome === "reserved" ? COLOURS.interest : fade(COLOURS.locked, 0.5);
      context.fillStyle =
        score === null ? unscored : mix(COLOURS.out, COLOURS.accent, (score - low) / (high - low || 1));
      context.beginPath();
      context.arc(x, z, (score === null ? 1.5 : 2.5) / camera.scale, 0, 2 * Math.PI);
      context.fill();
    }
  });
  for (const [[x, y, z], outcome] of points)
    if (outcome === "chosen" && shows(x, y, z, 1)) ring(paint, x, z, 7, COLOURS.accent, 2);
}
