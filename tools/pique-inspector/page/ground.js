// The level: its floor and light, which lie under the cones, and its walls and doors.
/** @import { Floor, Paint } from "./types.js" */

import { roundStep } from "./camera.js";
import { LIGHT_HEIGHT } from "./shadows.js";
import { COLOURS, fade, mix } from "./theme.js";

/** With more lights than this in view, they cast no shadows. */
const MOST_SHADOWED = 80;

/** @param {Path2D} path @param {number[]} outline */
function addOutline(path, outline) {
  path.moveTo(outline[0], outline[1]);
  for (let at = 2; at < outline.length; at += 2) path.lineTo(outline[at], outline[at + 1]);
  path.closePath();
}

/** One floor's shapes, made once. @param {Floor} floor */
export function shapesOf({ ground, cuts, blocks }) {
  /** @type {Record<string, Path2D>} */
  const shapes = Object.fromEntries(
    ["ground", "cuts", "wall", "cover", "window", "water"].map((kind) => [kind, new Path2D()]),
  );
  ground.forEach((outline) => addOutline(shapes.ground, outline));
  cuts.forEach((cut) => addOutline(shapes.cuts, cut));
  blocks.forEach(({ kind, outline }) => addOutline(shapes[kind], outline));
  return shapes;
}

/** @param {Paint} paint @param {Record<string, Path2D>} shapes @param {boolean} showsLight */
export function drawGround(paint, shapes, showsLight) {
  const { context, camera, world } = paint;
  context.fillStyle = COLOURS.void;
  context.fillRect(0, 0, camera.width, camera.height);
  camera.inMetres(context, () => {
    const pixel = 1 / camera.scale;
    const [left, top, right, bottom] = world.bounds ?? camera.box();
    const isMesh = world.floors.some((floor) => floor.ground.length > 0);
    const colour = mix(COLOURS.dark, COLOURS.lit, showsLight ? world.ambient : 1);
    [context.fillStyle, context.strokeStyle, context.lineWidth, context.lineJoin] = [colour, colour, 0.7, "round"];
    if (isMesh) {
      context.fill(shapes.ground);
      // A navmesh stops a body's radius short of the floor's edge.
      context.stroke(shapes.ground);
    } else {
      context.fillRect(left, top, right - left, bottom - top);
    }
    drawGrid(paint, [left, top, right, bottom]);
    /** @type {[string, string, string][]} */
    const kinds = [
      ["water", COLOURS.water, "#21547c"],
      ["cover", COLOURS.cover, COLOURS.coverEdge],
      ["window", "#1d3447", COLOURS.window],
    ];
    for (const [kind, fill, edge] of kinds) {
      // The fill hides the edges at which two blocks meet.
      [context.fillStyle, context.strokeStyle, context.lineWidth] = [fill, edge, 2 * pixel];
      context.stroke(shapes[kind]);
      context.fill(shapes[kind]);
    }
    if (showsLight) drawLight(paint);
    [context.strokeStyle, context.lineWidth] = [COLOURS.wall, 2 * pixel];
    if (world.bounds && !isMesh) context.strokeRect(left, top, right - left, bottom - top);
  });
  drawWalls(paint, shapes);
}

/** @param {Paint} paint @param {Record<string, Path2D>} shapes */
export function drawWalls(paint, shapes) {
  const { context, camera } = paint;
  camera.inMetres(context, () => {
    const pixel = 1 / camera.scale;
    [context.fillStyle, context.strokeStyle, context.lineWidth] = ["#39435a", COLOURS.wall, 2 * pixel];
    if (camera.scale > 3) context.stroke(shapes.wall);
    context.fill(shapes.wall);
    context.lineWidth = Math.max(0.15, 2 * pixel);
    context.stroke(shapes.cuts);
    drawDoors(paint);
  });
}

/** @param {Paint} paint @param {import("./types.js").Box} bounds */
function drawGrid({ context, camera }, bounds) {
  const [step, view] = [roundStep(14 / camera.scale), camera.box()];
  const [left, top, right, bottom] = view.map((edge, at) => (at < 2 ? Math.max : Math.min)(edge, bounds[at]));
  context.beginPath();
  for (let x = Math.ceil(left / step) * step; x <= right; x += step) {
    context.moveTo(x, top);
    context.lineTo(x, bottom);
  }
  for (let z = Math.ceil(top / step) * step; z <= bottom; z += step) {
    context.moveTo(left, z);
    context.lineTo(right, z);
  }
  [context.strokeStyle, context.lineWidth] = [COLOURS.grid, 1 / camera.scale];
  if (left < right && top < bottom) context.stroke();
}

/** @param {Paint} paint */
function drawLight({ context, camera, world, frame, shadows, shows }) {
  // A lamp hangs well above the floor that it lights.
  const lamps = world.lights
    .map((lamp, at) => ({ ...lamp, isOn: frame.lights[at] }))
    .filter(({ at: [x, y, z], range }) => shows(x, y - LIGHT_HEIGHT, z, range));
  for (const {
    at: [x, , z],
    range,
    brightness,
    isOn,
  } of lamps) {
    if (isOn) {
      const glow = context.createRadialGradient(x, z, 0, x, z, range);
      // It fades as the simulation's light does, with the square of the distance.
      for (const share of [0, 0.25, 0.5, 0.75, 1])
        glow.addColorStop(share, fade("#ffb45e", 0.27 * Math.min(1, brightness * (1 - share * share))));
      [context.fillStyle, context.globalCompositeOperation] = [glow, "lighter"];
      if (lamps.length <= MOST_SHADOWED) context.fill(shadows.view(x, z, range));
      else context.fillRect(x - range, z - range, 2 * range, 2 * range);
      context.globalCompositeOperation = "source-over";
    }
    context.beginPath();
    context.arc(x, z, Math.min(0.45, 10 / camera.scale), 0, Math.PI * 2);
    [context.fillStyle, context.strokeStyle, context.lineWidth] = [
      fade(COLOURS.lamp, 0.55),
      COLOURS.out,
      1 / camera.scale,
    ];
    if (isOn) context.fill();
    else context.stroke();
  }
}

/** An open door is drawn swung aside, as on a plan. @param {Paint} paint */
function drawDoors({ context, camera, world, frame, shows }) {
  world.doors.forEach(({ from: [x, y, z], to: [toX, , toZ] }, at) => {
    const [length, turn, isOpen] = [
      Math.hypot(toX - x, toZ - z),
      Math.atan2(toZ - z, toX - x),
      frame.doors[at] === "open",
    ];
    if (!shows(x, y, z, length)) return;
    const leaf = isOpen ? turn + 1.35 : turn;
    context.beginPath();
    context.moveTo(x, z);
    context.lineTo(x + Math.cos(leaf) * length, z + Math.sin(leaf) * length);
    [context.strokeStyle, context.lineWidth] = [
      frame.doors[at] === "locked" ? COLOURS.locked : COLOURS.door,
      isOpen ? 0.12 : 0.24,
    ];
    context.stroke();
    if (!isOpen) return;
    context.beginPath();
    context.arc(x, z, length, turn, leaf);
    [context.strokeStyle, context.lineWidth] = [fade(COLOURS.door, 0.5), 1 / camera.scale];
    context.stroke();
  });
}
