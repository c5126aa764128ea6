// How the things of a scenario's layout are drawn on the map, and the shapes that they are picked by.
/** @import { Thing } from "./layout-things.js" */
/** @import { Paint, Point } from "./types.js" */

import { line, ring } from "./strokes.js";
import { fieldOf } from "./ron.js";
import { COLOURS, FONT, fade } from "./theme.js";

const TURN_PIXELS = 30;
/** @type {Record<string, string>} */
const TINTS = {
  regions: COLOURS.player,
  obstacles: COLOURS.muted,
  doors: COLOURS.door,
  links: COLOURS.accent,
  lights: COLOURS.lamp,
  interests: COLOURS.interest,
  agents: COLOURS.window,
};
export const BOXES = ["regions", "obstacles"];

/** The line that a thing with two ends is drawn and picked by. @param {string} list @param {Point[]} ends */
export function outline(list, [[x, , z], [toX, , toZ]]) {
  return BOXES.includes(list)
    ? [
        [x, z],
        [toX, z],
        [toX, toZ],
        [x, toZ],
        [x, z],
      ]
    : [
        [x, z],
        [toX, toZ],
      ];
}

/** @param {number[][]} corners @param {Point} at */
export function gapToOutline(corners, [x, , z]) {
  const gaps = corners.slice(1).map(([toX, toZ], side) => {
    const [fromX, fromZ] = corners[side];
    const along =
      ((x - fromX) * (toX - fromX) + (z - fromZ) * (toZ - fromZ)) / ((toX - fromX) ** 2 + (toZ - fromZ) ** 2 || 1);
    const share = Math.max(0, Math.min(1, along));
    return Math.hypot(fromX + (toX - fromX) * share - x, fromZ + (toZ - fromZ) * share - z);
  });
  return Math.min(...gaps);
}

/** @param {Thing} thing @param {number} scale In pixels to a metre. @returns {Point} */
export function turnHandle({ ends: [{ at }], facing }, scale) {
  const [angle, metres] = [((facing ?? 0) * Math.PI) / 180, TURN_PIXELS / scale];
  return [at[0] + Math.cos(angle) * metres, at[1], at[2] + Math.sin(angle) * metres];
}

/** @param {Paint} paint @param {Thing} thing @param {boolean} isChosen */
export function drawThing(paint, thing, isChosen) {
  const [
    { context, camera },
    {
      path: [list],
      ends,
      stops,
      name,
      entry,
    },
  ] = [paint, thing];
  const [colour, [x, , z]] = [isChosen ? "#ffffff" : TINTS[list], ends[0].at];
  if (ends.length === 2)
    line(
      paint,
      outline(
        list,
        ends.map((it) => it.at),
      ),
      colour,
      list === "doors" ? 4 : 1.5,
      ["regions", "links"].includes(list) ? [6, 4] : [],
    );
  if (stops.length > 0)
    line(
      paint,
      [ends[0], ...stops, stops[0]].map(({ at }) => [at[0], at[2]]),
      fade(colour, 0.7),
      1.5,
      [2, 4],
    );
  for (const { at } of ends.length === 1 || isChosen ? ends : [])
    ring(paint, at[0], at[2], ends.length === 1 ? 7 : 4, colour, 2);
  for (const { at } of stops) ring(paint, at[0], at[2], 4, colour, 1.5);
  if (list === "lights" && isChosen)
    ring(paint, x, z, (Number(fieldOf(entry, "range")?.text) || 0) * camera.scale, colour, 1, [5, 5]);
  if (thing.facing !== null && (isChosen || list === "agents")) {
    const [toX, , toZ] = turnHandle(thing, camera.scale * (isChosen ? 1 : 2));
    line(
      paint,
      [
        [x, z],
        [toX, toZ],
      ],
      colour,
      2,
    );
    if (isChosen) ring(paint, toX, toZ, 5, COLOURS.accent, 2);
  }
  [context.font, context.fillStyle, context.textAlign, context.textBaseline] = [
    `600 11px ${FONT}`,
    colour,
    "left",
    "top",
  ];
  if (isChosen || camera.scale > 8)
    context.fillText(name.slice(0, 30), camera.across(x) + 9, camera.down(z) + (list === "lights" ? -18 : 7));
}
