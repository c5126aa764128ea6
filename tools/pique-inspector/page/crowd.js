// Agents and interests, with their cones, paths and links to their roles.
/** @import { Agents, Paint, WorldScene } from "./types.js" */

import { ACTIVE, IN_ROLE, KNOCKED_OUT, LOW, PLAYER } from "./frame.js";
import { COLOURS, alertColour, calmColours, channels, fade } from "./theme.js";

const TURN = Math.PI * 2;
/** With more than this in view, each is a dot. */
const MOST_DRAWN_WHOLE = 600;
/** With more than this in view, only the selected agent has a cone. */
const MOST_CONES = 40;
/** Outlines, of cones and of agents, are slow to draw and clutter a crowd. */
const MOST_OUTLINED = 12,
  MOST_EDGED = 100;

/** @param {WorldScene} world @param {Agents} agents @returns {(index: number) => string} */
export function colourer(world, { flags, alert, kind }) {
  const calm = calmColours(world);
  const alerts = world.alerts.map((_, level) => alertColour(world, level));
  return (at) =>
    flags[at] & KNOCKED_OUT
      ? COLOURS.out
      : flags[at] & PLAYER
        ? COLOURS.player
        : alert[at] > 0
          ? alerts[alert[at]]
          : calm[kind[at]];
}

/** The places in the columns of those that are in view. @param {Paint} paint @param {import("./types.js").Columns} columns */
export function inView({ shows }, { count, x, y, z }) {
  const found = [];
  for (let at = 0; at < count; at++) if (shows(x[at], y[at], z[at], 1)) found.push(at);
  return found;
}

/** In pixels. @param {Paint} paint @param {number} at */
export const radiusOf = ({ world, frame, camera }, at) =>
  Math.max(
    Math.min(6.5, 2 + camera.scale / 3),
    (world.archetypes[frame.agents.kind[at]]?.radius ?? 0.3) * camera.scale,
  );

/** @param {Paint} paint @param {number[]} shown @param {number} selected */
export function drawCones({ context, camera, world, frame: { agents }, shadows }, shown, selected) {
  const colourOf = colourer(world, agents);
  camera.inMetres(context, () => {
    for (const at of shown.length <= MOST_CONES ? shown : shown.filter((it) => it === selected)) {
      if (agents.flags[at] & (KNOCKED_OUT | PLAYER)) continue;
      const [x, z, facing, colour] = [
        agents.x[at],
        agents.z[at],
        Math.atan2(agents.facingZ[at], agents.facingX[at]),
        colourOf(at),
      ];
      const strength = at === selected ? 0.22 : 0.1;
      for (const [range, angle] of world.archetypes[agents.kind[at]]?.cones ?? []) {
        const outline = shadows.view(x, z, range, facing, (angle / 360) * TURN);
        const fill = context.createRadialGradient(x, z, 0, x, z, range);
        fill.addColorStop(0, fade(colour, strength));
        fill.addColorStop(1, fade(colour, strength * 0.2));
        [context.fillStyle, context.strokeStyle, context.lineWidth] = [
          fill,
          fade(colour, at === selected ? 0.4 : 0.13),
          1 / camera.scale,
        ];
        context.fill(outline);
        if (at === selected || shown.length <= MOST_OUTLINED) context.stroke(outline);
      }
    }
  });
}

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
  context.arc(camera.across(x), camera.down(z), pixels, 0, TURN);
  [context.strokeStyle, context.lineWidth] = [colour, width];
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

/** @param {Paint} paint @param {Record<string, boolean>} layers @param {number} selected */
export function drawTies(paint, layers, selected) {
  const { agents } = paint.frame;
  const colourOf = colourer(paint.world, agents);
  for (const [at, { route, roles, enemies }] of paint.frame.close_ups) {
    if (at !== selected && !paint.shows(agents.x[at], agents.y[at], agents.z[at], 2)) continue;
    const [here, strength] = [[agents.x[at], agents.z[at]], at === selected ? 1 : 0.55];
    if (layers.Paths && route.length > 0 && !(agents.flags[at] & PLAYER && paint.frame.status.player)) {
      line(paint, [here, ...route], fade(colourOf(at), strength), 1.5, [2, 5]);
      ring(paint, ...route[route.length - 1], 3, fade(colourOf(at), strength), 1.5);
    }
    for (const role of layers.Interests ? roles : [])
      line(paint, [here, [role.at[0], role.at[2]]], fade(COLOURS.active, strength), 1.5);
    for (const [place, awareness, isSeen] of layers.Sight && !(agents.flags[at] & PLAYER) ? enemies : []) {
      if (awareness > 0)
        line(
          paint,
          [here, place],
          fade(isSeen ? COLOURS.locked : COLOURS.accent, 0.25 + 0.6 * awareness),
          1.25,
          isSeen ? [] : [6, 4],
        );
      if (!isSeen) ring(paint, ...place, 7, fade(COLOURS.locked, 0.7), 1.25, [3, 3]);
    }
  }
}

/** @type {ImageData | undefined} */
let dots;
const dotCanvas = document.createElement("canvas");

/**
 * Writes dots straight into pixels, which is what keeps a crowd quick even with no graphics card.
 * @param {Paint} paint @param {import("./types.js").Columns} columns @param {number[]} shown
 * @param {(index: number) => string} colourOf @param {number} size
 */
function drawDots({ context, camera }, { x, z }, shown, colourOf, size) {
  const [width, height, side] = [Math.max(1, camera.width), Math.max(1, camera.height), Math.round(size)];
  if (dots?.width !== width || dots.height !== height) {
    [dots, dotCanvas.width, dotCanvas.height] = [new ImageData(width, height), width, height];
  }
  const pixels = new Uint32Array(dots.data.buffer).fill(0);
  for (const [colour, members] of Map.groupBy(shown, colourOf)) {
    const [pixel] = new Uint32Array(Uint8Array.from([...channels(colour), 255]).buffer);
    for (const at of members) {
      const left = Math.round(camera.across(x[at]) - side / 2),
        top = Math.round(camera.down(z[at]) - side / 2);
      if (left < 0 || top < 0 || left + side > width || top + side > height) continue;
      for (let row = top; row < top + side; row++) {
        for (let column = left; column < left + side; column++) pixels[row * width + column] = pixel;
      }
    }
  }
  dotCanvas.getContext("2d")?.putImageData(dots, 0, 0);
  context.drawImage(dotCanvas, 0, 0);
}

/** @param {Paint} paint @param {number[]} shown */
export function drawInterests(paint, shown) {
  const {
    context,
    camera,
    world,
    frame: { interests },
  } = paint;
  const colourOf = (/** @type {number} */ at) => (interests.flags[at] & ACTIVE ? COLOURS.active : COLOURS.interest);
  if (shown.length > MOST_DRAWN_WHOLE) return drawDots(paint, interests, shown, colourOf, 2);
  const size = camera.scale > 8 ? 6 : 3.5;
  // Active ones go on top, since what an interest spawns often lies in the same place.
  for (const at of shown.toSorted((a, b) => (interests.flags[a] & ACTIVE) - (interests.flags[b] & ACTIVE))) {
    const [x, z, isActive] = [
      camera.across(interests.x[at]),
      camera.down(interests.z[at]),
      interests.flags[at] & ACTIVE,
    ];
    context.beginPath();
    if (world.interests[interests.kind[at]]?.tangible === false) context.arc(x, z, size * 0.8, 0, TURN);
    else
      [
        [0, -size],
        [size, 0],
        [0, size],
        [-size, 0],
      ].forEach(([across, down]) => context.lineTo(x + across, z + down));
    context.closePath();
    [context.fillStyle, context.strokeStyle, context.lineWidth] = [
      isActive ? COLOURS.active : "#241f3d",
      colourOf(at),
      1.5,
    ];
    context.fill();
    context.stroke();
    if (isActive) ring(paint, interests.x[at], interests.z[at], size + 4, fade(COLOURS.active, 0.3), 3);
  }
}

/** @param {Paint} paint @param {number[]} shown */
export function drawAgents(paint, shown) {
  const {
    context,
    camera,
    world,
    frame: { agents, dependents },
  } = paint;
  const colourOf = colourer(world, agents);
  if (shown.length > MOST_DRAWN_WHOLE)
    return drawDots(paint, agents, shown, colourOf, Math.min(8, Math.max(2, camera.scale * 0.6)));
  for (const [, [x, y, z]] of dependents) if (paint.shows(x, y, z, 1)) ring(paint, x, z, 3, COLOURS.text, 2);
  for (const at of shown) {
    const [x, z, flags, radius] = [
      camera.across(agents.x[at]),
      camera.down(agents.z[at]),
      agents.flags[at],
      radiusOf(paint, at),
    ];
    const facing = Math.atan2(agents.facingZ[at], agents.facingX[at]);
    // An agent is a teardrop that points the way that it faces. A crouching agent is hollow.
    context.beginPath();
    context.arc(x, z, radius, facing + 0.85, facing - 0.85);
    context.lineTo(
      x + Math.cos(facing) * radius * (flags & KNOCKED_OUT ? 1 : 1.6),
      z + Math.sin(facing) * radius * (flags & KNOCKED_OUT ? 1 : 1.6),
    );
    context.closePath();
    const isHollow = flags & (LOW | KNOCKED_OUT);
    [context.fillStyle, context.strokeStyle] = isHollow ? [COLOURS.void, colourOf(at)] : [colourOf(at), COLOURS.void];
    context.lineWidth = isHollow ? 2 : 1.5;
    context.fill();
    if (isHollow || shown.length <= MOST_EDGED) context.stroke();
    if (flags & IN_ROLE && radius > 5)
      ring(paint, agents.x[at], agents.z[at], 1.25, isHollow ? colourOf(at) : COLOURS.void, 2.5);
    if (agents.awareness[at] > 0 && !(flags & PLAYER)) {
      const awareness = agents.awareness[at] / 255;
      ring(paint, agents.x[at], agents.z[at], radius + 6, "#00000080", 3);
      context.beginPath();
      context.arc(x, z, radius + 6, -TURN / 4, TURN * (awareness - 0.25));
      context.strokeStyle = awareness < 1 ? COLOURS.accent : COLOURS.locked;
      context.stroke();
    }
  }
}
